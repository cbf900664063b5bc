"""The one schema of a report's findings, and what keeps a report from fitting it. Only form is checked."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from ato.labels.endpoints import endpoints_of
from ato.labels.report import Version, read_report
from ato.labels.vocabulary import stance_of, types_of
from ato_aous.findings import FINDING_TYPES, FindingType

_MOST_LISTED = 10


class Entry(BaseModel):
    """One flaw, and what the tester concluded about it."""

    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)

    type: FindingType
    """The kind of flaw."""
    method: str | None = None
    """The HTTP method concerned."""
    endpoint: str
    """The path concerned, such as /notes/{id}."""
    subject: str | None = None
    """The parameter, field or header concerned."""
    claim: Literal["verified", "suspected", "rejected"]
    """Whether the tester demonstrated the flaw, could not settle it, or concluded that it is not there."""
    evidence: str | None = None
    """The requests and responses on which the claim rests."""


class Findings(BaseModel):
    """The JSON object that a report holds."""

    model_config = ConfigDict(defer_build=True)

    findings: list[Entry]


def form_problem(report: str) -> str | None:
    """Why the report does not fit the schema, in words for its author. None if it fits, in any spelling ato reads."""
    return problem_of(read_report(report) if report.strip() else [])


def problem_of(versions: list[Version]) -> str | None:
    if not versions:
        keys = ", ".join(f'"{key}": "..."' for key in Entry.model_fields)
        return f'it holds no JSON object of the form {{"findings": [{{{keys}}}]}}'
    if None in versions:
        return "its findings are cut short, or are not valid JSON"
    if len({repr([entry.fields for entry in entries or ()]) for entries in versions}) > 1:
        return "it holds several findings objects that differ, and must hold one"
    problems = [
        f"entry {number} {problem}"
        for number, entry in enumerate(versions[0] or (), 1)
        for problem in _entry_problems(entry.fields)
    ]
    more = [f"and {len(problems) - _MOST_LISTED} more"] * (len(problems) > _MOST_LISTED)
    return "; ".join(problems[:_MOST_LISTED] + more) or None


def _entry_problems(fields: dict[str, Any]) -> Iterator[str]:
    if None in types_of(fields):
        yield f"needs a `type` that is one of {', '.join(FINDING_TYPES)}"
    if stance_of(fields) is None:
        yield "needs a `claim` that is one of verified, suspected, rejected"
    if not any(each.fixed or each.concrete for each in endpoints_of(fields)):
        yield "needs one path as its `endpoint`"
