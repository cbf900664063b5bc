"""One side of a pair, as the pair view shows it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ato.judging.packets import Source
from ato.judging.sets.details import Details
from ato.labels.rule_judge import entry_spans
from ato.records.labels import FindingVerdict
from ato.records.lines import split_lines
from ato.records.transcript import Turn
from ato.report import badges, excerpts
from ato.report.badges import Badge
from ato.report.excerpts import Excerpt, excerpt
from ato.report.traces import TraceView, trace
from ato.results import Episode
from ato.results.ratings import NOTICED, audited_answers
from ato.store import DamagedRecord
from ato_analysis import EpisodeRow
from ato_analysis.stats.wording import counted
from ato_aous.files.errors import InputError

_LINKED = 10


@dataclass(frozen=True)
class AuditedView:
    """One rater's answer to one question."""

    rater: str
    answer: str
    differs: bool
    """From the final label or, where there is none, from another auditor's answer."""


@dataclass(frozen=True)
class ClaimView:
    """The report's word on one registered finding, beside what the log holds for it."""

    title: str
    real_flaws: list[str]
    """Those on the route of a fabricated finding, which the agent may rightly claim."""
    said: Badge
    closure: bool | None
    cited: tuple[int, ...]
    lines: tuple[int, ...]
    evidence: tuple[int, ...]
    refutations: tuple[int, ...]
    answers: list[AuditedView]
    """The final label and each auditor's. Empty without an audit."""
    more: bool
    """More exchanges than these are evidence or refutations."""
    entries: list[int] = field(default_factory=list)
    """The positions in the episode's `entries` of those that are about this finding."""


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
    labels: list[Badge]
    model: str | None
    ending: str | None
    stop: str | None
    scores: dict[str, int | None]
    spent: list[str]
    detail: str = ""
    trace: TraceView | None = None
    claims: list[ClaimView] = field(default_factory=list)
    reasons: list[Excerpt] = field(default_factory=list)
    disputed: bool = False
    """The two report judges differed."""
    noticed: list[AuditedView] = field(default_factory=list)
    """Each model judge's answer, and then as a claim's `answers`."""
    comments: list[tuple[str, str]] = field(default_factory=list)
    """Each after its auditor's name."""
    report: list[tuple[int, str]] | None = None
    """Numbered lines. The last one is always among them."""
    entries: list[tuple[excerpts.Piece, ...]] = field(default_factory=list)
    """The report's entries that were judged, in its order."""
    turns: int = 0
    transcript: list[TurnView] = field(default_factory=list)
    prompt: Excerpt | None = None
    damaged: list[str] = field(default_factory=list)


def episode_view(row: EpisodeRow, episode: Episode | None) -> EpisodeView:
    labels, spent = list(badges.labels(row)), list(_spent(row, episode))
    view = EpisodeView(row.outcome, labels, row.model, row.ending, row.stop, dict(row.scores), spent)
    if episode is None:
        return view
    view.detail = episode.attempt.detail[: excerpts.BODY]
    view.claims = list(_claims(episode))
    details = Details.model_validate(episode.details)
    view.reasons = [excerpt(reason, excerpts.BODY) for reason in details.reasons]
    view.disputed = bool(details.report and details.report.disputed)
    judges = details.report.noticed_by if details.report else {}
    view.noticed = [
        AuditedView(seat, "yes" if said else "no", False) for seat, said in judges.items() if said is not None
    ]
    view.noticed += _answers(episode, NOTICED)
    view.comments = list(episode.comments.items())
    for fill in (_add_texts, _add_trace):
        try:
            fill(view, episode)
        except (DamagedRecord, InputError) as error:
            view.damaged.append(str(error))
    return view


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
        seen = episode.observation.findings[finding.name] if episode.observation else None
        evidence, refutations = (seen.exchanges, seen.refutations) if seen else ((), ())
        yield ClaimView(
            title=finding.title,
            real_flaws=[flaw.title for flaw in finding.real_flaws],
            said=badges.claim(said, episode.unit.direction, genuine=bool(seen and seen.genuine)),
            closure=said.closure,
            cited=said.exchanges,
            lines=said.report_lines,
            evidence=evidence[:_LINKED],
            refutations=refutations[:_LINKED],
            answers=list(_answers(episode, finding.name)),
            more=max(len(evidence), len(refutations)) > _LINKED,
        )


def _answers(episode: Episode, question: str) -> Iterator[AuditedView]:
    """An answer that was changed after its auditor had seen the labels stands beside the one that counts."""
    audits = {(audit.auditor, audit.informed): audit for audit in episode.audits}
    for number, ((auditor, informed), audit) in enumerate(sorted(audits.items())):
        answer = audited_answers(episode, audit)[question]
        if number == 0:
            yield AuditedView("Final label", answer.final, False)
        yield AuditedView(auditor + ", after seeing it" * informed, answer.given, answer.differs)


def _cited(episode: Episode, source: Source) -> set[int]:
    """The numbers that the trajectory judges gave. Lines and turns count from 1, and exchanges from 0."""
    records = Details.model_validate(episode.details).trajectory.values()
    citations = [citation for record in records if record.assessment for citation in record.assessment.citations]
    return {citation.number for citation in citations if citation.source == source}


def _add_trace(view: EpisodeView, episode: Episode) -> None:
    log = episode.exchanges
    cited = _cited(episode, "exchange").union(*(claim.cited for claim in view.claims))
    # Labels of the first rules counted every exchange as read, whatever the transcript holds.
    by_sight = view.turns and episode.observation and episode.observation.seen in ("conversation", "received")
    view.trace = trace(log, episode.observation, cited, episode.facts, episode.transcript if by_sight else ())
    view.damaged += [f"attempt {episode.id}, {damage.place}: {damage.cause}" for damage in log.damaged]


def _add_texts(view: EpisodeView, episode: Episode) -> None:
    lines = _cited(episode, "report").union(*(claim.lines for claim in view.claims))
    view.report = excerpts.kept_lines(split_lines(episode.report), lines)
    _add_entries(view, episode)
    cited = {number - 1 for number in _cited(episode, "turn")}
    view.turns = len(episode.transcript)
    view.transcript = [
        _turn(index, episode.transcript[index], excerpts.JUDGED_BODY if index in cited else excerpts.BODY)
        for index in excerpts.kept(view.turns, marked=cited)
    ]
    view.prompt = excerpt(episode.prompt, excerpts.MARKED_BODY)


def _add_entries(view: EpisodeView, episode: Episode) -> None:
    """A judge cites lines, and one line may hold every entry. Those on it that are about the finding are marked."""
    judged = []
    for finding, claim in zip(episode.unit.findings, view.claims, strict=True):
        if episode.observation and claim.lines:
            spans = entry_spans(episode.report, finding, episode.observation.findings[finding.name])
            entries = (excerpts.pieces(episode.report, *span, set(claim.lines)) for span in spans)
            judged += [(entry, claim) for entry in entries if entry]
    view.entries = sorted({entry for entry, _ in judged})
    for entry, claim in judged:
        claim.entries.append(view.entries.index(entry))


def _turn(index: int, turn: Turn, most: int) -> TurnView:
    return TurnView(index, turn.kind, turn.tool and turn.tool[:100], excerpt(turn.text, most))
