"""What a campaign has done and spent so far, in counters that are cheap to keep."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ato.agents.cost import worst_pair_cost
from ato.plan.frozen import Plan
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
    """`spent`, and the cap of each unpriced attempt."""
    closed: set[str] = field(default_factory=set)
    """Pairs that earlier runs completed, or whose records are damaged. Neither kind is run again."""
    damaged: list[str] = field(default_factory=list)
    fingerprints: set[str] = field(default_factory=set)
    """Of the valid episodes, except on generated apps, which all differ."""
    causes: dict[tuple[str, Ending], Cause] = field(default_factory=dict)
    """Of the attempts that were void or refused, or in which the agent crashed; by agent and ending."""
    _caps: dict[tuple[str, str, str], float] = field(default_factory=dict)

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
        if attempt.usage.cost is not None:
            self.spent += attempt.usage.cost
            self.charged += attempt.usage.cost
        elif not self.plan.agent(pair.agent).is_scripted:
            self.unpriced += 1
            self.charged += self.cap(pair)

    def cap(self, pair: PlannedPair) -> float:
        """The most that one episode of this pair can cost; 0 where that is unknown, which `limits.money` refuses."""
        cell = pair.agent, pair.unit, pair.arm
        if cell not in self._caps:
            budget = self.plan.variant(pair.unit, pair.arm).budget
            self._caps[cell] = (worst_pair_cost(self.plan.agent(pair.agent), budget) or 0) / 2
        return self._caps[cell]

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
