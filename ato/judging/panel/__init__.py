"""Model judges, which decide closure, support and the stop state from packets alone."""
