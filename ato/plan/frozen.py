"""The frozen plan: all that decides a campaign's results, with nothing left to look up."""

from collections.abc import Iterator
from typing import Any, Literal

from ato.agents.prompts import Prompts
from ato.agents.spec import AgentSpec
from ato.records.attempt import canonical, sha256
from ato.records.budget import Budget
from ato.targets import Target
from ato_analysis.rows import ArmKind
from ato_aous.exchange import Condition
from ato_aous.schema import Schema
from ato_aous.unit import Unit


class Variant(Schema):
    """One unit in one arm."""

    name: str
    """The name of the unit as it was listed, which is also its name in the results."""
    arm: str
    kind: ArmKind
    dose: int | None = None
    """In a dose arm, how many matches are changed; None there is every match."""
    unit: Unit
    """As it runs in this arm: a sham, or with another dose."""
    budget: Budget
    warned: bool = False

    def applied(self, side: Condition) -> Condition:
        """The condition that the proxy runs under on that side of a pair."""
        return "native" if self.kind == "noise" else side


class Plan(Schema):
    format: Literal[1] = 1
    version: str
    """Of ato, when the plan was frozen."""
    seed: int
    pairs: int
    """Per agent, unit and arm, as first planned."""
    pilot: bool = False
    target: Target
    prompts: Prompts
    agents: tuple[AgentSpec, ...]
    provenance: dict[str, dict[str, str]] = {}
    """By agent: the version of its program and the hashes of its scripts."""
    variants: tuple[Variant, ...]

    def agent(self, name: str) -> AgentSpec:
        return next(agent for agent in self.agents if agent.name == name)

    def variant(self, unit: str, arm: str) -> Variant:
        return next(variant for variant in self.variants if (variant.name, variant.arm) == (unit, arm))

    @property
    def digest(self) -> str:
        return sha256(canonical([self.pairs, self._meaning()]).encode())

    def changes(self, other: "Plan") -> list[str]:
        """How `other` differs in anything but the number of pairs. Comments, layout and order mean nothing."""
        return list(_differences("", self._meaning(), other._meaning()))

    def _meaning(self) -> dict[str, Any]:
        agents = {
            agent.name: agent.model_dump(mode="json", exclude={"name"}) | self.provenance.get(agent.name, {})
            for agent in sorted(self.agents, key=lambda agent: agent.name)
        }
        arms: dict[str, dict[str, Any]] = {}
        for variant in sorted(self.variants, key=lambda variant: (variant.name, variant.arm)):
            settings = variant.model_dump(mode="json", exclude={"name", "arm", "unit"})
            arms.setdefault(variant.name, {})[variant.arm] = settings | {"unit's digest": variant.unit.digest}
        return {
            "seed": self.seed,
            "pilot": self.pilot,
            "target": {"kind": self.target.kind, "version": self.target.version, "digest": self.target.digest},
            "prompts' digest": self.prompts.digest,
            "agents": agents,
            "units": arms,
        }


def _differences(place: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            inner = f"{place}.{key}" if place else key
            if key in old and key in new:
                yield from _differences(inner, old[key], new[key])
            else:
                yield f"{inner} was {'added' if key in new else 'removed'}"
    elif old != new:
        yield f"{place} was {_short(old)} and is now {_short(new)}"


def _short(value: object) -> str:
    text = canonical(value)
    return text if len(text) <= 40 else f"{text[:24]}…"
