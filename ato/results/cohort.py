"""The episodes of one or more sources, with their statistics. Every command that reads results goes through it."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from ato.results.campaign import Campaign
from ato.results.cohort_checks import differences, refuse_repeats, repeats
from ato.results.sources import Origin, Source, is_campaign, of_campaign, open_source, origins, refusing
from ato_analysis.comparison import Comparison, compare
from ato_analysis.escaping import printable
from ato_analysis.pooling import pool
from ato_analysis.problems import Problem
from ato_analysis.results import Results, analyze
from ato_aous.errors import InputError

__all__ = ["Cohort", "Source", "is_campaign", "open_cohort", "read_cohort", "refusing"]


class Cohort:
    """`rows`, `flow` and `ratings` are those of all sources, with ids that name one pair each."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = tuple(sources)
        self._undirected = {unit for source in self.sources for unit in source.undirected}
        pooled, self._origins = pool(self.sources)
        self.name, self.rows, self.flow, self.ratings = pooled.name, pooled.rows, pooled.flow, pooled.ratings

    @staticmethod
    def of(campaign: Campaign) -> "Cohort":
        """The cohort of a campaign that is already open."""
        return Cohort([of_campaign(campaign, campaign.folder.resolve().name)])

    def locate(self, pair: str) -> tuple[Source, str]:
        """The source of one of the cohort's pairs, and the pair's id there."""
        index, own = self._origins.get(pair, (0, pair))
        return self.sources[index], own

    @property
    def warnings(self) -> list[str]:
        """What could not be read, or was ignored."""
        named = len(self.sources) > 1
        return [
            f"{source.name}: {warning}" if named and source.campaign else warning
            for source in self.sources
            for warning in source.warnings
        ]

    @cached_property
    def problems(self) -> list[Problem]:
        """Those that the rows cannot show: damaged records, and sources that differ."""
        return [*(problem for source in self.sources for problem in source.problems), *differences(self.sources)]

    @property
    def damaged(self) -> bool:
        return any(problem.kind == "damaged" for problem in self.problems)

    @cached_property
    def results(self) -> Results:
        """Raises InputError for rows that contradict each other, and for episodes that would count twice."""
        refuse_repeats(self.sources)
        problems = [*self.problems, *repeats(self.sources)]
        with self._refusing():
            return analyze(self.rows, self.flow, self.ratings, problems=problems, undirected=self._undirected)

    @cached_property
    def comparison(self) -> Comparison:
        """The agents of the main arm, ranked and tested. Raises InputError for rows that contradict each other."""
        with self._refusing():
            return compare(
                self.rows,
                self.flow,
                source_of=lambda pair: self.locate(pair)[0].name,
                problems=self.problems,
                undirected=self._undirected,
            )

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        with refusing(", ".join(str(source.path or source.name) for source in self.sources) + ": "):
            yield


@contextmanager
def open_cohort(
    sources: Origin | Iterable[Origin], labels: str | None = None, warn: Callable[[str], object] = warnings.warn
) -> Iterator[Cohort]:
    """Reads campaign folders, episodes files, records or DataFrames, and keeps the campaigns open for their traces.

    `labels` names the label set of every campaign among them. Raises InputError for what cannot be read.
    """
    found = origins(sources)
    if labels is not None and not any(isinstance(origin, Path) and is_campaign(origin) for origin in found):
        place = found[0] if isinstance(found[0], Path) else "records"
        raise InputError(f"{place}: --labels needs a campaign folder, since a file holds one set of labels")
    names = _names([origin.resolve() if isinstance(origin, Path) else Path("records") for origin in found])
    with ExitStack() as stack:
        cohort = Cohort([open_source(origin, name, labels, stack) for origin, name in zip(found, names, strict=True)])
        for warning in cohort.warnings:
            warn(printable(warning))
        yield cohort


def read_cohort(
    sources: Origin | Iterable[Origin], labels: str | None = None, warn: Callable[[str], object] = warnings.warn
) -> Cohort:
    """As `open_cohort`, for those who need no traces."""
    with open_cohort(sources, labels, warn) as cohort:
        return cohort


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest ends of the paths that tell them apart."""
    for length in range(1, max(len(path.parts) for path in paths) + 1):
        names = ["/".join(path.parts[-length:]) for path in paths]
        if len(set(names)) == len(paths):
            return names
    return [f"{path.name} {number}" for number, path in enumerate(paths, 1)]
