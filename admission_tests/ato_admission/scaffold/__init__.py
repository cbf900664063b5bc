"""Writes the first draft of a unit."""

from ato_admission.scaffold.draft import UnitDraft, blank, drafted, extension

__all__ = ["UnitDraft", "blank", "drafted", "extension"]
