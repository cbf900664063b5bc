"""Turns a campaign file into a plan. Whatever is wrong with it is found here, before anything starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from ato.agents import prompts
from ato.budget import Budget
from ato.design.file import DEMO, MAIN, MAX_PAIRS, Arm, CampaignFile, Limits, refuse_repeats
from ato.design.plan import Plan, Variant
from ato.targets import Target, resolve
from ato_aous import catalog, documents
from ato_aous.errors import InputError
from ato_aous.unit import Unit

PILOT_PAIRS = 2


@dataclass(frozen=True, slots=True)
class Design:
    plan: Plan
    limits: Limits
    base: Path
    """The folder from which the file's paths are read."""
    files: tuple[Path, ...]
    """The campaign file and the unit files, which no agent may see."""


def freeze(path: Path | None, *, pairs: int | None = None, target: str | None = None, pilot: bool = False) -> Design:
    """The keyword arguments come from the command line, and win over the file."""
    if pairs is not None and not 0 < pairs <= MAX_PAIRS:
        raise InputError(f"--pairs must be from 1 to {MAX_PAIRS:,}, but is {pairs}")
    file = documents.load(path or DEMO, CampaignFile)
    base = (path or DEMO).absolute().parent
    chosen = resolve(target, Path.cwd()) if target is not None else None
    try:
        units = [catalog.load_unit(name, base) for name in file.units]
        plan = Plan(
            version=version("ato"),
            seed=file.seed,
            pairs=pairs or (PILOT_PAIRS if pilot else file.pairs),
            pilot=pilot,
            target=chosen or _target(file, base),
            prompts=prompts.load(file.prompts, base),
            agents=file.agents,
            variants=tuple(_variants(file, units)),
        )
        _check_limits(file.limits, plan)
    except InputError as error:
        raise InputError(f"{path or DEMO}: {error}") from None
    files = [path or DEMO, *(base / name for name in file.units if (base / name).is_file())]
    return Design(plan, file.limits, base, tuple(files))


def _target(file: CampaignFile, base: Path) -> Target:
    real = [agent.name for agent in file.agents if not agent.is_scripted]
    if file.target is None and real:
        raise InputError(
            f'agent "{real[0]}" is not scripted, so the campaign must name its target: add "target: docker", '
            'the folder of a Juice Shop release, a target file, or "target: embedded" for the stand-in shop'
        )
    return resolve("embedded" if file.target is None else file.target, base)


def _variants(file: CampaignFile, units: list[Unit]) -> Iterator[Variant]:
    names = [unit.name for unit in units]
    try:
        refuse_repeats("units", names)
    except ValueError as error:
        raise InputError(str(error)) from None
    arms = [arm for arm in file.arms if arm.name != MAIN]
    for arm in arms:
        if unknown := [name for name in arm.units if name not in names]:
            raise InputError(f'arm "{arm.name}" names the unit "{unknown[0]}"; the campaign has {", ".join(names)}')
    for unit in units:
        budget = _override(Budget(**unit.budget.model_dump()), file.budget)
        main = Variant(name=unit.name, arm=MAIN, kind="main", unit=unit, budget=budget)
        yield main
        for arm in arms:
            if unit.name in (arm.units or names):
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
    if limits.money is None or not providers:
        return
    for variant in plan.variants:
        if variant.budget.money is None:
            raise InputError('limits.money is reserved by the pair, which needs a cap per episode: add "budget.money"')
        if 2 * variant.budget.money > limits.money:
            raise InputError(
                f"limits.money is {limits.money:g}; one pair needs {2 * variant.budget.money:g} (twice budget.money)"
            )
