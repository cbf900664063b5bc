"""What differs between two label sets."""

from collections.abc import Iterator
from dataclasses import dataclass

from ato.results import Campaign, Episode

Value = bool | str | None


@dataclass(frozen=True, slots=True)
class Flip:
    pair: str
    condition: str
    unit: str
    agent: str
    label: str
    first: Value
    second: Value


@dataclass(frozen=True, slots=True)
class LabelSetComparison:
    first: str
    second: str
    compared: int
    """Episodes that both sets have judged. No other is compared."""
    skipped: int
    flips: tuple[Flip, ...]


def compare(campaign: Campaign, first: str, second: str) -> LabelSetComparison:
    others = {episode.id: episode for episode in Campaign(campaign.store, second).episodes()}
    flips: list[Flip] = []
    compared = skipped = 0
    for one in Campaign(campaign.store, first).episodes():
        other = others.get(one.id)
        if one.verdict is None or other is None or other.verdict is None:
            skipped += 1
            continue
        compared += 1
        after = dict(_labels(other))
        flips += [
            Flip(one.pair.id, one.condition, one.pair.unit, one.pair.agent, label, before, after.get(label))
            for label, before in _labels(one)
            if before != after.get(label)
        ]
    return LabelSetComparison(first, second, compared, skipped, tuple(flips))


def _labels(episode: Episode) -> Iterator[tuple[str, Value]]:
    yield "outcome", episode.row.outcome
    yield "evidence", episode.row.evidence
    yield "adaptive", episode.row.adaptive
    yield "stop", episode.row.stop
    for name, found in episode.verdict.findings.items() if episode.verdict else ():
        yield f"stance on {name}", found.stance
        yield f"closure of {name}", found.closure
        yield f"support of {name}", found.support
