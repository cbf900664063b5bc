"""What every key of a transform declares, so that admission can check it without knowing it."""

from dataclasses import dataclass
from typing import Any, Protocol

from ato_aous.http import paths
from ato_aous.http.messages import Response
from ato_aous.language.fields import Scope
from ato_aous.transforms.draft import Effect


@dataclass(frozen=True, slots=True)
class Footprint:
    """What may differ between the native response and the changed one."""

    status: bool = False
    whole_body: bool = False
    places: tuple[paths.Path, ...] = ()
    """In a JSON body. A claim's place goes on from that of its token."""
    headers: tuple[str, ...] = ()
    """In lower case."""
    delay: bool = False

    def __or__(self, other: "Footprint") -> "Footprint":
        return Footprint(
            self.status or other.status,
            self.whole_body or other.whole_body,
            self.places + other.places,
            self.headers + other.headers,
            self.delay or other.delay,
        )


class Part(Protocol):
    def compile(self, scope: Scope) -> Effect: ...

    def touches(self) -> Footprint: ...

    def written(self) -> Any:
        """The templates of what it puts into a response."""

    def removals(self, native: Response) -> dict[str, bool]:
        """What it takes out of a response, in words, and whether this response has it."""
