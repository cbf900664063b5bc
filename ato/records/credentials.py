"""The lab accounts that an agent is given."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Credentials:
    name: str
    email: str
    password: str
