"""Agents: whatever works an episode through its proxy."""
