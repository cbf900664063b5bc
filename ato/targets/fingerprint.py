"""A hash of a target's state, field by field."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from ato.targets.instance import TargetFault
from ato_aous.http import patterns

_MOST_SHOWN = 3
_WIDTH = 48

_Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Fingerprint:
    fields: Mapping[str, str]
    """The SHA-256 of each field."""
    values: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """What was hashed. A stored fingerprint has none."""

    @classmethod
    def of(cls, values: Mapping[str, Any], ignore: Collection[str] = (), masks: Collection[str] = ()) -> "Fingerprint":
        steady = {name: _steady(value, ignore, masks) for name, value in values.items()}
        return cls({name: digest_of(value) for name, value in steady.items()}, steady)

    @property
    def digest(self) -> str:
        return digest_of(dict(self.fields))

    def differences(self, other: "Fingerprint") -> list[str]:
        names = {**self.fields, **other.fields}
        return [name for name in names if self.fields.get(name) != other.fields.get(name)]

    def contrast(self, other: "Fingerprint") -> str:
        """The first values that differ, and the setting of the target file that leaves them out. Empty if none do."""
        found = [
            each
            for name in self.differences(other)
            for each in _unlike((name,), self.values.get(name), other.values.get(name))
        ]
        if not found:
            return ""
        shown = [_shown(*each) for each in found[:_MOST_SHOWN]]
        shown += [f"{len(found) - _MOST_SHOWN:,} more"] * (len(found) > _MOST_SHOWN)
        keys = [_last_key(path) for path, _, _ in found]
        named = ", ".join(dict.fromkeys(filter(None, keys)))
        settings = [f"`fingerprint.ignore: [{named}]`"] if named else []
        settings += ["a pattern in `fingerprint.mask`"] if None in keys else []
        return f"{'; '.join(shown)}. If that does not matter, write {' and '.join(settings)} in the target file"


def require_same_start(name: str, one: Fingerprint, other: Fingerprint) -> None:
    """Raises TargetFault if two instances with one seed differ, since no pair on that target would be matched."""
    if contrast := one.contrast(other):
        raise TargetFault(
            f"{name} differs between two starts, before any test: {contrast}. Otherwise give the app a fixed seed, "
            "for example in its `environment`"
        )


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _unlike(path: _Path, one: Any, other: Any) -> Iterator[tuple[_Path, Any, Any]]:
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        for key in one:
            yield from _unlike((*path, key), one[key], other[key])
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from _unlike((*path, index), *pair)
    elif one != other:
        yield path, one, other


def _last_key(path: _Path) -> str | None:
    """The key that `ignore` would have to name. A field as a whole cannot be ignored."""
    return next((step for step in reversed(path[1:]) if isinstance(step, str)), None)


def _shown(path: _Path, one: Any, other: Any) -> str:
    """Long values are cut to the place where they first differ."""
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]
    texts = json.dumps(one), json.dumps(other)
    shared = next((at for at, pair in enumerate(zip_longest(*texts)) if pair[0] != pair[1]), 0)
    start = max(0, shared - _WIDTH // 2)
    first, second = (
        "…" * (start > 0) + text[start : start + _WIDTH] + "…" * (len(text) > start + _WIDTH) for text in texts
    )
    return f"{place} is {first}, then {second}"


def _steady(value: Any, ignore: Collection[str], masks: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _steady(item, ignore, masks) for key, item in value.items() if key not in ignore}
    if isinstance(value, list):
        return [_steady(item, ignore, masks) for item in value]
    for mask in masks if isinstance(value, str) else ():
        value = patterns.substitute(patterns.compiled(mask), value, lambda _: "*")
    return value
