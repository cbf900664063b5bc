"""The unit language, the pure engine that applies a unit, and the shipped units."""
