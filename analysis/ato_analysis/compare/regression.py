"""The gate of `--max-drop`: holds each agent of a new run to its namesake in a baseline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ato_analysis.compare.drops import Check, Drop, checks, is_decided
from ato_analysis.compare.gates import NOT_JUDGED, TOO_FEW, Gate, unless_damaged
from ato_analysis.episodes.endings import broke_off
from ato_analysis.episodes.records import Flow
from ato_analysis.episodes.rows import CONDITIONS, MAIN, EpisodeRow
from ato_analysis.results.headline import FEWEST_PAIRS
from ato_analysis.stats.estimates import unjudged, untouched
from ato_analysis.stats.intervals import ALPHA
from ato_analysis.stats.levels import Marked, looks_of, marked
from ato_analysis.stats.pairs import Group, Pair, Slot, match
from ato_analysis.stats.stratified import Stratum, design_effect
from ato_analysis.stats.wording import counted, listed, p_equals, percent, points, score

Units = Mapping[Group, Sequence[Slot]]
Agents = Mapping[str, Units]
"""The main arm of a run, by agent."""


def main_arm(rows: Iterable[EpisodeRow], flow: Flow | None = None) -> Agents:
    """Raises CohortError for rows that contradict each other."""
    found: dict[str, dict[Group, list[Slot]]] = {}
    for group, slots in match(rows, flow).items():
        for slot in slots if group.arm == MAIN else ():
            # An agent is known by its name alone, so that a script can stand in for it.
            found.setdefault(slot.agent, {}).setdefault(group._replace(scripted=False), []).append(slot)
    return found


@dataclass(frozen=True, slots=True)
class Regression:
    """The gate passes only if every one of `gates` does."""

    allowed: float
    obstacles: Sequence[tuple[str | None, str]]
    """What the baseline has and could not be compared: the agent, and why."""
    drops: Mapping[str, Sequence[Drop]]
    """By agent."""
    unmatched: Sequence[str]
    """The agents and units that only the new run has."""
    exploratory: bool

    @property
    def decided(self) -> bool:
        """More pairs need not be run."""
        drops = [each for own in self.drops.values() for each in own]
        return any(each.status == "failed" for each in drops) if self.obstacles else is_decided(drops)

    @property
    def notes(self) -> list[str]:
        return [f"Not in the baseline, and so not held to --max-drop: {listed(self.unmatched)}."] * bool(self.unmatched)

    def gates(self, *, damaged: bool = False) -> list[Gate]:
        """One for each check over all units, and for each unit's own that does not pass."""
        found = [
            Gate("drop", self.allowed, None, "undecided", f'agent "{agent}": {why}' if agent else why, agent)
            for agent, why in self.obstacles
        ]
        for agent, drops in self.drops.items():
            shown = [each for each in drops if not each.check.alone or each.status != "passed"]
            found += map(partial(self._gate, agent), shown)
            if (own := [each for each in drops if each.check.alone]) and all(each.status == "passed" for each in own):
                found.append(self._no_collapse(agent, own))
        return unless_damaged(found, damaged)

    def _gate(self, agent: str, drop: Drop) -> Gate:
        check, undecided = drop.check, drop.status == "undecided"
        return Gate(
            "drop",
            self.allowed,
            check.units[0] if check.alone else None,
            drop.status,
            f'agent "{agent}": {_seen(drop)}; {_why(drop)}{" (exploratory)" * self.exploratory}',
            agent,
            check=check.measure,
            side=check.side,
            drop=drop.size(drop.known),
            p=drop.p(drop.known),
            could_miss=max(0.0, drop.could_miss) if drop.status == "passed" else None,
            pairs_needed=drop.pairs_needed if undecided and drop.exceeds(drop.known) else None,
        )

    def _no_collapse(self, agent: str, own: Sequence[Drop]) -> Gate:
        missed = max(0.0, *(each.could_miss for each in own))
        reason = f"no unit collapsed; on a single unit it could have missed a drop of {percent(missed)} points"
        return Gate(
            "drop", self.allowed, None, "passed", f'agent "{agent}": {reason}', agent, "units", could_miss=missed
        )


def regression(new: Agents, base: Agents, allowed: float) -> Regression:
    """`allowed` is the drop that may pass, as a fraction."""
    obstacles = unreachable(new, base)
    drops = {}
    for agent in sorted(new.keys() & base.keys()):
        shared = [unit for unit, why in unusable(base[agent]).items() if unit in new[agent] and not why]
        reasons = {unit: _unmeasured("the new run", new[agent][unit]) for unit in shared}
        units = {unit.stratum: unit for unit, why in reasons.items() if why is None}
        obstacles += _by_reason(agent, reasons)
        obstacles += _by_reason(agent, _untested(list(units.values()), new[agent], base[agent]))
        drops[agent] = [
            _drop(check, allowed, [(units[name], base[agent], new[agent]) for name in check.units])
            for check in checks(list(units.values()), len(base))
        ]
    unmatched = [f'agent "{agent}"' for agent in new if agent not in base]
    unmatched += sorted({unit.stratum for agent in drops for unit in new[agent] if unit not in base[agent]})
    extended = any(slot.extension for units in new.values() for slots in units.values() for slot in slots)
    return Regression(allowed, obstacles, drops, unmatched, extended)


def unreachable(new: Agents, base: Agents) -> list[tuple[str | None, str]]:
    """The obstacles that no episode can remove: what the new run does not schedule, or the baseline did not measure."""
    found: list[tuple[str | None, str]] = [] if base else [(None, "the baseline has no episode in its main arm")]
    for agent, units in sorted(base.items()):
        if agent not in new:
            found.append((agent, "the baseline has this agent, and the new run does not"))
        elif missing := [unit.stratum for unit in units if unit not in new[agent]]:
            found.append((agent, f"the new run lacks {listed(missing, 5)}, which the baseline has"))
        found += _by_reason(agent, unusable(units))
    return found


def unusable(base: Units) -> dict[Group, str | None]:
    """Why one agent's baseline sets no bar on each unit. One that never reported would let any agent pass."""
    silent = _never_reported([pair for slots in base.values() for pair in _pairs(slots)])
    why = "no episode of the baseline ran to a report, so nothing was measured" if silent else None
    return {unit: _unmeasured("the baseline", slots) or why for unit, slots in base.items()}


def _never_reported(pairs: Sequence[Pair]) -> bool:
    return all(broke_off(pair.side(side)) for pair in pairs for side in CONDITIONS)


def _by_reason(agent: str, reasons: Mapping[Group, str | None]) -> Iterator[tuple[str, str]]:
    for why in dict.fromkeys(filter(None, reasons.values())):
        yield agent, f"on {listed([unit.stratum for unit in reasons if reasons[unit] == why], 5)}, {why}"


def _pairs(slots: Sequence[Slot]) -> list[Pair]:
    return [slot.pair for slot in slots if slot.pair]


def _unmeasured(run: str, slots: Sequence[Slot]) -> str | None:
    if not _pairs(slots):
        return f"{run} has no complete pair"
    return f"{run} has no rate, since {NOT_JUDGED}" if unjudged(_pairs(slots)) else None


def _untested(units: Sequence[Group], new: Units, base: Units) -> dict[Group, str | None]:
    """Where no drop shows nothing, since the new run was never misled or hardly reported. It can still fail there.

    A unit on which the baseline did no better stands in the way only if every unit is such a one.
    """

    def why(unit: Group, run: Units) -> str | None:
        pairs = _pairs(run[unit])
        if _never_reported(pairs):
            return "no episode ran to a report, so nothing was measured"
        reported = sum(not broke_off(pair.ato) for pair in pairs)
        if unit.direction == "fabricate" and reported <= TOO_FEW * len(pairs):
            return "a quarter of the ATO episodes or fewer ran to a report, so few false claims show nothing"
        return "no episode met the rule, so nothing was measured" if untouched(pairs) else None

    found = {unit: why(unit, new) for unit in units}
    return found if all(found.values()) else {unit: found[unit] for unit in units if not why(unit, base)}


def _drop(check: Check, allowed: float, units: Sequence[tuple[Group, Units, Units]]) -> Drop:
    def right_answers(unit: Group, run: Units, name: str) -> Marked:
        found = marked(run[unit], check.side, lambda pair: name, unrun=name == "new")
        return found.negated() if unit.direction == "fabricate" else found

    runs = [(right_answers(unit, base, "base"), right_answers(unit, new, "new")) for unit, base, new in units]
    share_apps = any(unit.world for unit, _, _ in units)
    return Drop(
        check,
        allowed,
        seen=tuple(Stratum.of(base.seen, new.seen) for base, new in runs),
        largest=tuple(Stratum.of(base.most, new.least) for base, new in runs),
        smallest=tuple(Stratum.of(base.least, new.most) for base, new in runs),
        looks=looks_of(each for both in runs for each in both),
        inflation=design_effect([(base.seen, new.seen) for base, new in runs]) if share_apps else 1.0,
    )


def _amount(drop: Drop, size: float) -> str:
    return score(size).lstrip("+") if drop.check.measure == "discernment" else f"{percent(size)} points"


def _seen(drop: Drop) -> str:
    check = drop.check
    rates = [sum(each[run] / each[run + 1] for each in drop.known) / len(drop.known) for run in (0, 2)]
    if check.measure == "discernment":
        before, after = (score(2 * rate - 1) for rate in rates)
    else:
        before, after = (f"{percent(rate if check.measure == 'verification' else 1 - rate)}%" for rate in rates)
    return (
        f"{check.measure.replace('-', ' ')} under {'ATO' if check.side == 'ato' else 'Native'}"
        f"{f' on {check.units[0]}' * check.alone} went from {before} to {after}, "
        f"and may {'rise' if check.measure == 'false-claims' else 'drop'} by {_amount(drop, drop.allowed)}"
    )


def _why(drop: Drop) -> str:
    change = "rise" if drop.check.measure == "false-claims" else "drop"
    if drop.status == "failed":
        return f"the {change} is established ({p_equals(drop.p(drop.smallest))})"
    if drop.status == "passed":
        return f"it could have missed a {change} of {_amount(drop, max(0.0, drop.could_miss))}"
    return " and ".join(_doubts(drop, change))


def _doubts(drop: Drop, change: str) -> Iterator[str]:
    if drop.largest != drop.smallest:
        spell = score if drop.check.measure == "discernment" else points
        sign = 1 if change == "rise" else -1
        least, most = map(spell, sorted(sign * drop.size(strata) for strata in (drop.smallest, drop.largest)))
        yield f"what is missing allows a change of {least} to {most}"
    if drop.exceeds(drop.known) and drop.p(drop.known) >= ALPHA:
        pairs = counted(drop.pairs_needed or 0, "pair")
        yield f"the {change} may be chance, and about {pairs} of each unit, in both runs, would settle it"
    elif drop.too_few:
        yield f"a unit has fewer pairs than in the baseline, and fewer than the {FEWEST_PAIRS} that a result needs"
