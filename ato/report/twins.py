"""What the page shows of twin units, beyond what the analysis gives."""

from ato_analysis.compare.comparison import Comparison
from ato_analysis.compare.contrasts import Contrast
from ato_analysis.results.results import Results
from ato_analysis.stats.counts import PairIds
from ato_analysis.stats.discernment import AgentDiscernment

_MOST_CONTRASTS = 10


def pairs(results: Results, who: AgentDiscernment, unit: str | None = None) -> PairIds:
    """The pairs of both worlds behind an agent's discernment, on one twin unit or on all."""
    units = who.units if unit is None else [unit]
    own = (each for each in results.all if each.unit in units and (each.arm, each.scripted) == (who.arm, who.scripted))
    return tuple(pair for each in own if who.agent in each.agents for pair in each.agents[who.agent].pairs)


def plotted_contrasts(board: Comparison) -> list[Contrast]:
    """Those in discernment under ATO or, where they are many, the best agent's alone."""
    found = [each for each in board.contrasts if each.measure == "discernment"]
    return found if len(found) <= _MOST_CONTRASTS else [each for each in found if each.first == found[0].first]
