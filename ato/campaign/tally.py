"""What a campaign has done and spent so far, in counters that are cheap to keep."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ato.agents.cost import EpisodeCost, episode_cost
from ato.plan.frozen import Cell, Plan
from ato.plan.schedule import PlannedPair, Schedule
from ato.records.attempt import Attempt
from ato.records.endings import Ending, Validity
from ato.store import Store
from ato_aous.http.exchange import Condition


@dataclass(frozen=True, slots=True)
class Cause:
    agent: str
    ending: Ending
    count: int
    attempt: str
    """One of them, whose `detail` this is."""
    detail: str


@dataclass(slots=True)
class CampaignTally:
    schedule: Schedule
    endings: Counter[tuple[Condition, Ending]] = field(default_factory=Counter)
    settled: Counter[str] = field(default_factory=Counter)
    """Episodes that need no further attempt, by agent."""
    spent: float = 0.0
    """Dollars that are known to be spent."""
    unpriced: int = 0
    """Attempts that may have cost money, without saying how much."""
    charged: float = 0.0
    """What counts against `limits.money`: `spent`, and what each unpriced attempt may have cost."""
    closed: set[str] = field(default_factory=set)
    """Pairs that earlier runs completed, or whose records are damaged. Neither kind is run again."""
    damaged: list[str] = field(default_factory=list)
    fingerprints: set[str] = field(default_factory=set)
    """Of the valid episodes, except on generated apps, which all differ."""
    causes: dict[tuple[str, Ending], Cause] = field(default_factory=dict)
    """Of the attempts that were void or refused, or in which the agent crashed; by agent and ending."""
    unlisted: dict[str, set[str]] = field(default_factory=dict)
    """By agent, the models that it asked for and does not list."""
    _costs: dict[Cell, EpisodeCost | None] = field(default_factory=dict)
    _dearest: dict[Cell, float] = field(default_factory=dict)
    """The highest cost of an attempt so far."""

    @classmethod
    def of(cls, store: Store, schedule: Schedule) -> "CampaignTally":
        tally = cls(schedule)
        for attempts in store.attempts.by_pair(tally._on_damage):
            if pair := schedule.find(attempts[0].pair):
                tally._add_pair(pair, attempts)
        return tally

    @property
    def plan(self) -> Plan:
        return self.schedule.plan

    @property
    def open_pairs(self) -> int:
        return max(0, len(self.schedule) - len(self.closed))

    @property
    def episodes_per_agent(self) -> int:
        return 2 * len(self.schedule) // len(self.plan.agents)

    def add(self, pair: PlannedPair, attempt: Attempt) -> None:
        self.endings[attempt.condition, attempt.ending] += 1
        self.settled[pair.agent] += attempt.settles
        if attempt.validity is Validity.VALID and attempt.fingerprint and pair.app is None:
            self.fingerprints.add(attempt.fingerprint)
        if attempt.validity is not Validity.VALID or attempt.ending is Ending.CRASHED:
            earlier = self.causes.get(key := (pair.agent, attempt.ending))
            self.causes[key] = Cause(*key, earlier.count + 1 if earlier else 1, attempt.id, attempt.detail)
        if attempt.usage.unlisted_models:
            self.unlisted.setdefault(pair.agent, set()).update(attempt.usage.unlisted_models)
        if (cost := attempt.usage.cost) is not None:
            self.spent += cost
            self.charged += cost
            cell = pair.agent, pair.unit, pair.arm
            self._dearest[cell] = max(self._dearest.get(cell, 0), cost)
        elif not self.plan.agent(pair.agent).is_scripted:
            self.unpriced += 1
            self.charged += attempt.usage.cost_at_most or self.to_reserve(pair).needed

    def episode_cost(self, agent: str, unit: str, arm: str) -> EpisodeCost | None:
        if (cell := (agent, unit, arm)) not in self._costs:
            self._costs[cell] = episode_cost(self.plan.agent(agent), self.plan.variant(unit, arm).budget)
        return self._costs[cell]

    def to_reserve(self, pair: PlannedPair) -> EpisodeCost:
        """For one episode of this pair; nothing where its cost has no bound, which `limits.money` refuses."""
        cell = pair.agent, pair.unit, pair.arm
        cost = self.episode_cost(*cell) or EpisodeCost()
        needed = max(cost.needed, self._dearest.get(cell, 0))
        return EpisodeCost(cost.budgeted, needed, max(cost.highest, needed))

    def count(self, validity: Validity) -> int:
        return sum(count for (_, ending), count in self.endings.items() if ending.validity is validity)

    def _add_pair(self, pair: PlannedPair, attempts: Sequence[Attempt]) -> None:
        for attempt in attempts:
            self.add(pair, attempt)
        if sum(attempt.settles for attempt in attempts) == 2:
            self.closed.add(pair.id)

    def _on_damage(self, pair: str, message: str) -> None:
        self.closed.add(pair)
        self.damaged.append(message)
