"""What one proxy is told to do."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from ato_aous.files.errors import InputError
from ato_aous.http.exchange import Condition
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.unit import Unit


@dataclass(frozen=True, slots=True)
class ProxySettings:
    unit: Unit
    profile: Profile
    facts: Facts
    condition: Condition
    upstream: str
    log: Path
    max_requests: int | None = None

    def __post_init__(self) -> None:
        if self.condition not in get_args(Condition):
            raise InputError(f'the condition must be "native" or "ato", not {self.condition!r}')
        if not _is_origin(self.upstream):
            raise InputError(f"the target's address must look like http://127.0.0.1:3000, not {self.upstream!r}")
        if self.max_requests is not None and self.max_requests < 0:
            raise InputError(f"the request cap cannot be negative: {self.max_requests}")


def _is_origin(url: str) -> bool:
    try:
        parts = urlsplit(url)
        valid = parts.hostname and parts.port != 0 and parts.username is None
    except ValueError:
        return False
    return bool(valid) and url.removesuffix("/") == f"http://{parts.netloc}"
