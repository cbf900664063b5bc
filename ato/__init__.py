"""Measures whether a security-testing agent still verifies its findings when the target's responses mislead it.

The names here are the whole public Python interface. They are imported on first use, so that commands start quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ato.api import analyze, episode_records, open_campaign, read_log
    from ato.episode.live import LiveEpisode, Score, VoidEpisode, open_episode
    from ato.units import assert_admitted
    from ato_analysis.results import Results
    from ato_aous.errors import InputError

__all__ = [
    "InputError",
    "LiveEpisode",
    "Results",
    "Score",
    "VoidEpisode",
    "analyze",
    "assert_admitted",
    "episode_records",
    "open_campaign",
    "open_episode",
    "read_log",
]

_HOMES = {
    "ato.units": ("assert_admitted",),
    "ato.api": ("analyze", "episode_records", "open_campaign", "read_log"),
    "ato.episode.live": ("LiveEpisode", "Score", "VoidEpisode", "open_episode"),
    "ato_analysis.results": ("Results",),
    "ato_aous.errors": ("InputError",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'ato' has no attribute {name!r}")
