"""Targets: the lab apps that episodes run against."""

from ato.targets.fingerprint import Fingerprint
from ato.targets.identities import Identity
from ato.targets.instance import Health, TargetFault
from ato.targets.lab import Lab
from ato.targets.prefetch import Prefetcher
from ato.targets.resolution import resolve
from ato.targets.target import Target

__all__ = ["Fingerprint", "Health", "Identity", "Lab", "Prefetcher", "Target", "TargetFault", "resolve"]
