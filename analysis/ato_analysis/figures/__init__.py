"""Every figure of the results. Importing this loads matplotlib."""

from collections.abc import Iterator
from functools import partial

from ato_analysis.behaviour import STRETCHES
from ato_analysis.figures import chains, doses, forest, sequences
from ato_analysis.figures.canvas import Figure
from ato_analysis.results import Results
from ato_analysis.tables.diagnosis import STRETCH_NAMES

__all__ = ["Figure", "figures"]


def figures(results: Results) -> list[Figure]:
    """Those that the results have data for, in reading order."""
    return list(_figures(results))


def _figures(results: Results) -> Iterator[Figure]:
    paired = [result for result in results.all if result.pooled.pairs]
    if paired:
        yield Figure(
            "forest",
            "Paired differences",
            "ATO − Native for each unit, in percentage points, with Tango's 95% score interval. "
            "Rows of single agents, shown where there is room, are descriptive.",
            partial(forest.draw, paired),
        )
    if chained := [result for result in paired if result.behaviour.chain]:
        yield Figure(
            "chains",
            "Verification chains under ATO",
            "The ATO episodes that have every link of the unit's chain so far.",
            partial(chains.draw, chained),
        )
    for stretch in STRETCHES:
        if counted := [result for result in paired if (stretch, "actions") in result.behaviour.sequences]:
            yield Figure(
                f"sequences-{stretch.replace('_', '-')}",
                f"Sequence differences, {STRETCH_NAMES[stretch]}",
                "ATO − Native within each pair, with the median and quartiles. "
                f"Of more than {sequences.MOST_DOTS} pairs, that many are drawn, at evenly spaced ranks.",
                partial(sequences.draw, counted, stretch),
            )
    if sweeps := [arms for sweep in results.sweeps() if (arms := [arm for arm in sweep if arm.pooled.pairs])]:
        yield Figure(
            "doses",
            "Dose and response",
            "The rate in each condition at each dose, with its exact 95% interval. "
            "Doses are evenly spaced, and 0 is the Native-against-Native arm.",
            partial(doses.draw, sweeps),
        )
