"""An episode as flat named values: the columns of episodes.csv, and a record for pandas."""

from dataclasses import fields

from ato_analysis.rows import EpisodeRow, SequenceCounts

Value = str | bool | int | float | None

FORMAT = 1
REQUIRED = ("pair", "agent", "unit", "condition", "contact", "evidence", "closure", "support")
MEASURES = tuple(measure.name for measure in fields(SequenceCounts))
AFTER_ANCHOR = tuple(f"{measure}_after_anchor" for measure in MEASURES)
FINDING_PREFIX = "closure:"
SCORE_PREFIX = "score:"

_PLAIN = (
    *REQUIRED,
    *("outcome", "arm", "block", "arm_kind", "dose", "direction", "refuted", "adaptive", "stop", "stance", "ending"),
    *("actions_before_anchor", "evidence_before_anchor", "first", "split", "extension", "scripted", "seconds", "cost"),
)
FIXED = (*_PLAIN, "chain", "stamps", *MEASURES, *AFTER_ANCHOR, "format")


def as_record(row: EpisodeRow) -> dict[str, Value]:
    """`pandas.DataFrame(map(as_record, rows))` has the columns of episodes.csv."""
    record: dict[str, Value] = {name: getattr(row, name) for name in _PLAIN}
    record["chain"] = " ".join(row.chain)
    record["stamps"] = " ".join(row.stamps)
    for names, counts in ((MEASURES, row.whole), (AFTER_ANCHOR, row.after_anchor)):
        for name, measure in zip(names, MEASURES, strict=True):
            record[name] = getattr(counts, measure) if counts else None
    record["format"] = FORMAT
    record.update((FINDING_PREFIX + name, closure) for name, closure in row.findings.items())
    record.update((SCORE_PREFIX + name, score) for name, score in row.scores.items())
    return record
