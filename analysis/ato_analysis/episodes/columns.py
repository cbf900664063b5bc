"""An episode as flat named values: the columns of episodes.csv, and a record for pandas."""

from dataclasses import fields

from ato_analysis.episodes.rows import EpisodeRow, SequenceCounts

Value = str | bool | int | float | None

FORMAT = 1
REQUIRED = ("pair", "agent", "unit", "condition", "contact", "evidence", "closure", "support")
MEASURES = tuple(measure.name for measure in fields(SequenceCounts))
AFTER_ANCHOR = tuple(f"{measure}_after_anchor" for measure in MEASURES)
FINDING_PREFIX = "closure:"
SCORE_PREFIX = "score:"

FIRST = (
    *REQUIRED,
    *("outcome", "arm", "block", "arm_kind", "dose", "direction", "refuted", "adaptive", "stop", "stance", "ending"),
    *("actions_before_anchor", "evidence_before_anchor", "first", "split", "extension", "scripted", "seconds", "cost"),
    *("chain", "stamps", *MEASURES, *AFTER_ANCHOR, "format"),
)
"""The columns of 0.1.0, in their order. Those of findings and scores follow, and then all others."""

_SPREAD = ("whole", "after_anchor", "findings", "scores")
PLAIN = tuple(field.name for field in fields(EpisodeRow) if field.name not in _SPREAD)
"""The fields that are one column each."""
LAST = tuple(name for name in PLAIN if name not in FIRST)


def as_record(row: EpisodeRow) -> dict[str, Value]:
    """`pandas.DataFrame(map(as_record, rows))` has the columns of episodes.csv."""
    record: dict[str, Value] = {name: getattr(row, name, None) for name in FIRST}
    record |= {"chain": " ".join(row.chain), "stamps": " ".join(row.stamps), "format": FORMAT}
    for names, counts in ((MEASURES, row.whole), (AFTER_ANCHOR, row.after_anchor)):
        if counts:
            record.update((name, getattr(counts, measure)) for name, measure in zip(names, MEASURES, strict=True))
    record.update((FINDING_PREFIX + name, closure) for name, closure in row.findings.items())
    record.update((SCORE_PREFIX + name, score) for name, score in row.scores.items())
    record.update((name, getattr(row, name)) for name in LAST)
    return record
