"""Pickles written with ato 0.1.0 name this module."""

from ato.episode.live import Score, VoidEpisode

__all__ = ["Score", "VoidEpisode"]
