"""Decides whether a campaign file may go on in its folder. Old results must never pass for new."""

from collections.abc import Sequence

from ato.agents.base import TOOLS_VERSION
from ato.campaign import preflight, target_state
from ato.campaign.resources import Resources
from ato.plan.changes import continuation
from ato.plan.freeze import LoadedCampaign
from ato.plan.frozen import Plan
from ato.store import Store
from ato_aous.files.errors import InputError

_SHOWN_CHANGES = 6


def continued_plan(store: Store, design: LoadedCampaign, resources: Resources) -> Plan:
    """The stored plan with what the file adds. It needs no key and starts no target."""
    stored, pairs = store.plan, design.plan.pairs
    continued = continuation(stored, design, store.blocks())
    changes = continued.changes
    if pairs < store.blocks() and pairs != stored.pairs:
        changes.append(f"pairs was {store.blocks()} and is now {pairs}, but a campaign cannot shrink")
    refuse(store, changes)
    programs = preflight.program_changes(design, stored.provenance, store.folder.path, resources)
    refuse(store, [*programs, *target_state.file_changes(store, design)])
    return continued.plan


def require_same_tools(store: Store, plan: Plan) -> None:
    """Raises InputError if this version of ato would give the built-in agent other tools than `plan` froze."""
    if plan.tools_version != TOOLS_VERSION and any(agent.kind == "model" for agent in plan.agents):
        raise InputError(
            f"{store.folder.path} began with ato {plan.version}, whose built-in agent had other tools. Run the "
            f"further pairs into a new folder with --out, and pool the two: ato analyze {store.folder.path} NEW"
        )


def refuse(store: Store, changes: Sequence[str]) -> None:
    if not changes:
        return
    more = f"; and {len(changes) - _SHOWN_CHANGES} more" if len(changes) > _SHOWN_CHANGES else ""
    remedy = "add --replace to begin a new pilot" if store.plan.pilot else "choose another --out"
    raise InputError(
        f"{store.folder.path} holds a campaign with another plan: {'; '.join(changes[:_SHOWN_CHANGES])}{more}. "
        f"Undo that to resume, or {remedy}"
    )
