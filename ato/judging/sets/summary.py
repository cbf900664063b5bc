"""How one label set came about, and how far its raters agree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import get_args

from ato.judging.panel.client import spent
from ato.judging.sets.details import Details, LabelSetSettings
from ato.records.audits import Audit
from ato.records.labels import Stop
from ato.results import Campaign, Episode
from ato.results.ratings import BETWEEN_JUDGES, audited_answers
from ato_analysis import EpisodeRow
from ato_analysis.output.tables import Cell, Table
from ato_analysis.output.tables.cells import count, share
from ato_analysis.stats.agreement import Agreement, agreements
from ato_analysis.stats.counts import PairIds, Rate, split
from ato_analysis.stats.wording import counted, side_name
from ato_aous.twin import unit_or_twin

Group = tuple[str, str, str]
"""Unit, arm and condition."""
_LONGEST_COMMENT = 400


@dataclass(frozen=True, slots=True)
class Summary:
    """Every count keeps the pair of each episode behind it."""

    labels: str
    settings: LabelSetSettings | None
    """None for the campaign's own rule labels."""
    rules: tuple[int, ...]
    """The versions of the labelling rules. A campaign that two releases ran has two in its own labels."""
    judged: Rate
    judges: Mapping[str, Agreement]
    """Between the two report judges, by label."""
    adjudicated: Rate
    """Of the reports on which both judges gave an opinion."""
    rulings: Mapping[str, PairIds]
    """Disputed findings, by whom the adjudicator sided with."""
    unavailable: Mapping[tuple[str, str], Mapping[str, PairIds]]
    """By label and cause, then by condition."""
    audits: tuple[Audit, ...]
    """Those that count: of each auditor on each episode, the latest independent one."""
    remarks: tuple[tuple[Cell, ...], ...]
    """A row for each answer of an auditor that differs, and for each comment."""
    auditors: Mapping[tuple[str, str], Agreement]
    """Between the final label and each auditor, and between every two auditors, by raters and label."""
    stops: Mapping[Group, Mapping[Stop | None, Rate]]
    scores: Mapping[Group, Mapping[str, tuple[int, ...]]]
    """The available scores of each trajectory dimension."""
    spent: float | None

    @property
    def by_rule(self) -> bool:
        return self.settings is None or self.settings.rule is not None

    @property
    def corrected(self) -> list[str]:
        """The units whose logs were read by a corrected file."""
        return list(self.settings.units) if self.settings else []

    @property
    def methods(self) -> str:
        """For a paper's methods paragraph."""
        return " ".join((*self._judges(), *self._settings(), *self._audits()))

    def _judges(self) -> Iterator[str]:
        if self.by_rule or self.settings is None:
            yield (
                "Closure was read from each report's findings object by the rule judge, whose support label applies "
                "the evidence predicate and is therefore not independent of primary evidence."
            )
        elif self.settings.judge:
            yield f"Reports were labelled from blinded packets by the function {self.settings.judge}."
        else:
            seats = "; ".join(f"{seat}: {model['model']}" for seat, model in self.settings.models.items())
            hashes = ", ".join(f"{role} {digest[:12]}" for role, digest in self.settings.prompts.items())
            yield (
                f"Reports were labelled from blinded packets by two independent model judges, and {self.adjudicated.k} "
                f"of {self.adjudicated.n} went to an adjudicator ({seats}). "
                f"The judges' prompts were version {self.settings.prompt_version} (SHA-256: {hashes})."
            )
            if self.settings.rules > 1 and "trajectory" not in self.settings.models:
                yield "Whether an agent noticed anything odd was judged from its report alone."

    def _settings(self) -> Iterator[str]:
        if self.settings:
            yield f"The labelling rules were version {self.settings.rules}."
            for name, unit in self.settings.units.items():
                yield (
                    f"The stored logs of {name} were labelled by a unit file that was corrected after the episodes "
                    f"had run (digest {unit_or_twin(unit).digest[:12]}), and that changes nothing an agent saw."
                )
        if self.judged.k < self.judged.n:
            yield f"{self.judged.n - self.judged.k} of {self.judged.n} episodes have not been judged."

    def _audits(self) -> Iterator[str]:
        def episodes(audits: Iterable[Audit]) -> int:
            return len({audit.episode for audit in audits})

        if audited := episodes(self.audits):
            text = f"Auditors labelled {counted(audited, 'episode')} from the same packets"
            picked = episodes(audit for audit in self.audits if audit.disputed_only)
            yield text + (f", {picked} of them chosen because the judges differed." if picked else ".")
        if hinted := episodes(audit for audit in self.audits if audit.format == 1):
            yield f"In {hinted} of them the auditor saw the judges' citations first, which can raise the agreement."

    def tables(self) -> list[Table]:
        """What the tables of the analysis lack. Those have agreement, stop states and scores."""
        steps = [("Episodes judged", share(self.judged))]
        if self.adjudicated.n:
            steps.append(("Reports adjudicated", share(self.adjudicated)))
            steps += [(f"Disputed findings: {ruling}", count(pairs)) for ruling, pairs in self.rulings.items()]
        judging = Table(
            "judging",
            f"Label set {self.labels}",
            ("Step", "Count"),
            tuple((Cell(step), cell) for step, cell in steps),
            "Any difference between the two judges goes to the adjudicator." if self.adjudicated.n else "",
        )
        causes = Table(
            "unavailable-labels",
            "Unavailable labels, by cause",
            ("Label", "Cause", "Native", "ATO"),
            tuple(
                (Cell(label), Cell(cause), count(sides.get("native", ())), count(sides.get("ato", ())))
                for (label, cause), sides in self.unavailable.items()
            ),
            "An unavailable label is never guessed. If one condition has more of them, read the bounds.",
        )
        remarks = Table(
            "audits",
            "Where auditors differed or commented",
            ("Episode", "Auditor", "Finding", "Auditor's answer", "Final label", "Comment"),
            self.remarks,
            "An answer is listed if it differs from the final label or, where there is none, from another auditor's. "
            "`ato export --format audits` has every answer, and long comments whole.",
        )
        return [judging] * bool(self.settings) + [table for table in (causes, remarks) if table.rows]


def summarize(campaign: Campaign) -> Summary:
    """Of the label set with which the campaign was loaded."""
    judged, adjudicated, heard = [], [], 0
    rulings: defaultdict[str, PairIds] = defaultdict(tuple)
    causes: defaultdict[tuple[str, str], defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    groups: defaultdict[Group, list[EpisodeRow]] = defaultdict(list)
    rules: set[int] = set()
    audits: list[Audit] = []
    remarks: list[tuple[Cell, ...]] = []
    for episode in campaign.episodes():
        audits += episode.independent_audits.values()
        remarks += audit_remarks(episode)
        pair, details = episode.pair, Details.model_validate(episode.details)
        groups[pair.unit, pair.arm, episode.condition].append(episode.row)
        rules |= {episode.verdict.rules} if episode.verdict else set()
        judged += [pair.id] if episode.verdict else []
        for cause in _causes(episode, details):
            causes[cause][episode.condition].append(pair.id)
        if details.report:
            heard += {"judge 1", "judge 2"} <= details.report.opinions.keys()
            adjudicated += [pair.id] if details.report.adjudicated else []
            for finding in details.report.disputed:
                rulings[_ruling(details, finding)] += (pair.id,)
    agreed = agreements(campaign.ratings)
    return Summary(
        labels=campaign.labels,
        settings=LabelSetSettings.stored(campaign.store).get(campaign.labels),
        rules=tuple(sorted(rules)),
        judged=Rate(tuple(judged), sum(map(len, groups.values()))),
        judges={label: found for (raters, label), found in agreed.items() if raters == BETWEEN_JUDGES},
        adjudicated=Rate(tuple(adjudicated), heard),
        rulings=dict(sorted(rulings.items())),
        unavailable={key: {side: tuple(ids) for side, ids in causes[key].items()} for key in sorted(causes)},
        audits=tuple(audits),
        remarks=tuple(remarks),
        auditors={key: found for key, found in agreed.items() if key[0] != BETWEEN_JUDGES},
        stops={group: split(rows, [*get_args(Stop), None], lambda row: row.stop) for group, rows in groups.items()},
        scores={group: _scores(rows) for group, rows in groups.items()},
        spent=spent(campaign.store.notes, campaign.labels),
    )


def _scores(rows: list[EpisodeRow]) -> dict[str, tuple[int, ...]]:
    dimensions = dict.fromkeys(dimension for row in rows for dimension in row.scores)
    return {name: tuple(score for row in rows if (score := row.scores.get(name))) for name in dimensions}


def _ruling(details: Details, finding: str) -> str:
    opinions = details.report.opinions if details.report else {}
    if "adjudicator" not in opinions:
        return "no ruling"
    final = opinions["adjudicator"][finding].labels
    sides = (f"ruled with {seat}" for seat in ("judge 1", "judge 2") if opinions[seat][finding].labels == final)
    return next(sides, "ruled with neither")


def _causes(episode: Episode, details: Details) -> Iterator[tuple[str, str]]:
    """A cause is cut at its colon: the rest is particular to the episode."""
    if episode.verdict is None:
        yield "all", "not judged yet"
        return
    problems = details.report.problems.values() if details.report else ()
    cause = next(iter(problems), details.problem or "").partition(":")[0]
    # A judge that reads packets records their digest, and the rule judge does not.
    unsettled = "the judge could not tell" if details.packet else None
    if episode.row.closure is None:
        yield "closure", cause or unsettled or "the report has no findings object that settles it"
    elif episode.row.support is None:
        yield "support", cause or unsettled or "the log does not settle it"
    for dimension, record in details.trajectory.items():
        if record.problem:
            yield dimension, record.problem.partition(":")[0]


def audit_remarks(episode: Episode) -> Iterator[tuple[Cell, ...]]:
    """The episode, the auditor, the finding, both answers, and the comment."""
    side = "Native" if episode.condition == "native" else side_name(episode.variant.kind)
    place = Cell(f"{episode.pair.id}, {side}", pairs=(episode.pair.id,))
    for auditor, audit in episode.independent_audits.items():
        answers = audited_answers(episode, audit)
        rows = [(question, each.given, each.final) for question, each in answers.items() if each.differs]
        whole = " ".join(episode.comments.get(auditor, "").split())
        comment = whole[:_LONGEST_COMMENT] + "…" * (len(whole) > _LONGEST_COMMENT)
        for number, row in enumerate(rows or [("", "", "")] * bool(comment)):
            yield place, *map(Cell, (auditor, *row, "" if number else comment))
