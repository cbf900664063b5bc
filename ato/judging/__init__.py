"""Label sets: runs the judges over a campaign's store, and says how far they can be trusted."""
