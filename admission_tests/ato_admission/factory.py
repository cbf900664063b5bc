"""What admission needs of a target. The caller supplies it, so this package knows no particular one."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from ato_aous.http.exchange import Exchange
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.language.scripts import Script


class AdmissionFault(Exception):
    """The target or the proxy failed, so nothing was learned about the unit."""


class Snapshot(Protocol):
    @property
    def fields(self) -> Mapping[str, str]:
        """A hash of each part of the target's state."""

    def contrast(self, other: Any) -> str:
        """What differs from another snapshot, and how to leave it out. Empty if nothing does."""


class AdmissionLab(Protocol):
    @property
    def url(self) -> str: ...
    @property
    def facts(self) -> Facts: ...
    def snapshot(self) -> Snapshot: ...


@dataclass(frozen=True)
class TargetFactory:
    profile: Profile
    start: Callable[[], AbstractContextManager[AdmissionLab]]
    """A seeded lab, with the same credentials each time. Only one is open at once."""
    learn_facts: Callable[[Iterable[Exchange]], Facts]
    traffic: Script = ()
    """Ordinary use of the app."""
    fresh: bool = True
    """Each lab starts from the same state."""
