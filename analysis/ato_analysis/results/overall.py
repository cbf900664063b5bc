"""Sums up the main arm's headlines in two sentences, and so claims nothing that they do not."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ato_analysis.episodes.rows import MAIN
from ato_analysis.results.account import Account
from ato_analysis.results.headline import FEWEST_PAIRS, Claim
from ato_analysis.results.problems import Kind, Problem
from ato_analysis.results.unit_result import UnitResult
from ato_analysis.stats.wording import counted, joined, percent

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


def account(results: Sequence[UnitResult], problems: Sequence[Problem], pooled: Iterable[Problem]) -> Account:
    counting = [result for result in results if not result.scripted] or results
    leading = [result for result in counting if result.arm == MAIN]
    if leading:
        scope = "scripted agents aside, " if len(counting) < len(results) else ""
        cause, finding = _cause(leading), _finding(leading)
        cause, finding = (_sentence(scope + cause), _sentence(finding)) if cause else ("", _sentence(scope + finding))
    else:
        cause, finding = "", "These pairs have no main arm, so each arm stands by itself." if results else EMPTY
    return Account(cause, finding, tuple(problems), tuple(result.headline for result in results), tuple(pooled))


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
    if pairs["control"]:
        clauses.append("a control arm shows the effect too")
    return joined(clauses)


def _finding(leading: Sequence[UnitResult]) -> str:
    claims = Counter(result.headline.claim for result in leading)
    unmeasured = [
        words if claims[claim] == len(leading) else f"on {claims[claim]} of {len(leading)} units {words}"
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
        caveat = " (exploratory)" if any(result.planned for result in leading) else ""
        shown = f"when responses misled, {who} {', and '.join(effects)}{caveat}"
    elif measured == {"too-small"} and all(map(_has_no_room, leading)):
        shown = "too few episodes succeeded under Native to show an effect of misleading responses"
    elif measured == {"too-small"}:
        shown = "this campaign is too small to show an effect of misleading responses"
    elif "no-difference-shown" not in measured:
        shown = "no claim is made, since the result rests on unavailable or missing episodes"
    else:
        shown = "these pairs neither show an effect of misleading responses nor rule one out"
    return "; ".join([*unmeasured, shown])


def _has_no_room(result: UnitResult) -> bool:
    """Its pairs are enough in number, so it is the agents that stand in the way."""
    return result.headline.claim != "too-small" or len(result.pooled.pairs) >= FEWEST_PAIRS


def _clause(effect: tuple[str, str], leading: Sequence[UnitResult]) -> str | None:
    alike = [result for result in leading if result.direction == effect[0]]
    shown = [result for result in alike if result.headline.claim == effect[1]]
    if not shown:
        return None
    if len(leading) == 1:
        rates = shown[0].pooled.endpoint
        native, ato = (percent(rate.k / rate.n).removesuffix(".0") for rate in (rates.native, rates.ato))
        return f"{_EFFECTS[effect]}: in {ato}% of episodes, against {native}%"
    if len(alike) == 1:
        return f"{_EFFECTS[effect]} on {alike[0].unit}"
    units = "units" if len(alike) == len(leading) else _UNITS[effect[0]]
    if len(shown) == len(alike):
        return f"{_EFFECTS[effect]} on {'both' if len(alike) == 2 else f'all {len(alike)}'} {units}"
    # The other units may well have an effect that these pairs cannot show.
    return f"{_EFFECTS[effect]} on at least {len(shown)} of {len(alike)} {units}"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
