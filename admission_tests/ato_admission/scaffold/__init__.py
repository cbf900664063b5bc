"""Writes the first draft of a unit."""

from ato_admission.scaffold.draft import Draft, blank, drafted, extension

__all__ = ["Draft", "blank", "drafted", "extension"]
