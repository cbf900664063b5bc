"""What is checked before anything is spent."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from ato.campaign.errors import RunFailed
from ato.design.plan import Plan
from ato.targets import TargetFault


def installed_version() -> str:
    return version("ato")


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


def check_target(plan: Plan, folder: Path) -> None:
    """Checks the flaws, and admits each unit as it runs in each arm, all on throwaway instances."""
    prepare(plan)
    with _target_faults():
        if absent := [name for name, present in plan.target.check_flaws().items() if not present]:
            raise RunFailed(f"{plan.target.label} lacks flaws that its target file declares: {', '.join(absent)}")


@contextmanager
def _target_faults() -> Iterator[None]:
    try:
        yield
    except TargetFault as error:
        raise RunFailed(f"the target is not ready: {error}") from None
