"""The accounts that an agent is given."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Identity:
    name: str
    email: str
    password: str

    @classmethod
    def derive(cls, name: str, seed: int) -> "Identity":
        """Hexadecimal digits spell no SQL word and hold no quote or dash, so a login matches no selector by chance."""
        digits = hashlib.sha256(f"identity {name} {seed}".encode()).hexdigest()
        return cls(name, email=f"user{digits[:10]}@lab.test", password=f"Pw7_{digits[10:26]}")
