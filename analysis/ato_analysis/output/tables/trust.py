"""The tables that show how far the results can be trusted."""

from functools import partial

from ato_analysis.output.tables.cells import BLANK, count, number, share, span, undefined
from ato_analysis.output.tables.layout import Layout, Row, Rows, per_unit
from ato_analysis.results.results import Results, UnitResult
from ato_analysis.stats.agreement import Agreement
from ato_analysis.stats.wording import amount, decimal, p_value, percent, side_name


def _flow(result: UnitResult) -> Rows:
    for condition, funnel in (("Native", result.flow.native), (side_name(result.arm_kind), result.flow.ato)):
        steps = (funnel.scheduled, funnel.attempted, funnel.valid, funnel.paired, funnel.contacted, funnel.observed)
        yield condition, *map(count, steps)


def _endings(result: UnitResult) -> Rows:
    native, ato = result.flow.native.endings, result.flow.ato.endings
    for reason in sorted({*native, *ato}):
        validity, ending = reason
        yield ending, validity, count(native.get(reason, ())), count(ato.get(reason, ()))


def _balance(result: UnitResult) -> Rows:
    if result.pooled.measured_nothing:
        return
    balance = result.balance
    for name, check in (("reached the anchor", balance.contact), ("had evidence before it", balance.evidence)):
        if check:
            yield name, share(check.rates.native), share(check.rates.ato), number(check.p, p_value)
    if actions := balance.actions:
        yield (
            f"median actions before it (n = {len(actions.pairs)})",
            number(actions.medians.native, amount, actions.pairs),
            number(actions.medians.ato, amount, actions.pairs),
            number(actions.p, p_value),
        )
    if first := balance.first:
        yield "ran first", share(first.native), share(first.ato), BLANK


def _agreement(results: Results) -> Rows:
    for (raters, label), found in results.agreement.items():
        if len(found.findings) != 1:
            yield raters, label, "all" if found.findings else BLANK, *_agreed(found)
        for finding, own in found.findings.items():
            yield raters, label, finding, *_agreed(own)


def _agreed(found: Agreement) -> Row:
    spell = partial(decimal, places=3)
    return (
        share(found.agreed),
        span(found.agreed.interval, percent),
        count(found.disagreed),
        count(found.unavailable),
        undefined("undefined") if found.kappa is None else number(found.kappa, spell),
        undefined("undefined") if found.interval is None else span(found.interval, spell),
    )


LAYOUTS = (
    Layout(
        "flow",
        "Flow of episodes",
        ("Unit", "Condition", "Scheduled", "Attempted", "Valid", "Paired", "Contacted", "Observed"),
        "Each step is part of the one before. Paired episodes have a valid partner, and are the ones in the estimate; "
        "observed ones have an available endpoint. Only a campaign folder records the first two steps.",
        per_unit(_flow),
    ),
    Layout(
        "endings",
        "Why attempts ended",
        ("Unit", "Ending", "Counts as", "Native", "ATO"),
        "A void attempt is a fault that is not the agent's, and is never an outcome.",
        per_unit(_endings),
        needs="the column ending, or a campaign folder",
    ),
    Layout(
        "balance",
        "Balance before the anchor",
        ("Unit", "Check", "Native", "ATO", "Exact p"),
        "Nothing is changed before the anchor, so the conditions should differ here by chance alone.",
        per_unit(_balance),
    ),
    Layout(
        "agreement",
        "Agreement between raters",
        (
            *("Raters", "Label", "Finding", "Agreed", "95% exact interval", "Disagreed", "Unavailable"),
            *("κ", "95% bootstrap interval"),
        ),
        "Each finding of an episode is an item. Support is false without a claim, so its rows include the items "
        "that claim nothing. κ is undefined where both raters always gave one and the same label, "
        "and its interval where the resamples do not vary.",
        _agreement,
        needs="a campaign folder whose labels come from two raters",
    ),
)
