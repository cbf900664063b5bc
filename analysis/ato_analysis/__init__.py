"""Statistics, tables and figures over plain episode rows. This module loads neither scipy nor matplotlib."""

from ato_analysis.episodes.columns import as_record
from ato_analysis.episodes.errors import CohortError
from ato_analysis.episodes.reader import read_episodes
from ato_analysis.episodes.records import AttemptRow, Flow, Rating, ScheduledPair
from ato_analysis.episodes.rows import EpisodeRow, SequenceCounts
from ato_analysis.episodes.writer import write_episodes

__all__ = [
    "AttemptRow",
    "CohortError",
    "EpisodeRow",
    "Flow",
    "Rating",
    "ScheduledPair",
    "SequenceCounts",
    "as_record",
    "read_episodes",
    "write_episodes",
]
