"""The base of every model that users write as YAML."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=80)]


class Schema(BaseModel):
    """Frozen, and refuses unknown keys. The docstring under a field is its description in the JSON Schema."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def _inheritable(schema: dict[str, Any]) -> None:
    schema["required"] = [key for key in schema["required"] if key == "name"]


# With `extends`, a file may leave out all but a name, and an editor cannot see what is inherited.
INHERITABLE = ConfigDict(json_schema_extra=_inheritable)


class Invalid(ValueError):
    """Raised by a validator. `place` leads from the validated value to the part at fault, for its line number."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = place


@contextmanager
def inside(*place: str | int) -> Iterator[None]:
    """Places any `Invalid` raised in the block under these keys."""
    try:
        yield
    except Invalid as error:
        error.place = (*place, *error.place)
        raise


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the nearest choice, or else all of them."""
    by_lower = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f'; did you mean "{by_lower[near[0]]}"?'
    return f"; use one of {', '.join(by_lower.values())}" if by_lower else ""
