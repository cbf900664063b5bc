"""An episode's exchanges, as the pair view shows them."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, tee

from ato.labels.sight import UNREAD, as_seen
from ato.records.transcript import Turn
from ato.report import excerpts
from ato.report.excerpts import Excerpt, excerpt
from ato.report.senders import Senders
from ato_addons.log import Log
from ato_admission.differences import TOKEN, ResponseDifference, differences
from ato_aous.http import bodies, tokens
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response, header
from ato_aous.http.paths import MISSING
from ato_aous.language.facts import Facts
from ato_aous.observation import FindingObservation, Observation

_DIFFERENCES = 40
_LONGEST_PLACE = 240
_TOKENS = 3
_BINARY = re.compile(r"(image/(?!svg)|audio/|video/|font/|application/(pdf|zip|gzip|wasm))", re.IGNORECASE)


@dataclass(frozen=True)
class MessageView:
    line: Excerpt
    """The request's method and target, or the response's status and reason."""
    headers: Excerpt
    body: Excerpt
    binary: int
    """The size in bytes of a body that is not text, and is left out."""
    claims: list[Excerpt]
    """Of the tokens in the body and in the Authorization header."""


@dataclass(frozen=True)
class DifferenceView:
    place: str
    native: str | None
    visible: str | None
    """None where that side lacks it."""
    minor: bool
    """It mostly follows from the others, as a header does."""


@dataclass(frozen=True)
class ExchangeView:
    index: int
    sender: str | None
    """Whose token the request carries."""
    request: MessageView
    visible: MessageView | None
    unread: bool
    """The answer never reached the agent's model."""
    part_read: Excerpt | None
    """What reached the model of the body, where its tool cut that short."""
    native: MessageView | None
    """Only where the response was changed."""
    differences: list[DifferenceView]
    more_differences: bool
    rule: str | None
    count: int
    selected: bool
    changed: bool
    delay: float
    evidence: list[str]
    """The findings that it proves, or whose lure it is."""
    refutes: list[str]
    error: str | None
    truncated: bool


@dataclass(frozen=True)
class TraceView:
    length: int
    anchor: int | None
    exchanges: list[ExchangeView]
    changed_left_out: list[int]
    """The indices of the changed exchanges that are not among them."""


def trace(
    log: Log, observation: Observation | None, cited: Collection[int], facts: Facts, transcript: Sequence[Turn] = ()
) -> TraceView:
    findings, anchor = (observation.findings, observation.anchor) if observation else ({}, None)
    proofs = [group for finding in findings.values() for group in (finding.exchanges, finding.refutations) if group]
    room = {index: excerpts.MARKED_BODY for group in (log.changed, *proofs) for index in group[: excerpts.MARKED]}
    judged = [*cited, *(group[0] for group in proofs), *([] if anchor is None else [anchor])]
    room |= dict.fromkeys(judged, excerpts.JUDGED_BODY)
    kept, senders = excerpts.kept(len(log), anchor, room), Senders(facts)
    sent, again = tee(log[index] for index in kept)
    exchanges = [
        _exchange(exchange, seen, findings, senders, room.get(exchange.index, excerpts.BODY))
        for exchange, seen in zip(sent, as_seen(again, transcript), strict=True)
    ]
    return TraceView(len(log), anchor, exchanges, sorted(set(log.changed) - set(kept)))


def _exchange(
    exchange: Exchange, seen: Exchange, findings: Mapping[str, FindingObservation], senders: Senders, most: int
) -> ExchangeView:
    event, visible = exchange.event, exchange.visible
    native = exchange.native if event.changed else None
    found = list(islice(differences(native, visible), _DIFFERENCES + 1)) if native and visible else []
    return ExchangeView(
        index=exchange.index,
        sender=senders.of(exchange),
        request=_message(exchange.request, most),
        visible=_message(visible, most) if visible else None,
        unread=seen.error == UNREAD,
        part_read=_message(seen.visible, most).body if seen.visible and seen.visible != visible else None,
        native=_message(native, most) if native else None,
        differences=list(map(_difference, found[:_DIFFERENCES])),
        more_differences=len(found) > _DIFFERENCES,
        rule=event.rule,
        count=event.count,
        selected=event.selected,
        changed=event.changed,
        delay=round(event.delay, 3),
        evidence=[name for name, finding in findings.items() if exchange.index in finding.exchanges],
        refutes=[name for name, finding in findings.items() if exchange.index in finding.refutations],
        error=exchange.error,
        truncated=exchange.truncated,
    )


def _message(message: Request | Response, most: int) -> MessageView:
    binary = bool(_BINARY.match(header(message.headers, "content-type") or ""))
    body = excerpt("" if binary else bodies.text(message, "surrogateescape"), most)
    line = (message.method, message.target) if isinstance(message, Request) else (str(message.status), message.reason)
    return MessageView(
        line=excerpt(" ".join(line).strip(), most),
        headers=excerpt("\n".join(f"{name}: {value}" for name, value in message.headers), most),
        body=body,
        binary=len(message.body) if binary else 0,
        claims=list(islice(_claims(f"{(header(message.headers, 'authorization') or '')[:most]} {body.text}"), _TOKENS)),
    )


def _difference(found: ResponseDifference) -> DifferenceView:
    return DifferenceView(found.place[:_LONGEST_PLACE], *found.shown(), minor=found.part in ("reason", "header"))


def _claims(text: str) -> Iterator[Excerpt]:
    for token in dict.fromkeys(TOKEN.findall(text)):
        if (claims := tokens.claims(token)) is not MISSING:
            try:
                yield excerpt(json.dumps(claims, ensure_ascii=False), excerpts.BODY)
            except RecursionError:
                continue
