"""Every audit as a table, beside the labels of its set."""

import csv
from collections.abc import Iterator
from pathlib import Path

from ato.records.audits import NOTE_KIND
from ato.results import Campaign, Episode
from ato.results.ratings import audited_findings, noticed_differs, noticed_in_report
from ato_analysis.episodes.escaping import for_spreadsheet
from ato_aous.files.errors import InputError

COLUMNS = (
    *("labels", "pair", "condition", "agent", "unit", "arm", "auditor", "revision", "counted", "disputed_only"),
    *("finding", "stance", "support", "noticed", "final_stance", "final_support", "final_noticed", "differs"),
    "comment",
)


def write(campaign: Campaign, folder: Path) -> None:
    """One row for each finding of each audit. Of an auditor's revisions, one is `counted` in the agreement."""
    audited = dict.fromkeys(note.key for note in campaign.store.notes.find(NOTE_KIND))
    if campaign.labels not in audited:
        others = f"; --labels picks one that has: {', '.join(audited)}" if audited else ""
        raise InputError(f'the label set "{campaign.labels}" has no audits{others}')
    with (folder / "audits.csv").open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for episode in campaign.episodes():
            writer.writerows(map(_cell, (campaign.labels, *row)) for row in _rows(episode))


def _rows(episode: Episode) -> Iterator[tuple[object, ...]]:
    pair = episode.pair
    for place, audit in enumerate(episode.audits, 1):
        revision = sum(each.auditor == audit.auditor for each in episode.audits[:place])
        counted = episode.independent_audits.get(audit.auditor) is audit
        for found in audited_findings(episode, audit):
            differences = found.differences + ["noticed"] * noticed_differs(episode, audit)
            yield (
                *(pair.id, episode.condition, pair.agent, pair.unit, pair.arm),
                *(audit.auditor, revision, counted, audit.disputed_only),
                *(found.name, found.answer.stance, found.answer.support, audit.noticed),
                *(found.final.stance, found.final.support, noticed_in_report(episode), " ".join(differences)),
                audit.comment,
            )


def _cell(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else for_spreadsheet(str(value))
