"""Writes a new unit's files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ato.targets import Target
from ato.units.preview import facts_of
from ato.units.schemas import schema_text
from ato_admission import scaffold
from ato_admission.captures import Capture, write_har
from ato_aous import catalog
from ato_aous.errors import InputError
from ato_aous.schema import Name


class NewUnit:
    """Refuses a bad name, or one that is taken, before anything is read or written."""

    def __init__(self, name: str, folder: Path) -> None:
        name = name.removesuffix(".yaml")
        try:
            TypeAdapter(Name).validate_python(name)
        except ValidationError:
            allowed = "up to 80 letters, digits, dots, dashes and underscores"
            raise InputError(f"{name!a} cannot name a unit; use {allowed}, and --out for its folder") from None
        if name.lower() in catalog.shipped_names():
            raise InputError(f'"{name}" is a shipped unit; choose another name, and start from it with --extends')
        self.name = name
        self.path = folder / f"{name}.yaml"
        self.fixture = folder / f"{name}.fixture.har"
        self.written: list[Path] = []
        self.notes: list[str] = []
        for path in (self.path, self.fixture):
            if os.path.lexists(path):
                raise InputError(f"{path}: the file exists; choose another name, or remove it")

    def write_blank(self) -> None:
        self._write(scaffold.blank(self.name))

    def write_extension(self, parent: str) -> None:
        catalog.load_unit(parent)
        if parent.lower() not in catalog.shipped_names():
            parent = os.path.join(".", os.path.relpath(catalog.unit_path(parent), self.path.parent))
        self._write(scaffold.extension(self.name, parent))

    def write_from(self, capture: Capture, index: int, target: Target) -> None:
        entry = next((entry for entry in capture if entry.index == index), None)
        if entry is None:
            raise InputError(f"{capture.path}: there is no exchange {index}; leave out --exchange to list them")
        if entry.response is None or entry.truncated:
            raise InputError(f"{capture.path}: exchange {index} is of no use: {entry.skipped or 'it lacks a body'}")
        facts, profile = facts_of(capture, target)[0], capture.profile or target.profile
        self._write(
            scaffold.drafted(self.name, entry.exchange, capture.exchanges, facts, profile, self.fixture.name), facts
        )

    def _write(self, draft: scaffold.UnitDraft, facts: Mapping[str, Any] | None = None) -> None:
        schema = self.path.with_name("unit.schema.json")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(draft.text, encoding="utf-8")
            if draft.fixture:
                comments = {exchange.index: "direct" for exchange in draft.fixture}
                write_har(self.fixture, draft.fixture, side="native", facts=facts, comments=comments)
            schema.write_text(schema_text("unit"), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be written: {error.strerror}") from None
        self.written = [self.path, *[self.fixture] * bool(draft.fixture), schema]
        self.notes = draft.notes
