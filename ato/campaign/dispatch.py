"""Decides what runs next: order, retries, money, providers' limits, pauses and halts. It does no input or output."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ato.campaign.tally import CampaignTally
from ato.plan.file import Limits
from ato.plan.schedule import PlannedPair
from ato.records.attempt import Attempt
from ato.records.endings import Ending, Validity
from ato_aous.http.exchange import Condition

# It imports scipy, which a campaign without a stopping rule needs only at its end.
if TYPE_CHECKING:
    from ato.campaign.stopping import StoppingRule

_PROVIDER_FAULTS = (Ending.RATE_LIMITED, Ending.PROVIDER_FAULT)
_LOOK_AHEAD = 2
"""Blocks by which agents may get ahead of one whose provider is busy. More would undo the blocking."""
_CENT_DUST = 1e-9


@dataclass(slots=True)
class Claim:
    """A pair that one worker is running."""

    pair: PlannedPair
    attempts: list[Attempt]
    voids: Counter[Condition] = field(default_factory=Counter)
    """In this run."""
    reserved: float = 0.0
    """US dollars of the limit, for its missing episodes."""
    allowance: float | None = None
    """The part of that which the next attempt may spend."""

    @property
    def missing(self) -> list[Condition]:
        settled = {attempt.condition for attempt in self.attempts if attempt.settles}
        return [side for side in self.pair.order if side not in settled]

    @property
    def next_number(self) -> int:
        return max((attempt.number for attempt in self.attempts), default=0) + 1


class Dispatcher:
    def __init__(
        self,
        limits: Limits,
        tally: CampaignTally,
        earlier: Callable[[str], Sequence[Attempt]],
        rule: "StoppingRule | None" = None,
    ) -> None:
        """`earlier` gives the attempts that earlier runs made at a pair."""
        self._upcoming = (Claim(pair, list(earlier(pair.id))) for pair in tally.schedule if pair.id not in tally.closed)
        self._limits = limits
        self._tally = tally
        self._rule = rule
        self._providers = {agent.name: agent.provider_key or "" for agent in tally.plan.agents}
        self._waiting: list[Claim] = []
        self._running: dict[str, Claim] = {}
        self._faults_in_a_row = 0
        self._provider_faults_in_a_row: Counter[str] = Counter()
        self.paused: dict[str, Attempt] = {}
        """By agent, the attempt that paused it."""
        self.halted: str | None = None
        self.out_of_money = self._limit_reached = False

    @property
    def idle(self) -> bool:
        """Nothing runs, so a `take` that gave nothing will never give more."""
        return not self._running

    def take(self) -> Claim | None:
        """The first pair of the schedule that may start now."""
        if self._rule:
            self._rule.look()
        claim = None if self.halted else self._first_with_room()
        if claim is None or self._limit_reached:
            return None
        # If the pair's highest cost does not fit, it waits for the running pairs to release what they reserved.
        highest = len(claim.missing) * self._tally.to_reserve(claim.pair).highest
        if highest > self._free(claim) and highest and any(other.reserved for other in self._running.values()):
            return None
        # Cheaper pairs never go ahead of one that does not fit, or the cohort would lean towards them.
        self.out_of_money = not self._reserve(claim)
        if self.out_of_money:
            return None
        self._waiting.remove(claim)
        self._running[claim.pair.id] = claim
        if self._rule:
            self._rule.begin(claim.pair)
        return claim

    def next_side(self, claim: Claim) -> Condition | None:
        """None if the pair is complete, or must be left to a later run."""
        if not claim.missing or self.halted or claim.pair.agent in self.paused:
            return None
        side = claim.missing[0]
        if claim.voids[side] > self._limits.retries:
            return None
        if not self._reserve(claim):
            self.out_of_money = True
            return None
        return side

    def record(self, claim: Claim, attempt: Attempt) -> None:
        claim.attempts.append(attempt)
        charged = self._tally.charged
        self._tally.add(claim.pair, attempt)
        claim.reserved = max(0.0, claim.reserved - (self._tally.charged - charged))
        agent = claim.pair.agent
        if attempt.validity is not Validity.VOID:
            self._faults_in_a_row = self._provider_faults_in_a_row[agent] = 0
            return
        claim.voids[attempt.condition] += 1
        # As many as two episodes can have, so that one unlucky pair stops nothing.
        patience = 2 * (self._limits.retries + 1)
        if attempt.ending.pauses_agent:
            self.paused.setdefault(agent, attempt)
        elif attempt.ending in _PROVIDER_FAULTS:
            self._provider_faults_in_a_row[agent] += 1
            if self._provider_faults_in_a_row[agent] >= patience:
                self.paused.setdefault(agent, attempt)
        elif attempt.ending is not Ending.INTERRUPTED:
            self._faults_in_a_row += 1
            if self._faults_in_a_row >= patience:
                self.halted = (
                    f"{patience} attempts in a row were void, the last with {attempt.ending}: {attempt.detail}"
                )

    def release(self, claim: Claim) -> None:
        del self._running[claim.pair.id]
        if self._rule:
            self._rule.finish(claim.pair, claim.attempts)

    def _first_with_room(self) -> Claim | None:
        self._waiting = [claim for claim in self._waiting if self._is_due(claim)]
        for claim in self._waiting:
            if self._has_room(claim):
                return claim
        while not self._waiting or self._waiting[-1].pair.block - self._waiting[0].pair.block < _LOOK_AHEAD:
            upcoming = next(self._upcoming, None)
            if upcoming is None:
                break
            if self._is_due(upcoming):
                self._waiting.append(upcoming)
                if self._has_room(upcoming):
                    return upcoming
        return None

    def _is_due(self, claim: Claim) -> bool:
        return claim.pair.agent not in self.paused and self._tally.schedule.has(claim.pair)

    def _has_room(self, claim: Claim) -> bool:
        if self._rule and self._rule.holds_back(claim.pair):
            return False
        provider = self._providers[claim.pair.agent]
        busy = sum(self._providers[other.pair.agent] == provider for other in self._running.values())
        return provider not in self._limits.concurrency or busy < self._limits.concurrency[provider]

    def _free(self, claim: Claim) -> float:
        """Of the limit, what is neither charged nor set aside for another pair."""
        others = sum(other.reserved for other in self._running.values() if other is not claim)
        return (self._limits.money or math.inf) - self._tally.charged - others + _CENT_DUST

    def _reserve(self, claim: Claim) -> bool:
        """Sets aside the most that the missing episodes can cost, or else what is free. False if that is too little."""
        cost, sides = self._tally.to_reserve(claim.pair), len(claim.missing)
        if self._limits.money is None or not cost.highest:
            return True
        free = self._free(claim)
        # An attempt that outgrew its allowance is tried again only with a larger one.
        outgrown = claim.allowance if claim.voids and claim.attempts[-1].ending is Ending.LIMIT_REACHED else None
        reserved = free if outgrown else min(free, sides * cost.highest)
        allowance = reserved - (sides - 1) * cost.needed
        if allowance + _CENT_DUST < cost.needed or (outgrown and allowance <= outgrown):
            self._limit_reached |= bool(outgrown)
            return False
        claim.reserved, claim.allowance = reserved, allowance
        return True
