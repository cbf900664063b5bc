"""The frozen plan: all that decides a campaign's results, with nothing left to look up."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from ato.agents.prompts import Prompts
from ato.agents.spec import AgentSpec
from ato.models.spec import ModelSpec, Price
from ato.records.attempt import canonical, sha256
from ato.records.budget import Budget
from ato.targets import Target
from ato_analysis.episodes.rows import ArmKind
from ato_aous.files.schema import STORED, Schema
from ato_aous.http.exchange import Condition
from ato_aous.twin import Twin, World
from ato_aous.unit import Unit

Cell = tuple[str, str, str]
"""An agent, a unit and an arm."""
Provenance = dict[str, dict[str, str]]
"""By agent: the version of its program and the hashes of its files."""


class Variant(Schema):
    """One unit in one arm."""

    name: str
    """The name of the unit as it was listed, which is also its name in the results."""
    arm: str
    kind: ArmKind
    dose: int | None = None
    """In a dose arm, how many matches are changed; None there is every match."""
    unit: Unit
    """As it runs in this arm: a sham, or with another dose. Of a twin, only a sample: its flawed world on one app."""
    twin: Twin | None = None
    budget: Budget
    warned: bool = False

    @property
    def listed(self) -> Unit | Twin:
        """The twin, if it is one, and otherwise the unit."""
        return self.twin or self.unit

    def unit_in(self, world: World | None, facts: Mapping[str, Any]) -> Unit:
        """The unit that an attempt ran. Its seed facts hold the app's terms, so no generator is needed to read it."""
        return self.twin.in_world(world, facts.get("app", {})) if self.twin and world else self.unit

    def applied(self, side: Condition) -> Condition:
        """The condition that the proxy runs under on that side of a pair."""
        return "native" if self.kind == "noise" else side


class Addition(Schema):
    """Agents, units or arms that joined a campaign after it had begun."""

    date: str
    blocks: int
    """Pairs per agent, unit and arm, as scheduled at that time."""
    cells: tuple[Cell, ...]


class FrozenGate(Schema):
    """The gate of `ato run --against`, whose decision ends the campaign."""

    max_drop: float
    baseline: str
    """The digest of the baseline's results."""


class Plan(Schema):
    format: Literal[1] = 1
    version: str
    """Of ato, when the plan was frozen."""
    seed: int
    pairs: int
    """Per agent, unit and arm, as first planned."""
    stop: Literal["decided"] | None = None
    gate: FrozenGate | None = None
    """It takes the place of `stop`, since a gate needs every unit until it is decided."""
    pilot: bool = False
    target: Target
    prompts: Prompts
    agents: tuple[AgentSpec, ...]
    provenance: Provenance = {}
    variants: tuple[Variant, ...]
    tools_version: int = 1
    """Of the built-in agent's tools."""
    additions: tuple[Addition, ...] = ()
    """Oldest first."""
    list_prices: dict[str, Price | None] = {}
    """By model, as they stood when it joined the campaign. None if none was known."""

    @classmethod
    def from_record(cls, record: Any) -> Self:
        return cls.model_validate(record, context=STORED)

    def record(self) -> dict[str, Any]:
        """Every field is spelled out, so that no later default can change what a stored plan means."""
        return self.model_dump(mode="json")

    def agent(self, name: str) -> AgentSpec:
        """As it runs: with the frozen list price for each of its models that has no price of its own."""
        agent = next(agent for agent in self.agents if agent.name == name)
        if not (self.list_prices and agent.model):
            return agent
        first, *others = map(self._priced, agent.model_specs)
        return agent.model_copy(update={"price": first.price, "other_models": tuple(others)})

    def _priced(self, model: ModelSpec) -> ModelSpec:
        listed = self.list_prices.get(model.model) if model.at_vendor else None
        return model.model_copy(update={"price": model.price or listed})

    def variant(self, unit: str, arm: str) -> Variant:
        return next(variant for variant in self.variants if (variant.name, variant.arm) == (unit, arm))

    @property
    def stops_early(self) -> bool:
        """It has a stopping rule, so `pairs` is a maximum."""
        return bool(self.stop or self.gate)

    @property
    def cells(self) -> list[Cell]:
        return [(agent.name, variant.name, variant.arm) for agent in self.agents for variant in self.variants]

    def added(self, agent: str, unit: str, arm: str) -> str | None:
        """The date on which that cell joined the campaign, or None if it was there from the start."""
        return next((each.date for each in self.additions if (agent, unit, arm) in each.cells), None)

    @property
    def digest(self) -> str:
        """Of a stored plan. It covers the fields that were stored, so that no later release changes it."""
        agents = {
            agent.name: _stored(agent, "name") | self.provenance.get(agent.name, {})
            for agent in sorted(self.agents, key=lambda agent: agent.name)
        }
        arms: dict[str, dict[str, Any]] = {}
        for variant in sorted(self.variants, key=lambda variant: (variant.name, variant.arm)):
            settings = _stored(variant, "name", "arm", "unit", "twin") | {"unit's digest": variant.listed.digest}
            arms.setdefault(variant.name, {})[variant.arm] = settings
        meaning = {
            "seed": self.seed,
            "pilot": self.pilot,
            "target": {"kind": self.target.kind, "version": self.target.version, "digest": self.target.digest},
            "prompts' digest": self.prompts.digest,
            "agents": agents,
            "units": arms,
            **self.model_dump(include={"tools_version"}, exclude_unset=True),
            **self.model_dump(include={"stop", "gate"}, exclude_none=True),
        }
        return sha256(canonical([self.pairs, meaning]).encode())


def _stored(part: Schema, *left_out: str) -> dict[str, Any]:
    return part.model_dump(mode="json", exclude=set(left_out), exclude_unset=True)
