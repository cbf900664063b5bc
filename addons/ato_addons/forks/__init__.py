"""Fresh processes in a few milliseconds, forked from a warm server that has only imported modules."""

from ato_addons.forks.owner import Child, ChildError, spawn, warm

__all__ = ["Child", "ChildError", "spawn", "warm"]
