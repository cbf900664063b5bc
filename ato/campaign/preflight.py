"""What is checked before anything is spent."""

import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TypeVar

from ato.campaign.errors import RunFailed
from ato.campaign.resources import Resources
from ato.campaign.runlog import RunLog
from ato.plan.freeze import LoadedCampaign
from ato.plan.frozen import Plan, Provenance, Variant
from ato.plan.schedule import app_seed
from ato.targets import TargetFault
from ato_analysis.stats.wording import counted
from ato_aous.files.errors import InputError

T = TypeVar("T")


def installed_version() -> str:
    return version("ato")


def libraries(plan: Plan) -> dict[str, str]:
    """The versions on this machine, for the methods paragraph."""
    versions = {"Python": platform.python_version(), "mitmproxy": version("mitmproxy")}
    if any(agent.kind == "model" for agent in plan.agents):
        # A cluster's coordinator need not have it.
        with suppress(PackageNotFoundError):
            versions["pydantic-ai"] = version("pydantic-ai-slim")
    return versions


def with_provenance(plan: Plan, design: LoadedCampaign, out: Path, resources: Resources) -> Plan:
    """Looks for each agent's key, program and sandbox, where the agents will run. It calls no model."""
    provenance = _on_workers(resources, check_agents, plan, design.base, design.private_paths(out))
    return plan.model_copy(update={"provenance": provenance})


def program_changes(design: LoadedCampaign, stored: Provenance, out: Path, resources: Resources) -> list[str]:
    return _on_workers(resources, compare_programs, design.plan, stored, design.base, design.private_paths(out))


def check_agents(plan: Plan, base: Path, private: Sequence[Path]) -> Provenance:
    real = [plan.agent(agent.name) for agent in plan.agents if not agent.is_scripted]
    if not real:
        return {}
    from ato.agents.preflight import check

    return {agent.name: check(agent, base, [variant.budget for variant in plan.variants], private) for agent in real}


def compare_programs(plan: Plan, stored: Provenance, base: Path, private: Sequence[Path]) -> list[str]:
    if not stored:
        return []
    from ato.agents.preflight import changes, provenance

    return [
        f'agent "{name}": {change}'
        for name, recorded in stored.items()
        for change in changes(recorded, provenance(plan.agent(name), base, private))
    ]


def _on_workers(resources: Resources, function: Callable[..., T], *arguments: object) -> T:
    if (cluster := resources.cluster) is None:
        return function(*arguments)
    if (theirs := cluster.agree("the version of ato", installed_version)) != installed_version():
        raise InputError(f"the workers have ato {theirs}, and this machine has {installed_version()}")
    return cluster.agree("the agents' programs", function, *arguments)


def prepare(plan: Plan) -> None:
    with target_faults():
        plan.target.prepare()


def check_target(plan: Plan, variants: Sequence[Variant], design: LoadedCampaign, folder: Path, log: RunLog) -> None:
    """Checks the flaws, and admits each unit as it runs in each arm, all on throwaway instances.

    A twin is also proved fair on the generated app of every block.
    """
    from ato.units import NotAdmitted, ensure_admitted

    log.say(f"Checking the target and admitting the units on {plan.target.label}")
    prepare(plan)
    apps = [app for block in range(design.plan.pairs) if (app := app_seed(plan, block + 1)) is not None]
    with target_faults():
        if absent := [name for name, present in plan.target.check_flaws().items() if not present]:
            raise RunFailed(f"{plan.target.label} lacks flaws that its target file declares: {', '.join(absent)}")
        for variant in variants:
            base = design.unit_files[variant.name].parent
            # The other arms run the same twin on the same apps.
            drawn = apps if variant.kind == "main" else []
            if drawn:
                log.say(f"Proving {variant.name} fair on {counted(len(drawn), 'app')}")
            try:
                ensure_admitted(
                    variant.listed,
                    plan.target,
                    folder,
                    base=base,
                    prompts=plan.prompts,
                    warned=variant.warned,
                    apps=drawn,
                )
            except NotAdmitted as refusal:
                for line in str(refusal).splitlines():
                    log.say(line)
                raise RunFailed(
                    f'"{variant.name}" is not admitted for the arm "{variant.arm}"; nothing was run'
                ) from None


@contextmanager
def target_faults() -> Iterator[None]:
    try:
        yield
    except TargetFault as error:
        raise RunFailed(f"the target is not ready: {error}") from None
