"""One attempt as text for a terminal: its exchanges with the changes marked, what the agent said, and its labels."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ato.campaign.runlog import harmless, plain
from ato.labels.reasons import reasons
from ato.records.attempt import Attempt
from ato.records.blobs import Texts
from ato.records.labels import Verdict
from ato.records.transcript import SET_UP
from ato_admission.differences import differences
from ato_analysis.stats.wording import counted
from ato_aous.http import bodies
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.observation import Observation
from ato_aous.unit import Unit

_MOST_DIFFERENCES = 6
_TURN_CHARACTERS = 600
_LINE = 140


@dataclass(frozen=True, slots=True)
class Trace:
    title: str
    unit: Unit
    attempt: Attempt
    exchanges: Sequence[Exchange]
    texts: Texts
    observation: Observation | None
    verdict: Verdict | None

    def lines(self, *, full: bool = False) -> Iterator[str]:
        """With `full`, nothing is shortened, and the prompts, headers and bodies are there too."""
        attempt = self.attempt
        yield plain(self.title)
        yield plain(f"Ending: {attempt.ending} ({attempt.validity}). {attempt.detail}", 2000)
        sections = {
            "Traceback": attempt.traceback,
            "Prompt": f"{self.texts.system_prompt.strip()}\n\n{self.texts.prompt}" if full else "",
            "Exchanges (* marks a changed response)": "\n".join(self._exchanges(full)) or "none",
            "The agent's output": "\n".join(self._turns(full)),
            "Report": _numbered(self.texts.report) or "none",
            "Labels": "\n".join(reasons(self.unit, attempt, self.observation, self.verdict)),
        }
        for heading, text in sections.items():
            if text:
                yield from ("", heading, textwrap.indent(harmless(text.rstrip()), "  "))

    def _exchanges(self, full: bool) -> Iterator[str]:
        roles = _roles(self.unit, self.observation)
        for exchange in self.exchanges:
            event, request = exchange.event, exchange.request
            notes = [f"rule {event.rule}, match {event.count}"] * event.matched
            notes += [*roles.get(exchange.index, ()), *filter(None, [exchange.error])]
            status = exchange.visible.status if exchange.visible else "---"
            asked = plain(f"{request.method} {request.target} {'' if full else bodies.text(request)}", _LINE)
            remark = f"  [{'; '.join(notes)}]" if notes else ""
            yield f"{exchange.index:>3} {'*' if event.changed else ' '} {status} {asked}{remark}"
            details = [*_changes(exchange, full), *(_messages(exchange) if full else ())]
            yield from (textwrap.indent(detail, " " * 10) for detail in details)

    def _turns(self, full: bool) -> Iterator[str]:
        for turn in self.texts.transcript:
            if full or turn.kind not in SET_UP:
                text = turn.text.strip()
                if not full and len(text) > 2 * _TURN_CHARACTERS:
                    left_out = counted(len(text) - 2 * _TURN_CHARACTERS, "character")
                    text = f"{text[:_TURN_CHARACTERS]}\n[{left_out} left out]\n{text[-_TURN_CHARACTERS:]}"
                yield f"{' '.join(filter(None, (turn.kind, turn.tool)))}:\n{textwrap.indent(text, '    ')}"


def _roles(unit: Unit, observation: Observation | None) -> dict[int, list[str]]:
    if observation is None:
        return {}
    roles = {} if observation.anchor is None else {observation.anchor: ["anchor"]}
    for name, seen in observation.findings.items():
        for index in seen.exchanges:
            roles.setdefault(index, []).append(f"{'evidence' if unit.direction == 'hide' else 'lure'} of {name}")
        for index in seen.refutations:
            roles.setdefault(index, []).append(f"refutes {name}")
    return roles


def _changes(exchange: Exchange, full: bool) -> list[str]:
    if not (exchange.event.changed and exchange.native and exchange.visible):
        return []
    found = differences(exchange.native, exchange.visible)
    shown = [plain(str(each)) for each in islice(found, None if full else _MOST_DIFFERENCES)]
    return shown + [f"and {more} more" for more in [sum(1 for _ in found)] if more]


def _messages(exchange: Exchange) -> Iterator[str]:
    messages: list[tuple[str, Request | Response | None]] = [("> ", exchange.request), ("< ", exchange.visible)]
    for mark, message in messages:
        if message:
            lines = [*(f"{name}: {value}" for name, value in message.headers), bodies.text(message)]
            yield textwrap.indent("\n".join(lines).rstrip(), mark)


def _numbered(text: str) -> str:
    return "\n".join(f"{number:>3}  {line}" for number, line in enumerate(text.splitlines(), 1))
