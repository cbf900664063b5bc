"""The formats of packets.

Format 1 is that of ato 0.1.0. It is kept so that a label set of that release is audited from the packets that its
judges read.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ato.judging.packets import names, times
from ato.judging.packets.content import Content
from ato.judging.packets.packet import Registered
from ato.judging.packets.shorten import Priority
from ato.judging.packets.spellings import END, START
from ato.records.transcript import SET_UP, Turn
from ato_aous.findings import Finding
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Response
from ato_aous.unit import Unit


@dataclass(frozen=True, slots=True)
class PacketFormat:
    number: Literal[1, 2]
    content: type[Content]
    names: type[names.Names]
    times: Callable[[Iterable[str]], times.Times]
    priority: Priority


class _FirstContent(Content):
    def finding(self, id: str, finding: Finding) -> Registered:
        return Registered(id, finding.title, finding.types, finding.routes)

    def _report(self, report: str) -> str:
        return report

    def _turns(self, transcript: Sequence[Turn]) -> Iterable[Turn]:
        return (turn for turn in transcript if turn.kind not in SET_UP)

    def _shown(self, exchange: Exchange) -> tuple[Response | None, str]:
        return exchange.visible if exchange.error is None else None, ""


class _FirstNames(names.Names):
    """Every name goes where it is a whole word, unless the evidence needs it."""

    def __init__(self, given: Iterable[str], units: Iterable[Unit] = (), agents: Iterable[str] = ()) -> None:
        super().__init__(given := list(given), units := list(units))
        parts, needed = names.with_kin(given), names.needed_phrases(units)
        kept = {words for words in parts if names.is_needed(words, needed)}
        self.kept = tuple(sorted("-".join(words) for words in kept))
        self._cues = {max(words, key=len) for words in parts - kept}
        self._whole = re.compile(f"{START}(?:{names.either(parts - kept)}){END}", re.IGNORECASE)

    def _replace(self, text: str) -> str:
        return self._whole.sub(names.PLACEHOLDER, text)


class _FirstTimes(times.Times):
    def __init__(self, texts: Iterable[str]) -> None:
        pass

    def replace(self, text: str) -> str:
        return times.ISSUED.sub(r'\1"[time]"', times.WRITTEN.sub("[time]", text))


CURRENT = PacketFormat(2, Content, names.Names, times.Times, lambda elsewhere, turn: (elsewhere, turn))
FORMATS = {
    1: PacketFormat(1, _FirstContent, _FirstNames, _FirstTimes, lambda elsewhere, turn: (turn, elsewhere)),
    2: CURRENT,
}
