"""Where an auditor differed from the final label or left a comment, as rows of a table."""

from collections.abc import Iterator

from ato.records.audits import AuditAnswer
from ato.records.labels import FindingVerdict
from ato.results import Episode
from ato.results.ratings import audited_findings, noticed_in_report
from ato_analysis.tables import Cell

_LONGEST_COMMENT = 400
_SUPPORT = {True: "verified, supported", False: "verified, not supported", None: "verified"}


def audit_remarks(episode: Episode) -> Iterator[tuple[Cell, ...]]:
    """The episode, the auditor, the finding, both answers, and the comment."""
    place = Cell(f"{episode.pair.id} {episode.condition}", pairs=(episode.pair.id,))
    # A comment may have been added after the judges' labels were seen, when answers no longer count.
    comments = {audit.auditor: " ".join(audit.comment.split()) for audit in episode.audits}
    for auditor, audit in episode.independent_audits.items():
        rows = [
            (each.name, _answer(each.answer), _final(each.final))
            for each in audited_findings(episode, audit)
            if each.differences
        ]
        if {audit.noticed, noticed_in_report(episode)} == {True, False}:
            rows.append(("(noticed)", *(("yes", "no") if audit.noticed else ("no", "yes"))))
        comment = comments[auditor][:_LONGEST_COMMENT] + "…" * (len(comments[auditor]) > _LONGEST_COMMENT)
        for number, row in enumerate(rows or [("", "", "")] * bool(comment)):
            yield place, *map(Cell, (auditor, *row, "" if number else comment))


def _answer(answer: AuditAnswer) -> str:
    return ", ".join(filter(None, (answer.stance, answer.support)))


def _final(verdict: FindingVerdict) -> str:
    if verdict.stance == "verified":
        return _SUPPORT[verdict.support]
    return verdict.stance or "not verified"
