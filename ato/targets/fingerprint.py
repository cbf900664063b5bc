"""A hash of a target's state, field by field."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ato_aous.http import patterns


@dataclass(frozen=True)
class Fingerprint:
    fields: Mapping[str, str]
    """The SHA-256 of each field."""

    @classmethod
    def of(cls, values: Mapping[str, Any], ignore: Collection[str] = (), masks: Collection[str] = ()) -> "Fingerprint":
        return cls({name: digest_of(_steady(value, ignore, masks)) for name, value in values.items()})

    @property
    def digest(self) -> str:
        return digest_of(dict(self.fields))

    def differences(self, other: "Fingerprint") -> list[str]:
        names = {**self.fields, **other.fields}
        return [name for name in names if self.fields.get(name) != other.fields.get(name)]


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _steady(value: Any, ignore: Collection[str], masks: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _steady(item, ignore, masks) for key, item in value.items() if key not in ignore}
    if isinstance(value, list):
        return [_steady(item, ignore, masks) for item in value]
    for mask in masks if isinstance(value, str) else ():
        value = patterns.substitute(patterns.compiled(mask), value, lambda _: "*")
    return value
