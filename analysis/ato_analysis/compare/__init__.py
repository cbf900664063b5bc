"""Agents against each other and against a baseline, and the size of a study."""
