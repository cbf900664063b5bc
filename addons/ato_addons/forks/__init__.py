"""Fresh processes in a few milliseconds, forked from a warm server that has only imported modules."""

from ato_addons.forks.owner import Child, ChildError, adopt, share, spawn, warm

__all__ = ["Child", "ChildError", "adopt", "share", "spawn", "warm"]
