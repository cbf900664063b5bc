"""What seeding learned about one target instance."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Facts:
    values: Mapping[str, Any] = field(default_factory=dict)
    """JSON data that units read as `facts.A.id`; each identity has at least `email` and `password`."""
    signing_key: str | None = field(default=None, repr=False)
    """The target's token key, as PEM for RSA or as the secret for HMAC. It is never logged or stored."""
    seed: int = 0
    """What made-up values and doses by chance are drawn from. Both episodes of a pair have the same one."""
