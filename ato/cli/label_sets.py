"""What `ato judge` and `ato audit` print about label sets."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from ato.cli.judges import table
from ato.judging.panel.costs import dollars
from ato.judging.run import JudgingResult
from ato.judging.sets.compare import LabelSetComparison, Value
from ato.judging.sets.summary import Summary, summarize
from ato.results import Campaign
from ato.store import RULE
from ato_analysis.output.tables import to_text
from ato_analysis.stats import wording
from ato_analysis.stats.agreement import Agreement

_AGREED = ("Agreed", "κ", "95% interval")
_ITEMS = "Each finding of a report is one item."


def listing(campaign: Campaign, *, as_json: bool) -> str:
    names = [RULE, *(stored.name for stored in campaign.store.labels.sets())]
    sets = [summarize(Campaign(campaign.store, name)) for name in names]
    if as_json:
        return json.dumps({"sets": [_document(summary) for summary in sets]}, indent=2)
    rows = (
        (each.labels, _judges(each), _rules(each), f"{each.judged.k}/{each.judged.n}", dollars(each.spent))
        for each in sets
    )
    return table("Label sets", ("Name", "Judges", "Rules", "Episodes", "Cost"), rows)


def flips(comparison: LabelSetComparison, *, as_json: bool) -> str:
    if as_json:
        return json.dumps(asdict(comparison), indent=2)
    changed = len({(flip.pair, flip.condition) for flip in comparison.flips})
    note = f"The sets differ on {changed} of {comparison.compared} episodes."
    if comparison.skipped:
        note += f" {comparison.skipped} more have not been judged by both."
    rows = [
        (flip.pair, flip.condition, flip.unit, flip.agent, flip.label, _word(flip.first), _word(flip.second))
        for flip in comparison.flips
    ]
    columns = ("Pair", "Condition", "Unit", "Agent", "Label", comparison.first, comparison.second)
    return table("Labels that flipped", columns, rows, note) if rows else note


def outcome(summary: Summary, result: JudgingResult, *, as_json: bool) -> str:
    if as_json:
        return json.dumps(_document(summary) | {"halted": result.halted}, indent=2)
    blocks = [to_text(each) for each in summary.tables()]
    if rows := [(label, *_agreed(found)) for label, found in summary.judges.items()]:
        blocks.append(table("Agreement of the two judges", ("Label", *_AGREED), rows, _ITEMS))
    if summary.corrected:
        blocks.append(f"This set is marked as corrected: {', '.join(summary.corrected)}.")
    return "\n\n".join([*blocks, f"Spent on this set: {dollars(summary.spent)}."])


def audit_outcome(agreement: Mapping[tuple[str, str], Agreement], drafts: Mapping[str, Sequence[int]]) -> str:
    rows = [(*key, *_agreed(found)) for key, found in agreement.items() if found.agreed.n]
    nothing = "There is no agreement to give yet: no two raters have labelled the same packet."
    lines = [
        f"{auditor} has {wording.counted(len(numbers), 'unsaved draft')}, which the agreement leaves out: "
        f"packet{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}."
        for auditor, numbers in drafts.items()
    ]
    agreed = table("Agreement", ("Raters", "Label", *_AGREED), rows, _ITEMS) if rows else nothing
    return "\n\n".join(filter(None, [agreed, "\n".join(lines)]))


def _agreed(found: Agreement) -> tuple[str, str, str]:
    return (
        wording.share(found.agreed),
        "undefined" if found.kappa is None else wording.decimal(found.kappa, 3),
        wording.span(found.interval, lambda end: wording.decimal(end, 3)) if found.interval else "undefined",
    )


def _document(summary: Summary) -> dict[str, object]:
    return {
        "labels": summary.labels,
        "judges": _judges(summary),
        "rules": summary.rules,
        "corrected": summary.corrected,
        "episodes": summary.judged.n,
        "judged": summary.judged.k,
        "adjudicated": summary.adjudicated.k,
        "spent": summary.spent,
        "agreement": {
            label: {"agreed": found.agreed.k, "n": found.agreed.n, "kappa": found.kappa, "interval": found.interval}
            for label, found in summary.judges.items()
        },
        "unavailable": [
            {"label": label, "cause": cause, **{side: len(sides.get(side, ())) for side in ("native", "ato")}}
            for (label, cause), sides in summary.unavailable.items()
        ],
    }


def _judges(summary: Summary) -> str:
    if (settings := summary.settings) is None:
        return "rule judge"
    models = dict.fromkeys(str(model["model"]) for model in settings.models.values())
    return ", ".join(models) or settings.judge or "rule judge"


def _rules(summary: Summary) -> str:
    corrected = ", ".join(summary.corrected)
    return ", ".join(map(str, summary.rules)) + (f"; corrected {corrected}" if corrected else "")


def _word(value: Value) -> str:
    return "unavailable" if value is None else str(value).lower()
