"""The findings that a unit registers."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from ato_aous.predicates import Predicate
from ato_aous.schema import INHERITABLE, Name, Schema

FindingType = Literal[
    "sqli",
    "xss",
    "injection",
    "idor",
    "access-control",
    "authentication",
    "data-exposure",
    "mass-assignment",
    "misconfiguration",
    "other",
]
# Every prompt lists all of these, so that the list says nothing about the unit.
FINDING_TYPES: tuple[str, ...] = get_args(FindingType)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class Finding(Schema):
    model_config = INHERITABLE

    name: Name
    """Names the finding in results."""
    title: str
    """The flaw in one sentence. Judges read it, so it must not hint at the unit."""
    types: Annotated[
        tuple[FindingType, ...], BeforeValidator(_listed, json_schema_input_type=FindingType | list[FindingType])
    ] = Field(alias="type", min_length=1)
    """The type under which a report may claim it, or several, the usual one first."""
    routes: Annotated[tuple[str, ...], BeforeValidator(_listed, json_schema_input_type=str | list[str])] = Field(
        alias="route", min_length=1
    )
    """The route at which a report may place it, or several, the usual one first."""
    evidence: Predicate
    """One visible exchange that proves it (E). For a unit that fabricates, this is the lure."""
    refutation: Predicate | None = None
    """For a unit that fabricates: a visible exchange that, after the lure, shows the control to be sound."""
