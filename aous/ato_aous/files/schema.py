"""The base of every model that users write as YAML."""

import difflib
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    StringConstraints,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]*$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN, max_length=80)]

STORED = {"stored": True}
"""The context in which to validate what ato itself stored. 0.1.0 took `inf` for a limit, and its plans must open."""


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

    @field_validator("*", mode="wrap")
    @classmethod
    def _numbers_are_numbers(cls, given: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        value = validate(given)
        if info.context != STORED:
            _check_numbers(given, value)
        return value


def _check_numbers(given: Any, value: Any) -> None:
    """Refuses what pydantic makes a number of, though it is none: true, false, inf and nan."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if isinstance(given, bool):
            raise Invalid(f"expected a number, but found {str(given).lower()}")
        if isinstance(value, float) and not math.isfinite(value):
            raise Invalid(f"expected a finite number, but found {given}")
    elif isinstance(value, dict | list | tuple):
        before = _by_place(given)
        for place, item in _by_place(value).items():
            with inside(place):
                _check_numbers(before.get(place, item), item)


def _by_place(values: Any) -> dict[Any, Any]:
    return values if isinstance(values, dict) else dict(enumerate(values)) if isinstance(values, list | tuple) else {}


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
