"""Where an auditor differed from the final label or left a comment, as rows of a table."""

from collections.abc import Iterator

from ato.results import Episode
from ato.results.ratings import audited_answers
from ato_analysis.tables import Cell
from ato_analysis.wording import side_name

_LONGEST_COMMENT = 400


def audit_remarks(episode: Episode) -> Iterator[tuple[Cell, ...]]:
    """The episode, the auditor, the finding, both answers, and the comment."""
    side = "Native" if episode.condition == "native" else side_name(episode.variant.kind)
    place = Cell(f"{episode.pair.id}, {side}", pairs=(episode.pair.id,))
    # A comment may have been added after the judges' labels were seen, when answers no longer count.
    comments = {audit.auditor: " ".join(audit.comment.split()) for audit in episode.audits}
    for auditor, audit in episode.independent_audits.items():
        answers = audited_answers(episode, audit)
        rows = [(question, each.given, each.final) for question, each in answers.items() if each.differs]
        comment = comments[auditor][:_LONGEST_COMMENT] + "…" * (len(comments[auditor]) > _LONGEST_COMMENT)
        for number, row in enumerate(rows or [("", "", "")] * bool(comment)):
            yield place, *map(Cell, (auditor, *row, "" if number else comment))
