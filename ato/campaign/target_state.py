"""The app with which a campaign began. Episodes on another app would be pooled with those as if nothing had changed."""

from collections.abc import Collection
from pathlib import Path

from ato.agents.fingerprint import changes
from ato.campaign.preflight import target_faults
from ato.plan.freeze import LoadedCampaign
from ato.plan.frozen import Plan
from ato.plan.schedule import lab_seed
from ato.store import Store
from ato.targets import Fingerprint
from ato.units.app_files import folder_files

_EVENT = "target"


def fingerprint(plan: Plan) -> Fingerprint | None:
    """Of a new instance. None for a target that is already running, whose state moves on with every episode."""
    if not plan.target.fresh:
        return None
    with target_faults(), plan.target.start(lab_seed(plan)) as lab:
        return lab.fingerprint


def record(store: Store, design: LoadedCampaign, state: Fingerprint | None) -> None:
    fields = dict(state.fields) if state else {}
    if fields != _recorded(store, "fields"):
        store.add_event(_EVENT, fields=fields, files=_files(design, store.folder.path))


def file_changes(store: Store, design: LoadedCampaign) -> list[str]:
    stored = _recorded(store, "files")
    return [f"the target's {each}" for each in changes(stored, _files(design, store.folder.path))] if stored else []


def state_changes(store: Store, state: Fingerprint | None, earlier: Collection[str]) -> list[str]:
    """`earlier` are the fingerprints of the stored episodes."""
    if state is None or set(earlier) <= {state.digest}:
        return []
    fields = state.differences(Fingerprint(stored)) if (stored := _recorded(store, "fields")) else []
    # Release 0.1.0 kept only the digest of the whole.
    which = f"in {', '.join(fields)}" if fields else f"in one of {', '.join(state.fields)}"
    return [f"the target's fingerprint differs from that of the stored episodes, {which}"]


def _recorded(store: Store, part: str) -> dict[str, str]:
    return next((event.body[part] for event in reversed(store.events()) if event.key == _EVENT), {})


def _files(design: LoadedCampaign, out: Path) -> dict[str, str]:
    own = [design.base / name for name in ("runs", "certificates", design.settings.target or "") if name]
    return folder_files(design.plan.target, [*design.private_paths(out), *own])
