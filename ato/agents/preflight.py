"""Refuses an agent that could not run, before anything is started or paid for."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ato.agents.build import kind_of
from ato.agents.fingerprint import changes
from ato.agents.spec import AgentSpec
from ato.models.access import require_access
from ato.models.prices import priced
from ato.records.budget import Budget
from ato_aous.files.errors import InputError

__all__ = ["changes", "check", "provenance"]


def check(
    spec: AgentSpec, base: Path, budgets: Iterable[Budget] = (), private: Collection[Path] = ()
) -> dict[str, str]:
    """Calls no model. Returns the agent's `provenance`."""
    if spec.is_scripted:
        return {}
    for model in spec.model_specs:
        require_access(model)
        if any(budget.money for budget in budgets) and priced(model).price is None:
            raise InputError(
                f'agent "{spec.name}": the price of {model.model} is unknown, so a cap on money cannot be kept; '
                'give "price: {input: 3, output: 15}" in US dollars for a million tokens'
            )
    kind_of(spec)(spec, base).check(private)
    return provenance(spec, base, private)


def provenance(spec: AgentSpec, base: Path, private: Collection[Path] = ()) -> dict[str, str]:
    """Says which program an agent is, for `changes`. It needs no key, and runs nothing but a preset's --version.

    Each file of its script, its module and its `paths` maps to a digest, beside the entries `version` and `sha256`.
    Files and folders in `private`, such as the campaign's own, do not count. Raises InputError if a file is missing.
    """
    if spec.is_scripted:
        return {}
    return kind_of(spec)(spec, base).provenance(private)
