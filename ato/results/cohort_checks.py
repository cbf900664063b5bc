"""Whether several sources may be taken together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from ato.agents.fingerprint import summary
from ato.models.spec import INCIDENTAL
from ato.results.sources import Source, is_campaign
from ato.store.folder import Folder
from ato_analysis.problems import Problem
from ato_analysis.wording import listed
from ato_aous.errors import InputError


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
            yield "units", f"the definition of {where}", variant.unit.digest
            yield "budgets", f"that of {where}", variant.budget
            yield "prompts", f"the warning for {where}", variant.warned
    yield "targets", "whether it is the embedded shop", "embedded" in stamps


def _identity(source: Source) -> str:
    assert source.path is not None
    path = source.path.resolve()
    folder = Folder(path.parent if path == Folder(path.parent).episodes else path)
    return folder.read_manifest().id if is_campaign(folder.path) else str(path)
