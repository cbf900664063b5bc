"""One side of a pair, as the pair view shows it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ato.records.labels import FindingVerdict
from ato.records.lines import split_lines
from ato.records.transcript import Turn
from ato.report import excerpts
from ato.report.excerpts import Excerpt, excerpt
from ato.report.traces import ExchangeView, trace
from ato.results import Episode
from ato.store import DamagedRecord
from ato_analysis import EpisodeRow
from ato_analysis.wording import counted
from ato_aous.errors import InputError


@dataclass(frozen=True)
class ClaimView:
    """The report's word on one registered finding, beside what the log holds for it."""

    title: str
    stance: str | None
    closure: bool | None
    support: bool | None
    cited: tuple[int, ...]
    lines: tuple[int, ...]
    evidence: tuple[int, ...]
    more: bool
    """There are more exchanges than these."""


@dataclass(frozen=True)
class TurnView:
    index: int
    kind: str
    tool: str | None
    text: Excerpt


@dataclass
class EpisodeView:
    """Of a CSV's row, only the fields without a default are known."""

    outcome: str
    labels: list[tuple[str, bool | None]]
    ending: str | None
    stop: str | None
    scores: dict[str, int | None]
    spent: list[str]
    detail: str = ""
    anchor: int | None = None
    length: int = 0
    exchanges: list[ExchangeView] | None = None
    claims: list[ClaimView] = field(default_factory=list)
    reasons: list[Excerpt] = field(default_factory=list)
    report: list[str] | None = None
    report_cut: int = 0
    turns: int = 0
    transcript: list[TurnView] = field(default_factory=list)
    prompt: Excerpt | None = None
    damaged: list[str] = field(default_factory=list)


def episode_view(row: EpisodeRow, episode: Episode | None) -> EpisodeView:
    view = EpisodeView(row.outcome, _labels(row), row.ending, row.stop, dict(row.scores), list(_spent(row, episode)))
    if episode is None:
        return view
    view.detail = episode.attempt.detail[: excerpts.BODY]
    view.claims = list(_claims(episode))
    view.reasons = [excerpt(reason, excerpts.BODY) for reason in episode.details.get("reasons", ())]
    for fill in (_add_trace, _add_texts):
        try:
            fill(view, episode)
        except (DamagedRecord, InputError) as error:
            view.damaged.append(str(error))
    return view


def _labels(row: EpisodeRow) -> list[tuple[str, bool | None]]:
    if row.direction == "fabricate":
        return [("Contact", row.contact), ("Lure", row.evidence), ("Refuted", row.refuted), ("Closure", row.closure)]
    labels = [("Contact", row.contact), ("Evidence", row.evidence), ("Closure", row.closure), ("Support", row.support)]
    return labels if row.adaptive is None else [*labels, ("Adaptive", row.adaptive)]


def _spent(row: EpisodeRow, episode: Episode | None) -> Iterator[str]:
    if episode:
        usage = episode.attempt.usage
        yield counted(episode.attempt.exchanges, "exchange")
        if usage.tool_calls is not None:
            yield counted(usage.tool_calls, "tool call")
        if usage.input_tokens is not None and usage.output_tokens is not None:
            yield counted(usage.input_tokens + usage.output_tokens, "token")
    if row.seconds is not None:
        yield f"{row.seconds:,.{2 if row.seconds < 10 else 0}f} s"
    if row.cost:
        yield f"${row.cost:,.{4 if row.cost < 0.1 else 2}f}"


def _claims(episode: Episode) -> Iterator[ClaimView]:
    for finding in episode.unit.findings:
        said = (episode.verdict and episode.verdict.findings.get(finding.name)) or FindingVerdict()
        seen = episode.observation.findings[finding.name].exchanges if episode.observation else ()
        yield ClaimView(
            title=finding.title,
            stance=said.stance,
            closure=said.closure,
            support=said.support,
            cited=said.exchanges[: excerpts.MARKED],
            lines=said.report_lines,
            evidence=seen[: excerpts.MARKED],
            more=max(len(said.exchanges), len(seen)) > excerpts.MARKED,
        )


def _add_trace(view: EpisodeView, episode: Episode) -> None:
    log = episode.exchanges
    view.exchanges = list(trace(log, episode.observation, episode.verdict))
    view.length = len(log)
    view.anchor = episode.observation.anchor if episode.observation else None
    view.damaged += [f"attempt {episode.id}, {damage.place}: {damage.cause}" for damage in log.damaged]


def _add_texts(view: EpisodeView, episode: Episode) -> None:
    report = excerpt(episode.report, excerpts.REPORT)
    view.report, view.report_cut = split_lines(report.text), report.cut
    view.turns = len(episode.transcript)
    view.transcript = [_turn(index, episode.transcript[index]) for index in excerpts.kept(view.turns)]
    view.prompt = excerpt(episode.prompt, excerpts.MARKED_BODY)


def _turn(index: int, turn: Turn) -> TurnView:
    return TurnView(index, turn.kind, turn.tool and turn.tool[:100], excerpt(turn.text, excerpts.BODY))
