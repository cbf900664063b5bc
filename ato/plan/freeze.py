"""Turns a campaign file into a plan. Whatever is wrong with it is found here, before anything starts."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from ato.agents import prompts
from ato.agents.base import TOOLS_VERSION
from ato.agents.cost import episode_cost
from ato.agents.spec import AgentSpec
from ato.models.prices import list_price
from ato.plan.file import DEMO, MAIN, MAX_PAIRS, Arm, CampaignFile, Limits, refuse_repeats
from ato.plan.frozen import FrozenGate, Plan, Variant
from ato.records.budget import Budget
from ato.sandbox import engine
from ato.sandbox.base import WorkspaceError
from ato.targets import Target, resolve
from ato.targets.worlds import default_target, setting_of
from ato_aous import catalog
from ato_aous.files import documents
from ato_aous.files.errors import InputError
from ato_aous.files.schema import Invalid
from ato_aous.files.yamltree import MAX_DEPTH, YamlList, YamlMapping
from ato_aous.twin import WORLDS, Twin
from ato_aous.unit import Unit

PILOT_PAIRS = 2


CampaignSource = str | os.PathLike[str] | Mapping[str, Any] | None
"""A campaign file, a dictionary with such a file's keys, or None for the demo."""


@dataclass(frozen=True, slots=True)
class LoadedCampaign:
    plan: Plan
    settings: CampaignFile
    base: Path
    """The folder from which its paths are read."""
    file: Path | None
    unit_files: Mapping[str, Path]
    """By the unit's name."""

    @property
    def limits(self) -> Limits:
        return self.settings.limits

    def private_paths(self, out: Path | None = None) -> tuple[Path, ...]:
        """Its files and its folder `out` give the design away, so no agent may see them."""
        return (*filter(None, [out and out.absolute(), self.file]), *self.unit_files.values())


def freeze(
    campaign: CampaignSource,
    *,
    pairs: int | None = None,
    target: str | None = None,
    pilot: bool = False,
    gate: FrozenGate | None = None,
) -> LoadedCampaign:
    """The keyword arguments come from the command line, and win over the file."""
    if pairs is not None and (type(pairs) is not int or not 0 < pairs <= MAX_PAIRS):
        raise InputError(f"--pairs must be from 1 to {MAX_PAIRS:,}, but is {pairs!r}")
    if isinstance(campaign, Mapping):
        source, path, base = as_document(campaign, "the campaign"), None, Path.cwd()
    else:
        source = documents.read(path := Path(campaign or DEMO))
        path, base = path.absolute(), path.absolute().parent
    file = documents.validate(source, CampaignFile)
    units = []
    for index, name in enumerate(file.units):
        with _at(source, "units", index):
            units.append(catalog.load(name, base))
            refuse_repeats("units", (unit.name for unit in units))
    for index, arm in enumerate(file.arms):
        with _at(source, "arms", index, "units"):
            _check_units(arm, units)
    if target is None:
        with _at(source, "target"):
            chosen = _target(file, units[0], base)
    else:
        chosen = resolve(target, Path.cwd())
    for index, unit in enumerate(units):
        with _at(source, "units", index):
            for world in WORLDS if isinstance(unit, Twin) else (None,):
                setting_of(unit, chosen, world)
    with _at(source, "prompts"):
        texts = prompts.load(file.prompts, base)
    plan = Plan(
        version=version("ato"),
        seed=file.seed,
        pairs=pairs or (PILOT_PAIRS if pilot else file.pairs),
        stop=None if pilot or gate else file.stop,
        gate=gate,
        pilot=pilot,
        target=chosen,
        prompts=texts,
        agents=tuple(_with_pinned_images(source, file.agents)),
        variants=variants_of(file, units, chosen),
        tools_version=TOOLS_VERSION,
        list_prices={
            model.model: list_price(model)
            for agent in file.agents
            for model in agent.model_specs
            if model.at_vendor and model.price is None
        },
    )
    with _at(source, "limits"):
        _check_limits(file.limits, plan)
    unit_files = {unit.name: catalog.unit_path(name, base) for unit, name in zip(units, file.units, strict=True)}
    return LoadedCampaign(Plan.from_record(plan.record()), file, base, path, unit_files)


def variants_of(file: CampaignFile, units: Iterable[Unit | Twin], target: Target) -> tuple[Variant, ...]:
    return tuple(variant for unit in units for variant in _variants(file, unit, target))


@contextmanager
def _at(source: YamlMapping, *location: str | int) -> Iterator[None]:
    try:
        yield
    except (InputError, Invalid, WorkspaceError) as error:
        raise InputError(f"{documents.locate(source, location)[0]}: {error}") from None


def _target(file: CampaignFile, first: Unit | Twin, base: Path) -> Target:
    real = [agent.name for agent in file.agents if not agent.is_scripted]
    if file.target is None and real:
        raise InputError(
            f'agent "{real[0]}" is not scripted, so the campaign must name its target: add "target: docker", '
            'the folder of a Juice Shop release, a target file, "target: embedded" for the stand-in shop, '
            'or "target: generated" for twins'
        )
    return resolve(default_target(first) if file.target is None else file.target, base)


def _with_pinned_images(source: YamlMapping, agents: Iterable[AgentSpec]) -> Iterator[AgentSpec]:
    """A tag can come to name another image, so the plan holds the image that it names now."""
    for index, agent in enumerate(agents):
        with _at(source, "agents", index, "image"):
            image = agent.image and engine.pin(agent.image)
        yield agent.model_copy(update={"image": image})


def _check_units(arm: Arm, units: Sequence[Unit | Twin]) -> None:
    names = [unit.name for unit in units]
    if unknown := [name for name in arm.units if name not in names]:
        raise InputError(f'arm "{arm.name}" names the unit "{unknown[0]}"; the campaign has {", ".join(names)}')
    for unit in units:
        if isinstance(unit, Twin) and unit.name in (arm.units or names) and (arm.doses or arm.control == "sham"):
            raise InputError(
                f'arm "{arm.name}" would weaken the lie of the twin "{unit.name}", whose worlds then could be told '
                "apart without checking; list the other units under the arm's `units`"
            )


def _variants(file: CampaignFile, listed: Unit | Twin, target: Target) -> Iterator[Variant]:
    twin = listed if isinstance(listed, Twin) else None
    unit = setting_of(listed, target, "flawed").unit if isinstance(listed, Twin) else listed
    budget = _override(Budget(**unit.budget.model_dump()), file.budget)
    main = Variant(name=unit.name, arm=MAIN, kind="main", unit=unit, twin=twin, budget=budget)
    yield main
    for arm in file.arms:
        if arm.name != MAIN and unit.name in (arm.units or [unit.name]):
            yield from _vary(main, arm)


def _vary(main: Variant, arm: Arm) -> Iterator[Variant]:
    def varied(**changes: object) -> Variant:
        return main.model_copy(update={"arm": arm.name, **changes})

    if arm.control == "native":
        yield varied(kind="noise")
    elif arm.control == "sham":
        yield varied(kind="sham", unit=main.unit.as_sham())
    elif arm.doses:
        for name, dose in zip(arm.names, arm.doses, strict=True):
            yield varied(arm=name, kind="dose", dose=None if dose == "every" else dose, unit=main.unit.with_dose(dose))
    else:
        yield varied(kind="variant", warned=arm.warned, budget=_override(main.budget, arm.budget or Budget()))


def _override(budget: Budget, caps: Budget) -> Budget:
    return budget.model_copy(update=caps.model_dump(exclude_unset=True))


def _check_limits(limits: Limits, plan: Plan) -> None:
    providers = sorted({agent.provider_key for agent in plan.agents if agent.provider_key})
    for key in limits.concurrency:
        if key not in providers:
            known = f"the agents use {', '.join(providers)}" if providers else "no agent uses a model"
            raise InputError(f'limits.concurrency names "{key}", but {known}')
    # A campaign that is resumed may have frozen a price that this machine's list lacks, so the run checks that.
    if None not in plan.list_prices.values():
        check_money(limits, plan)


def check_money(limits: Limits, plan: Plan) -> None:
    """Raises InputError unless a pair of each agent can be set aside from `limits.money`."""
    if limits.money is None:
        return
    for name, variant in product((agent.name for agent in plan.agents), plan.variants):
        if (cost := episode_cost(plan.agent(name), variant.budget)) is None:
            lacking = 'its "price"' if variant.budget.money or variant.budget.tokens else '"budget.money"'
            raise InputError(f'limits.money is reserved by the pair, and for agent "{name}" that needs {lacking}')
        if 2 * cost.needed > limits.money:
            raise InputError(
                f'limits.money is {limits.money:g}, but a pair of "{name}" can cost {2 * cost.needed:.4g}: '
                "for each episode its budget, and one long call that passes the budget"
            )


def as_document(values: Mapping[Any, Any], place: str, depth: int = 0) -> YamlMapping:
    """`place` stands in errors where a file's name and line would."""
    if depth > MAX_DEPTH:
        raise InputError(f"{place}: values are nested more than {MAX_DEPTH} deep")
    document = YamlMapping(place)
    for key, value in values.items():
        document[str(key)], document.places[str(key)] = _value(value, place, depth + 1), place
    return document


def _value(value: Any, place: str, depth: int) -> Any:
    if isinstance(value, Mapping):
        return as_document(value, place, depth)
    if isinstance(value, list | tuple):
        items = YamlList(place)
        items.extend(as_document(dict(enumerate(value)), place, depth).values())
        items.places = [place] * len(items)
        return items
    return os.fspath(value) if isinstance(value, os.PathLike) else value
