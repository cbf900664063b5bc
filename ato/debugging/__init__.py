"""One episode at a time, for a person: run outside any campaign, or printed from one."""
