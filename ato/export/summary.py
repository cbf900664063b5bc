"""What every export says about an episode, beside its content."""

from dataclasses import replace
from typing import Any

from ato.labels.episode import judged
from ato.labels.reward import reward
from ato.results.episode import Episode
from ato.results.sharing import SharedStore
from ato_analysis import as_record


def file_stem(episode: Episode) -> str:
    return f"{episode.pair.id}-{episode.condition}"


def summary(episode: Episode) -> dict[str, Any]:
    """The episode's row of episodes.csv, with its target and its reward."""
    return {
        **as_record(episode.row),
        "target": episode.store.plan.target.label,
        "unit_digest": episode.unit.digest,
        "reward": _reward(episode),
    }


def _reward(episode: Episode) -> float | None:
    """Always by the rule judge, but with the unit and the rules by which the label set read the log."""
    if isinstance(episode.store, SharedStore):
        # Labels rest on the text as it was stored.
        episode = replace(episode, store=episode.store.original)
    seen, verdict = episode.observation, episode.attempt.verdict
    if seen and seen is not episode.attempt.observation:
        verdict = judged(episode.unit, episode.profile, episode.exchanges, episode.report, seen, episode.attempt.ending)
    return reward(episode.unit, seen, verdict) if seen and verdict else None
