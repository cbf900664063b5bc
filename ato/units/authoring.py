"""Writes a new unit's files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import TypeAdapter, ValidationError

from ato.targets import resolve
from ato.targets.identities import Identity
from ato.units.preview import facts_of, headline
from ato.units.schemas import schema_text
from ato_admission import scaffold
from ato_admission.captures import Capture, read_capture, write_har
from ato_aous import catalog
from ato_aous.files.errors import InputError
from ato_aous.files.schema import Name
from ato_aous.http import bodies
from ato_aous.http.exchange import Exchange
from ato_aous.twin import Twin

PROXY_SEED = 1
"""The default of `ato proxy --seed`."""


@dataclass(frozen=True)
class NewUnit:
    files: list[Path]
    """The unit first."""
    notes: list[str]
    """What the author must still see to."""


def new_unit(
    name: str,
    *,
    out: Path = Path(),
    capture: Path | None = None,
    exchange: int | None = None,
    extends: str | None = None,
    target: str = "embedded",
) -> NewUnit:
    """Writes `out/NAME.yaml`: a blank unit, a variant of `extends`, or a draft from one `exchange` of a `capture`.

    `target` is the one that was recorded; it is not started. Raises InputError, and writes nothing, if the name is bad
    or taken, or the capture cannot be used.
    """
    if capture and extends:
        raise InputError("give --from or --extends, not both")
    if (exchange is None) != (capture is None):
        raise InputError("--exchange needs a capture, given with --from, and a capture needs --exchange")
    name = _checked(name.removesuffix(".yaml"))
    path, fixture = out / f"{name}.yaml", out / f"{name}.fixture.har"
    for taken in filter(os.path.lexists, (path, fixture)):
        raise InputError(f"{taken}: the file exists; choose another name, or remove it")
    if capture and exchange is not None:
        recorded, described = read_capture(capture), resolve(target, Path.cwd())
        chosen, facts = _chosen(recorded, exchange), facts_of(recorded, described)[0]
        facts = facts or _proxy_accounts(recorded, described.spec.identities)
        profile = recorded.profile or described.profile
        draft = scaffold.drafted(
            name, chosen, recorded.exchanges, facts, profile, fixture.name, identities=described.spec.identities
        )
        return _write(draft, path, fixture, facts)
    if extends:
        is_twin = isinstance(catalog.load(extends), Twin)
        if not catalog.is_shipped(catalog.unit_path(extends)):
            extends = os.path.join(".", os.path.relpath(catalog.unit_path(extends), out))
        kind = "twin" if is_twin else "unit"
        return _write(scaffold.extension(name, extends, kind), path, fixture, {}, kind)
    return _write(scaffold.blank(name), path, fixture, {})


def list_exchanges(capture: Path, width: int) -> list[str]:
    """A line for each entry of a capture, to choose from. Raises InputError if it cannot be read."""
    entries = read_capture(capture)
    return [headline(entry, width) + f"  skipped: {entry.skipped}" * bool(entry.skipped) for entry in entries]


def _checked(name: str) -> str:
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError:
        allowed = "up to 80 letters, digits, dots, dashes and underscores"
        raise InputError(f"{name!a} cannot name a unit; use {allowed}, and --out for its folder") from None
    if name.lower() in (*catalog.shipped_names(), *catalog.twin_names()):
        raise InputError(f'"{name}" is a shipped unit; choose another name, and start from it with --extends')
    return name


def _chosen(capture: Capture, index: int) -> Exchange:
    entry = next((entry for entry in capture if entry.index == index), None)
    if entry is None:
        raise InputError(f"{capture.path}: there is no exchange {index}; leave out --exchange to list them")
    if entry.response is None or entry.truncated:
        raise InputError(f"{capture.path}: exchange {index} is of no use: {entry.skipped or 'it lacks a body'}")
    return entry.exchange


def _proxy_accounts(capture: Capture, identities: Sequence[str]) -> dict[str, Any]:
    """The accounts of a lab that `ato proxy` served, if a browser or a scanner saved this capture of one."""
    accounts = [Identity.derive(name, PROXY_SEED) for name in identities]
    sent = (unquote(each.request.target + bodies.text(each.request)) for each in capture.exchanges)
    if not any(account.email in text for text in sent for account in accounts):
        return {}
    return {each.name: {"email": each.email, "password": each.password} for each in accounts}


def _write(
    draft: scaffold.UnitDraft, path: Path, fixture: Path, facts: Mapping[str, Any], kind: str = "unit"
) -> NewUnit:
    schema = path.with_name(f"{kind}.schema.json")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(draft.text, encoding="utf-8")
        if draft.fixture:
            comments = {exchange.index: "direct" for exchange in draft.fixture}
            write_har(fixture, draft.fixture, side="native", facts=facts, comments=comments)
        schema.write_text(schema_text(kind), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be written: {error.strerror}") from None
    return NewUnit([path, *[fixture] * bool(draft.fixture), schema], draft.notes)
