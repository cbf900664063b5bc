"""The path under which ato 0.1.0 pickled scores."""
