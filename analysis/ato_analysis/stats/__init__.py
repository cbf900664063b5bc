"""Estimates, intervals and tests over pairs of episodes."""
