"""Runs a campaign: the coordinator, which alone writes attempts, and the workers, which run whole pairs."""
