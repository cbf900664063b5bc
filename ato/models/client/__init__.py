"""ato's own calls to a model, for the built-in agent and the judges."""
