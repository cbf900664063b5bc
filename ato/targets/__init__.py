"""Targets: the lab apps that episodes run against."""
