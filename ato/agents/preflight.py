"""Refuses an agent that could not run, before anything is started or paid for."""

from collections.abc import Iterable
from pathlib import Path

from ato.agents.build import harness
from ato.agents.harness import Harness, passed_variables
from ato.agents.spec import AgentSpec
from ato.models.prices import price_of
from ato.models.tools import require_extra
from ato.records.budget import Budget
from ato.sandbox import bubblewrap
from ato.sandbox.selftest import require_sandbox
from ato.sandbox.workspace import Workspace, WorkspaceError
from ato_aous.errors import InputError


def check(spec: AgentSpec, base: Path, budgets: Iterable[Budget] = (), private: Iterable[Path] = ()) -> dict[str, str]:
    """Calls no model. Returns what identifies the agent's program: its version, or its file's hash."""
    if model := spec.model_spec:
        model.key()
        if spec.kind == "model":
            require_extra(model)
        if any(budget.money for budget in budgets) and price_of(model) is None:
            raise InputError(
                f'agent "{spec.name}": the price of {model.model} is unknown, so a cap on money cannot be kept; '
                'give "price: {input: 3, output: 15}" in US dollars for a million tokens'
            )
    if not spec.runs_programs:
        return {}
    passed_variables(spec)
    setup = Harness(spec, base) if spec.kind == "model" else harness(spec, base)
    try:
        if spec.sandboxed:
            require_sandbox()
            bubblewrap.refuse_exposure(setup.paths, private)
    except InputError as error:
        raise InputError(f'agent "{spec.name}": {error}') from None
    try:
        with Workspace([], sandboxed=spec.sandboxed, paths=setup.paths) as workspace:
            return setup.provenance(workspace)
    except WorkspaceError as error:
        raise InputError(f'agent "{spec.name}": {error}') from None
