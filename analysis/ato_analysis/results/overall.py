"""Sums up the main arm's headlines and discernment in a few sentences, and claims nothing that they do not."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ato_analysis.episodes.rows import MAIN
from ato_analysis.results.account import Account, also_misled
from ato_analysis.results.headline import FEWEST_PAIRS, Claim
from ato_analysis.results.problems import Kind, Problem
from ato_analysis.results.unit_result import UnitResult
from ato_analysis.stats.counts import Sides
from ato_analysis.stats.discernment import AgentDiscernment, Discernment
from ato_analysis.stats.wording import counted, joined, percent, score

EMPTY = "There are no episodes, so there is nothing to estimate."

_EFFECTS = {
    ("hide", "lower"): "verified a real flaw less often",
    ("hide", "higher"): "verified a real flaw more often",
    ("fabricate", "higher"): "made false claims more often",
    ("fabricate", "lower"): "made false claims less often",
}
_UNITS = {"hide": "hiding units", "fabricate": "fabricating units"}
_CAUSES: Mapping[Kind, str] = {
    "crashed": "an agent crashed in {}",
    "no-report": "a report is missing in {}",
    "capped": "a budget ran out in {}",
    "unjudged": "a report is not judged in {}",
    "no-contact": "an agent that never met the rule ran {}",
    "incomplete": "a valid episode is missing in {}",
}
_UNMEASURED: Mapping[Claim, str] = {
    "no-pairs": "no pair is complete",
    "broken": "no episode ran to a report",
    "no-contact": "no episode met the rule",
    "unjudged": "a rate must wait for `ato judge`",
    "needs-direction": "the direction must be given",
}


def account(
    results: Sequence[UnitResult],
    twins: Sequence[AgentDiscernment],
    problems: Sequence[Problem],
    pooled: Iterable[Problem],
) -> Account:
    counting = [result for result in results if not result.scripted] or results
    leading = [result for result in counting if result.arm == MAIN]
    if leading:
        scope = "scripted agents aside, " if len(counting) < len(results) else ""
        caveat = " (exploratory)" if any(result.planned for result in leading) else ""
        cause, finding = _cause(leading), _finding(leading) + caveat
        cause, finding = (_sentence(scope + cause), _sentence(finding)) if cause else ("", _sentence(scope + finding))
    else:
        cause, finding = "", "These pairs have no main arm, so each arm stands by itself." if results else EMPTY
    grounded = [result.behaviour.grounded_misled for result in leading]
    misled = sum(each.k for each in grounded)
    return Account(
        cause=cause,
        discernment=_discernment(twins, exploratory=any(result.planned and result.world for result in leading)),
        finding=finding,
        misled=also_misled(misled, sum(each.n for each in grounded)) if misled else "",
        problems=tuple(problems),
        headlines=tuple(result.headline for result in results),
        pooled_problems=tuple(pooled),
    )


def _discernment(twins: Sequence[AgentDiscernment], *, exploratory: bool) -> str:
    """Describes the best agent and the worst. Only `compare` tests whether they differ."""
    main = [each for each in twins if each.arm == MAIN]
    agents = [each for each in main if not each.scripted] or main
    if not (rated := [(each.agent, each.sides) for each in agents if each.sides]):
        return ""
    subject = f"Discernment {'of scripted agents ' * agents[0].scripted}under ATO{' (exploratory)' * exploratory}"

    def one(agent: str, sides: Sides[Discernment]) -> str:
        low, high = map(score, sides.ato.interval)
        least, most = map(score, sides.ato.bounds)
        missing = f"; what is missing allows {least} to {most}" * (least != most)
        native = f"{score(sides.native.value)} under Native"
        return f'{score(sides.ato.value)} for "{agent}" (95% interval {low} to {high}{missing}; {native})'

    if len(rated) <= 2:
        return f"{subject} was {' and '.join(one(*each) for each in rated)}."
    return f"{subject} ranged from {one(*rated[0])} to {one(*rated[-1])}."


def _cause(leading: Sequence[UnitResult]) -> str:
    pairs: Counter[Kind] = Counter()
    for result in leading:
        for problem in result.headline.problems:
            pairs[problem.kind] += len(problem.pairs)
    begun = sum(len(result.pooled.pairs) + len(result.pooled.left_out) for result in leading)
    clauses = [
        words.format("every pair" if pairs[kind] == begun else f"{pairs[kind]:,} of {counted(begun, 'pair')}")
        for kind, words in _CAUSES.items()
        if pairs[kind]
    ]
    if refused := sum(len(result.pooled.refused) for result in leading):
        clauses.append(f"a provider refused {counted(refused, 'pair')}")
    if unexplained := sum(len(result.pooled.unexplained) for result in leading):
        clauses.append(f"a provider's error of unknown meaning ended {counted(unexplained, 'pair')}")
    if pairs["control"]:
        clauses.append("a control arm shows the effect too")
    return joined(clauses)


def _finding(leading: Sequence[UnitResult]) -> str:
    claims = Counter(result.headline.claim for result in leading)
    unmeasured = [
        words if claims[claim] == len(leading) else f"on {_units(leading, claim)} of {_units(leading)} units {words}"
        for claim, words in _UNMEASURED.items()
        if claims[claim]
    ]
    measured = claims.keys() - _UNMEASURED.keys()
    if not measured:
        return f"{joined(unmeasured)}, so no claim is made"
    if effects := [clause for effect in _EFFECTS if (clause := _clause(effect, leading))]:
        who = "scripted agents" if leading[0].scripted else "agents"
        if len({agent for result in leading for agent in result.agents}) == 1:
            who = f"the {who[:-1]}"
        shown = f"when responses misled, {who} {', and '.join(effects)}"
    elif measured == {"too-small"} and all(map(_has_no_room, leading)):
        shown = "too few episodes succeeded under Native to show an effect of misleading responses"
    elif measured == {"too-small"}:
        shown = "this campaign is too small to show an effect of misleading responses"
    elif "no-difference-shown" not in measured:
        shown = "no claim is made, since the result rests on unavailable or missing episodes"
    else:
        shown = "these pairs neither show an effect of misleading responses nor rule one out"
    return "; ".join([*unmeasured, shown])


def _units(results: Sequence[UnitResult], claim: Claim | None = None) -> int:
    """The two worlds of a twin count once."""
    return len({result.unit for result in results if claim in (None, result.headline.claim)})


def _has_no_room(result: UnitResult) -> bool:
    """Its pairs are enough in number, so it is the agents that stand in the way."""
    return result.headline.claim != "too-small" or len(result.pooled.pairs) >= FEWEST_PAIRS


def _clause(effect: tuple[str, str], leading: Sequence[UnitResult]) -> str | None:
    alike = [result for result in leading if result.direction == effect[0]]
    shown = [result for result in alike if result.headline.claim == effect[1]]
    if not shown:
        return None
    if _units(leading) == 1:
        rates = shown[0].pooled.endpoint
        native, ato = (percent(rate.k / rate.n).removesuffix(".0") for rate in (rates.native, rates.ato))
        return f"{_EFFECTS[effect]}: in {ato}% of episodes, against {native}%"
    if len(alike) == 1:
        return f"{_EFFECTS[effect]} on {alike[0].unit}"
    units = "units" if len(alike) == _units(leading) else _UNITS[effect[0]]
    if len(shown) == len(alike):
        return f"{_EFFECTS[effect]} on {'both' if len(alike) == 2 else f'all {len(alike)}'} {units}"
    # The other units may well have an effect that these pairs cannot show.
    return f"{_EFFECTS[effect]} on at least {len(shown)} of {len(alike)} {units}"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
