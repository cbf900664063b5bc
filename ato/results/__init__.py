"""A campaign's folder, read as episodes and as the rows that the analysis takes."""

from ato.results.campaign import Campaign, load
from ato.results.episode import Episode

__all__ = ["Campaign", "Episode", "load"]
