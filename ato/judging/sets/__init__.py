"""What a label set stores, and what can be read from it."""
