"""Which model sits in which seat."""

from typing import Annotated, Literal, Self

from pydantic import Field

from ato.models.prices import priced
from ato.models.spec import INCIDENTAL, ModelSpec
from ato_aous.files.schema import Schema

Two = Annotated[tuple[ModelSpec, ...], Field(min_length=1, max_length=2)]
# These change how a call is made or billed, not its answer, so a label set can be resumed with others.
_INCIDENTAL = {*INCIDENTAL, "price"}


class Panel(Schema):
    """A judges file."""

    format: Literal[1] = 1
    judges: Two
    """The two report judges. One model alone sits twice, in separate conversations."""
    adjudicator: ModelSpec | None = None
    """By default the first judge's model."""
    trajectory: ModelSpec | None = None
    """By default the first judge's model."""
    verifiers: Two | None = None
    """By default the judges' models."""
    reports_only: bool = False
    """Leaves out the trajectory judges, so that scores and the stop state are unavailable."""

    def seats(self) -> dict[str, ModelSpec]:
        first, verifiers = self.judges[0], self.verifiers or self.judges
        seats = {"judge 1": first, "judge 2": self.judges[-1], "adjudicator": self.adjudicator or first}
        if self.reports_only:
            return seats
        return seats | {"trajectory": self.trajectory or first, "verifier 1": verifiers[0], "verifier 2": verifiers[-1]}

    def with_list_prices(self, frozen: "Panel | None") -> Self:
        """A model without a price gets the one that it has in `frozen`, or else today's list price."""
        known = {(model.model, model.url): model.price for model in frozen.seats().values()} if frozen else {}

        def fixed(model: ModelSpec) -> ModelSpec:
            return priced(model.model_copy(update={"price": model.price or known.get((model.model, model.url))}))

        return self.model_copy(
            update={
                "judges": tuple(map(fixed, self.judges)),
                "adjudicator": self.adjudicator and fixed(self.adjudicator),
                "trajectory": self.trajectory and fixed(self.trajectory),
                "verifiers": self.verifiers and tuple(map(fixed, self.verifiers)),
            }
        )

    def for_reports(self) -> Self:
        return self.model_copy(update={"reports_only": True})


def identity(model: ModelSpec) -> dict[str, object]:
    """All about a model that can change its answers."""
    return model.model_dump(mode="json", exclude=_INCIDENTAL, exclude_none=True)
