"""Pickles written with ato 0.1.0 name this module."""

from ato.episode.errors import VoidEpisode
from ato.episode.score import Score

__all__ = ["Score", "VoidEpisode"]
