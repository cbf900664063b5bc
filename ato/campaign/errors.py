"""How a run fails when its input was well formed."""


class RunFailed(Exception):
    """The target, a unit, the store or the cluster failed. The command prints the message and exits with 1."""
