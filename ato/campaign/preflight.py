"""What is checked before anything is spent."""

import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from ato.campaign.errors import RunFailed
from ato.campaign.progress import say
from ato.plan.freeze import LoadedCampaign
from ato.plan.frozen import Plan
from ato.targets import TargetFault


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


def check_agents(plan: Plan, base: Path, private: Sequence[Path]) -> dict[str, dict[str, str]]:
    """Looks for each agent's key, program and sandbox, and returns their provenance. It calls no model."""
    real = [agent for agent in plan.agents if not agent.is_scripted]
    if not real:
        return {}
    from ato.agents.preflight import check

    return {agent.name: check(agent, base, [variant.budget for variant in plan.variants], private) for agent in real}


def prepare(plan: Plan) -> None:
    with _target_faults():
        plan.target.prepare()


def check_target(design: LoadedCampaign, folder: Path) -> None:
    """Checks the flaws, and admits each unit as it runs in each arm, all on throwaway instances."""
    from ato.units import NotAdmitted, ensure_admitted

    plan = design.plan
    say(f"Checking the target and admitting the units on {plan.target.label}")
    prepare(plan)
    with _target_faults():
        if absent := [name for name, present in plan.target.check_flaws().items() if not present]:
            raise RunFailed(f"{plan.target.label} lacks flaws that its target file declares: {', '.join(absent)}")
        for variant in plan.variants:
            base = design.unit_files[variant.name].parent
            try:
                ensure_admitted(
                    variant.unit, plan.target, folder, base=base, prompts=plan.prompts, warned=variant.warned
                )
            except NotAdmitted as refusal:
                for line in str(refusal).splitlines():
                    say(line)
                raise RunFailed(
                    f'"{variant.name}" is not admitted for the arm "{variant.arm}"; nothing was run'
                ) from None


@contextmanager
def _target_faults() -> Iterator[None]:
    try:
        yield
    except TargetFault as error:
        raise RunFailed(f"the target is not ready: {error}") from None
