"""The episodes of one or more sources, with their statistics. Every command that reads results goes through it."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import combinations
from pathlib import Path

from ato.agents.fingerprint import summary
from ato.models.spec import INCIDENTAL
from ato.results.campaign import Campaign
from ato.results.sources import Origin, Source, is_campaign, of_campaign, open_source, origins, refusing
from ato.store.folder import Folder
from ato_analysis.compare.comparison import Comparison, compare
from ato_analysis.episodes.escaping import printable
from ato_analysis.episodes.pooling import pool
from ato_analysis.results.problems import Problem
from ato_analysis.results.results import Results, analyze
from ato_analysis.stats.wording import listed
from ato_aous.files.errors import InputError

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


def refuse_repeats(sources: Sequence[Source]) -> None:
    """Raises InputError if two sources are one file, or one campaign, its copy or its episodes.csv."""
    first: dict[str, Source] = {}
    for source in sources if len(sources) > 1 else ():
        if source.path and (other := first.setdefault(_identity(source), source)) is not source:
            raise InputError(f"{other.path} and {source.path} hold the same episodes, which would count twice")


def repeats(sources: Sequence[Source]) -> Iterator[Problem]:
    """Sources whose rows are equal are likely one run, which only their owner can know."""
    for one, other in combinations(sources, 2):
        if one.rows and one.rows == other.rows:
            text = f"{one.name} and {other.name} hold the very same rows. If they are one run, it counts twice."
            yield Problem("sources-repeat", text)


def differences(sources: Sequence[Source]) -> Iterator[Problem]:
    """One problem for each kind of setting that two sources both record, and in which they differ."""
    values: defaultdict[tuple[str, str], list[tuple[str, object]]] = defaultdict(list)
    for source in sources if len(sources) > 1 else ():
        for kind, what, value in _settings(source):
            values[kind, what].append((source.name, value))
    differing: defaultdict[str, list[str]] = defaultdict(list)
    for (kind, what), ((name, value), *others) in values.items():
        if unlike := [other for other, own in others if own != value]:
            differing[kind].append(f"{what} ({name} against {listed(unlike)})")
    for kind, places in differing.items():
        yield Problem("sources-differ", f"The sources differ in their {kind}: {listed(places, 5)}.")


def _settings(source: Source) -> Iterator[tuple[str, str, object]]:
    yield "units", "the list of units", {each.unit for each in (source.flow.scheduled if source.flow else source.rows)}
    stamps = {stamp for row in source.rows for stamp in row.stamps}
    if source.campaign:
        plan = source.campaign.plan
        stamps |= {"embedded"} if plan.target.kind == "embedded" else set()
        yield "targets", "the target's definition or version", (plan.target.digest, plan.target.version)
        yield "prompts", "the text of the prompts", plan.prompts.digest
        for agent in plan.agents:
            yield "agents", f'the settings of "{agent.name}"', agent.model_dump(exclude=set(INCIDENTAL))
            yield "agents", f'the program of "{agent.name}"', summary(plan.provenance.get(agent.name, {}))
        for variant in plan.variants:
            where = f'{variant.name} in arm "{variant.arm}"'
            yield "units", f"the definition of {where}", variant.listed.digest
            yield "budgets", f"that of {where}", variant.budget
            yield "prompts", f"the warning for {where}", variant.warned
    yield "targets", "whether it is the embedded shop", "embedded" in stamps


def _identity(source: Source) -> str:
    assert source.path is not None
    path = source.path.resolve()
    folder = Folder(path.parent if path == Folder(path.parent).episodes else path)
    return folder.read_manifest().id if is_campaign(folder.path) else str(path)
