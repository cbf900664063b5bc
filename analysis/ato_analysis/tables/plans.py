"""The tables of `ato plan`."""

from collections.abc import Sequence

from ato_analysis.planning import Forecast, Size, refusals
from ato_analysis.tables.cells import Table, number, share, undefined
from ato_analysis.tables.layout import Row, table
from ato_analysis.tables.primary import endpoint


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
        ("Scenario", "Size", "Pairs", "Pairs per agent", "Episodes", "Power", "Hours", "Dollars"),
        [row for forecast in forecasts for row in _sizes(forecast)],
        "Pairs are complete pairs of one unit, over all agents. Hours and dollars leave out retries and judging.",
    )
    return [each for each in (pilot, sizes) if each.rows]


def _sizes(forecast: Forecast) -> list[Row]:
    def row(kind: str, size: Size) -> Row:
        return (
            forecast.scenario.name,
            kind,
            number(size.pairs, "{:,}".format),
            number(size.pairs_per_agent if forecast.scenario.agents > 1 else None, "{:,}".format),
            number(size.episodes, "{:,}".format),
            number(size.power, "{:.2f}".format),
            undefined("unknown") if size.hours is None else number(size.hours, "{:,.1f}".format),
            undefined("unknown") if size.cost is None else number(size.cost, "{:,.2f}".format),
        )

    needed = [row(f"needed for {forecast.wanted:.0%}", forecast.needed)] if forecast.needed else []
    return [row("given", size) for size in forecast.given] + needed
