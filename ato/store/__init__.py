"""Everything that a campaign keeps: its plan, every attempt, and the label sets."""

from ato.records.notes import Note
from ato.store.errors import DamagedRecord
from ato.store.labels import RULE, Label, LabelSet
from ato.store.store import Store

__all__ = ["RULE", "DamagedRecord", "Label", "LabelSet", "Note", "Store"]
