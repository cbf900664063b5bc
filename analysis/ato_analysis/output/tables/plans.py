"""The tables of `ato plan`."""

from collections.abc import Sequence

from ato_analysis.compare.gate_planning import DRAWS, GateForecast
from ato_analysis.compare.planning import AgentsForecast, Forecast, Size, refusals
from ato_analysis.output.tables.cells import Table, number, share, undefined
from ato_analysis.output.tables.layout import Row, table
from ato_analysis.output.tables.primary import endpoint
from ato_analysis.stats.wording import counted, percent

_SIZES = ("Scenario", "Size", "Pairs", "Pairs per agent", "Episodes", "Power", "Hours", "Dollars")


def plan_tables(forecasts: Sequence[Forecast]) -> list[Table]:
    pilots = [(each.scenario, each.scenario.pilot) for each in forecasts if each.scenario.pilot]
    unknown = undefined("unknown")
    pilot = table(
        "pilot",
        "What the pilot shows",
        ("Unit", "Native", "ATO", "Contact under ATO", "Refused pairs", "Seconds an episode", "Dollars an episode"),
        [
            (
                scenario.name,
                endpoint(result.pooled, "native"),
                endpoint(result.pooled, "ato"),
                share(result.pooled.contact.ato),
                share(refusals(result)),
                unknown if scenario.seconds is None else number(scenario.seconds, "{:,.1f}".format),
                unknown if scenario.cost is None else number(scenario.cost, "{:,.4f}".format),
            )
            for scenario, result in pilots
        ],
        "Native and ATO count grounded episodes, or false claims where the unit fabricates.",
        [result for _, result in pilots],
    )
    sizes = table(
        "plan",
        "Power of the exact McNemar test, two-sided at 0.05",
        _SIZES,
        [row for each in forecasts for row in _sizes(each.scenario.name, each, pooled=each.scenario.agents > 1)],
        "Pairs are complete pairs of one unit, over all agents. Hours and dollars leave out retries and judging.",
    )
    return [each for each in (pilot, sizes) if each.rows]


def agents_plan_table(forecast: AgentsForecast) -> Table:
    return table(
        "plan",
        "Power to tell two agents apart under ATO, as `ato compare` tests them",
        _SIZES,
        _sizes(forecast.agents.name, forecast, pooled=True),
        "Pairs are of one unit, over both agents; a campaign file takes the pairs per agent. Episodes, power, hours "
        f"and dollars are for {counted(forecast.agents.units, 'unit')}, without retries and judging.",
    )


def gate_plan_table(forecast: GateForecast) -> Table:
    return table(
        "gate-plan",
        f"A gate of {percent(forecast.allowed)} points, with at most {counted(forecast.most, 'pair')} "
        f"against a baseline of {forecast.baseline_pairs:,}",
        ("If the agent is", "Passed", "Undecided", "Failed", "Mean pairs", "Mean episodes", "Hours", "Dollars"),
        [
            (
                each.change,
                *(number(chance, "{:.0%}".format) for chance in (each.passed, each.undecided, each.failed)),
                *(number(mean, "{:,.0f}".format) for mean in (each.pairs, each.episodes)),
                *_price(each.hours, each.cost),
            )
            for each in forecast.outcomes
        ],
        f"From {DRAWS} simulated runs of `ato run --against`. Pairs are for each agent and unit. Episodes, hours and "
        "dollars are for the whole new run, without the baseline, retries and judging.",
    )


def _price(hours: float | None, cost: float | None) -> Row:
    return (
        undefined("unknown") if hours is None else number(hours, "{:,.1f}".format),
        undefined("unknown") if cost is None else number(cost, "{:,.2f}".format),
    )


def _sizes(name: str, forecast: Forecast | AgentsForecast, *, pooled: bool) -> list[Row]:
    def row(kind: str, size: Size) -> Row:
        return (
            name,
            kind,
            number(size.pairs, "{:,}".format),
            number(size.pairs_per_agent if pooled else None, "{:,}".format),
            number(size.episodes, "{:,}".format),
            number(size.power, "{:.2f}".format),
            *_price(size.hours, size.cost),
        )

    needed = [row(f"needed for {forecast.wanted:.0%}", forecast.needed)] if forecast.needed else []
    return [row("given", size) for size in forecast.given] + needed
