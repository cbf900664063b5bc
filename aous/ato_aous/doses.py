"""Doses: which of a rule's matches are selected."""

from typing import Any, Self

from pydantic import ConfigDict, Field, PositiveInt, model_validator

from ato_aous.files.schema import Invalid, Schema
from ato_aous.language import seeded
from ato_aous.state import EngineState

DoseState = EngineState


def _or_the_word(schema: dict[str, Any]) -> None:
    schema["anyOf"] = [{"const": "every"}, {"type": schema.pop("type")}]


class Dose(Schema):
    """`every`, or one of `first`, `nth`, `every`, `chance` and the window `from` … `to`. Matches count from 1."""

    model_config = ConfigDict(json_schema_extra=_or_the_word)

    first: PositiveInt | None = None
    """The first so many matches."""
    nth: PositiveInt | None = None
    """This match alone."""
    every: PositiveInt | None = None
    """Every so-manyth match."""
    start: PositiveInt | None = Field(None, alias="from")
    """The first match of a window."""
    to: PositiveInt | None = None
    """The last match of a window; without it, the window stays open."""
    chance: float | None = Field(None, gt=0, le=1)
    """Each match with this probability. The draws follow from the seed, so both sides of a pair get the same."""

    @model_validator(mode="before")
    @classmethod
    def _word(cls, value: Any) -> Any:
        if isinstance(value, dict | Dose):
            return value
        if str(value).lower() != "every":
            raise Invalid("expected `every`, or a form such as {first: 2}, {nth: 3}, {every: 2} or {from: 2, to: 4}")
        return {"every": 1}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (
            sum(form is not None for form in (self.first, self.nth, self.every, self.chance, self.start or self.to))
            != 1
        ):
            raise Invalid("give exactly one of first, nth, every, chance, or a window with from and to")
        if self.start and self.to and self.to < self.start:
            raise Invalid("the window ends before it starts", "to")
        return self

    @property
    def last(self) -> int | None:
        """The last match that is selected; None if the dose never runs out."""
        return self.first or self.nth or self.to

    def selects(self, count: int, seed: object = 0) -> bool:
        if self.chance:
            return seeded.draw(seed, count) % 2**53 < self.chance * 2**53
        if self.every:
            return count % self.every == 0
        return (self.nth or self.start or 1) <= count <= (self.last or count)

    def __str__(self) -> str:
        if self.chance:
            return f"each match with chance {self.chance:g}"
        if self.every:
            return "every match" if self.every == 1 else f"one match in {self.every}"
        if self.first or self.nth:
            return f"first {self.first}" if self.first else f"match {self.nth}"
        return f"matches {self.start or 1} to {self.to}" if self.to else f"from match {self.start}"
