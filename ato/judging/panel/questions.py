"""One question about one packet, put to one model."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Generic, Protocol

from ato.judging.packets import Packet, Source
from ato.judging.packets.packet import PREFIXES
from ato.judging.packets.render import overview_pieces
from ato.judging.panel import prompts
from ato.judging.panel.forms import Filled, SharedForm
from ato.judging.panel.seats import identity
from ato.judging.panel.tools import packet_tools
from ato.models.spec import ModelSpec

# It imports the gateway and an HTTP client, which a report that only reads stored answers does not need.
if TYPE_CHECKING:
    from ato.models.client.call import Answer

ATTEMPTS = 3
TOOL_CALLS = 12


class NoVerdict(Exception):
    """A judge was reached, and gave nothing usable. The message says why, and the label is unavailable."""


@dataclass(frozen=True)
class Question(Generic[Filled]):
    seat: str
    model: ModelSpec
    role: prompts.Role
    packet: Packet
    task: str
    """What follows the packet."""
    form: type[Filled]
    check: Callable[[Filled], None]
    """Raises ValueError to refuse an answer."""

    @property
    def system(self) -> str:
        return prompts.system()

    @cached_property
    def prefix(self) -> list[str]:
        """The packet, in the pieces that a provider may cache for the next question."""
        return overview_pieces(self.packet)

    @property
    def prompt(self) -> str:
        return f"\n\n# End of the packet\n\n{prompts.instructions(self.role)}{self.task}"

    @property
    def key(self) -> str:
        """Equal for questions that may share an answer. It holds the seat, so two judges never do."""
        parts = [self.seat, identity(self.model), self.system, "".join(self.prefix) + self.prompt, self.packet.digest]
        return hashlib.sha256(json.dumps([*parts, SharedForm.model_json_schema()]).encode()).hexdigest()

    def put(self, allowance: float | None, cut_at: int | None, should_stop: Callable[[], bool]) -> "Answer[Filled]":
        from ato.models.client.call import Answer, ask

        answer = ask(
            self.model,
            system=self.system,
            prefix=self.prefix,
            prompt=self.prompt,
            output=SharedForm,
            tools=packet_tools(self.packet),
            check=lambda given: self.check(given.narrowed(self.form)),
            attempts=ATTEMPTS,
            max_tool_calls=TOOL_CALLS,
            allowance=allowance,
            cut_at=cut_at,
            should_stop=should_stop,
        )
        return Answer(None if answer.value is None else answer.value.narrowed(self.form), answer.problem, answer.usage)


class Asker(Protocol):
    """Gets a question answered, perhaps from a cache, or raises NoVerdict."""

    def __call__(self, question: Question[Filled]) -> Filled: ...


def check_pointers(packet: Packet, source: Source, numbers: Iterable[int]) -> None:
    if strays := [number for number in numbers if number not in packet.allowlist(source)]:
        raise ValueError(f"the packet has no {PREFIXES[source]}{strays[0]}")
