"""Workspaces: fresh places, with no way out but to their owner, in which the programs of agents and targets run."""
