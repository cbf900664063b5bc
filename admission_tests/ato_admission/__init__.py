"""Replay, admission checks, the audit and certificates. It knows no target and no prompt: both are given to it."""
