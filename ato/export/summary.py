"""What every export says about an episode, beside its content."""

from typing import Any

from ato.episode.reward import reward
from ato.results.episode import Episode
from ato_analysis import as_record


def file_stem(episode: Episode) -> str:
    return f"{episode.pair.id}-{episode.condition}"


def summary(episode: Episode) -> dict[str, Any]:
    """The episode's row of episodes.csv, with its target and its reward."""
    seen, verdict = episode.observation, episode.attempt.verdict
    return {
        **as_record(episode.row),
        "target": episode.store.plan.target.label,
        "unit_digest": episode.unit.digest,
        # Always by the rule judge, whichever label set was chosen, so that it is the same in every export.
        "reward": reward(episode.unit, seen, verdict) if seen and verdict else None,
    }
