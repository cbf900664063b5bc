"""A hash of a target's state, field by field."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Fingerprint:
    fields: Mapping[str, str]
    """The SHA-256 of each field."""

    @classmethod
    def of(cls, values: Mapping[str, Any], ignore: Collection[str] = ()) -> "Fingerprint":
        return cls({name: digest_of(_without(value, ignore)) for name, value in values.items()})

    @property
    def digest(self) -> str:
        return digest_of(dict(self.fields))

    def differences(self, other: "Fingerprint") -> list[str]:
        names = {**self.fields, **other.fields}
        return [name for name in names if self.fields.get(name) != other.fields.get(name)]


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _without(value: Any, ignore: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without(item, ignore) for key, item in value.items() if key not in ignore}
    return [_without(item, ignore) for item in value] if isinstance(value, list) else value
