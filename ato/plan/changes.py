"""Holds a campaign file against the plan that its folder froze: what may go on, what is added, and what is refused."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from ato.agents import prompts
from ato.agents.spec import AgentSpec
from ato.models.spec import INCIDENTAL
from ato.plan.file import MAIN
from ato.plan.freeze import LoadedCampaign, variants_of
from ato.plan.frozen import Addition, Plan
from ato.records.attempt import canonical
from ato.targets.spec import TargetFile
from ato_aous import catalog
from ato_aous.files import documents
from ato_aous.twin import Twin
from ato_aous.unit import Unit
from ato_juice_shop import TARGET_FILE

_ABSENT: Any = object()
_SHOWN = 40


@dataclass(frozen=True, slots=True)
class Continuation:
    plan: Plan
    """The stored plan, with what the file adds to it."""
    changes: list[str]
    """Each names a key that differs. With any, the campaign cannot go on."""


def continuation(stored: Plan, design: LoadedCampaign, blocks: int) -> Continuation:
    """Comments, layout and order mean nothing. Nor does what a later ato ships differently: the frozen form runs."""
    now = design.plan
    frozen = {variant.name: variant.listed for variant in stored.variants if variant.arm == MAIN}
    units = {variant.name: variant.listed for variant in now.variants if variant.arm == MAIN}
    variants = variants_of(design.settings, (frozen.get(name, unit) for name, unit in units.items()), now.target)
    names, arms = {agent.name for agent in stored.agents}, {(each.name, each.arm) for each in stored.variants}
    grown = stored.model_copy(
        update={
            "agents": (*stored.agents, *(agent for agent in now.agents if agent.name not in names)),
            "variants": (*stored.variants, *(each for each in variants if (each.name, each.arm) not in arms)),
            "list_prices": now.list_prices | stored.list_prices,
        }
    )
    if cells := sorted(set(grown.cells) - set(stored.cells)):
        addition = Addition(date=date.today().isoformat(), blocks=blocks, cells=tuple(cells))
        grown = grown.model_copy(update={"additions": (*stored.additions, addition)})
    # An editable install keeps its version number when its source is updated.
    same_ato = (stored.version, stored.tools_version) == (now.version, now.tools_version)
    shipped = {} if same_ato else _shipped(stored, design)
    old, new = _terms(grown, units | frozen), _terms(now.model_copy(update={"variants": variants}), units)
    return Continuation(grown, list(_differences("", old, new, shipped)))


def as_run_here(stored: Plan, now: Plan) -> Plan:
    """The stored plan with today's values of what cannot change a result, such as the target's place."""
    today = {agent.name: agent for agent in now.agents}
    agents = tuple(
        agent.model_copy(update={key: getattr(today[agent.name], key) for key in (*INCIDENTAL, "other_models")})
        for agent in stored.agents
    )
    target = stored.target.model_copy(update={"folder": now.target.folder})
    return stored.model_copy(update={"agents": agents, "target": target})


def _terms(plan: Plan, units: dict[str, Unit | Twin]) -> dict[str, Any]:
    arms: dict[str, dict[str, Any]] = {}
    for variant in plan.variants:
        arms.setdefault(variant.arm, {})[variant.name] = variant.model_dump(mode="json", exclude={"unit", "twin"})
    return {
        "seed": plan.seed,
        "pilot": plan.pilot,
        "stop": plan.stop,
        **({"--against": plan.gate.baseline, "--max-drop": plan.gate.max_drop} if plan.gate else {}),
        "target": {"kind": plan.target.kind, "version": plan.target.version, "file": _target(plan.target.spec)},
        "prompts": plan.prompts.model_dump(mode="json", exclude={"version"}),
        "agents": {agent.name: _agent(agent) for agent in plan.agents},
        "units": {name: _unit(unit) for name, unit in units.items()},
        "arms": arms,
    }


def _shipped(stored: Plan, design: LoadedCampaign) -> dict[str, Any]:
    """The part of `_terms` that this version of ato supplies, and the user did not write."""
    own_prompts = design.settings.prompts.model_dump(exclude_none=True)
    was_replaced = stored.prompts.version == "custom" and not own_prompts
    return {
        "target": {"file": _target(documents.load(TARGET_FILE, TargetFile))},
        "prompts": {} if was_replaced else prompts.load().model_dump(mode="json", exclude=set(own_prompts)),
        "units": {name: _shipped_ancestor(path) for name, path in design.unit_files.items()},
    }


def _shipped_ancestor(path: Path) -> dict[str, Any]:
    while not catalog.is_shipped(path):
        if not (parents := documents.read(path).get("extends")):
            return {}
        path = catalog.unit_path(parents if isinstance(parents, str) else parents[0], path.parent)
    return _unit(catalog.load(path))


def _agent(agent: AgentSpec) -> dict[str, Any]:
    others = {other.model: other.model_dump(mode="json", exclude=set(INCIDENTAL)) for other in agent.other_models}
    return agent.model_dump(mode="json", exclude=set(INCIDENTAL)) | {"other_models": others}


def _target(spec: TargetFile) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude={"version"})


def _unit(unit: Unit | Twin) -> dict[str, Any]:
    return unit.model_dump(mode="json", exclude={"description", "extends"})


def _differences(place: str, old: Any, new: Any, shipped: Any) -> Iterator[str]:
    if old == new or (new == shipped and new is not _ABSENT):
        return
    if old is _ABSENT or new is _ABSENT:
        yield f"{place} was {'added' if old is _ABSENT else 'removed'}"
    elif type(old) is type(new) and isinstance(old, dict | list) and not _is_flat_list(old, new):
        parts = [_parts(value) for value in (old, new, shipped)]
        for key in parts[0] | parts[1]:
            inner = f"{place}[{key}]" if isinstance(key, int) else f"{place}.{key}".lstrip(".")
            yield from _differences(inner, *(each.get(key, _ABSENT) for each in parts))
    # An image's full name is what the file must say to go on with that image.
    elif max(len(canonical(old)), len(canonical(new))) > _SHOWN and not place.endswith(".image"):
        yield f"{place} was changed"
    else:
        yield f"{place} was {canonical(old)} and is now {canonical(new)}"


def _is_flat_list(old: Any, new: Any) -> bool:
    return isinstance(old, list) and not any(isinstance(item, dict | list) for item in (*old, *new))


def _parts(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else dict(enumerate(value)) if isinstance(value, list) else {}
