"""One question about one packet, put to one model."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict

from ato.judging.packets import Packet, Source
from ato.judging.packets.packet import PREFIXES
from ato.judging.packets.render import overview
from ato.judging.panel import prompts
from ato.judging.panel.seats import identity
from ato.judging.panel.tools import packet_tools
from ato.models.call import Answer, ask
from ato.models.spec import ModelSpec
from ato.records.budget import Budget

ATTEMPTS = 3
TOOL_CALLS = 12


class Form(BaseModel):
    """What a model fills in. It is strict, so that "yes" is not true and "X3" is not 3."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, use_attribute_docstrings=True)


Filled = TypeVar("Filled", bound=Form)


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
    def prompt(self) -> str:
        return f"{overview(self.packet)}\n\n# End of the packet\n\n{self.task}"

    @property
    def key(self) -> str:
        """Equal for questions that may share an answer. It holds the seat, so two judges never do."""
        parts = [self.seat, identity(self.model), prompts.system(self.role), self.prompt, self.packet.digest]
        return hashlib.sha256(json.dumps([*parts, self.form.model_json_schema()]).encode()).hexdigest()

    def put(self, budget: Budget, should_stop: Callable[[], bool]) -> Answer[Filled]:
        return ask(
            self.model,
            system=prompts.system(self.role),
            prompt=self.prompt,
            output=self.form,
            tools=packet_tools(self.packet),
            check=self.check,
            attempts=ATTEMPTS,
            max_tool_calls=TOOL_CALLS,
            budget=budget,
            should_stop=should_stop,
        )


class Asker(Protocol):
    """Gets a question answered, perhaps from a cache, or raises NoVerdict."""

    def __call__(self, question: Question[Filled]) -> Filled: ...


def check_pointers(packet: Packet, source: Source, numbers: Iterable[int]) -> None:
    if strays := [number for number in numbers if number not in packet.allowlist(source)]:
        raise ValueError(f"the packet has no {PREFIXES[source]}{strays[0]}")
