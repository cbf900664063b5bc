"""Judges decide closure, support and the stop state. None of them can reach the store."""
