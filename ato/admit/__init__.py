"""Admission, joined to the targets and the prompts."""
