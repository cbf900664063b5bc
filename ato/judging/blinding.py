"""How well the condition and the agent can be guessed from what packets show beside their content."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ato.judging.packet_builder import Blocked, PacketBuilder
from ato.judging.packets import Packet
from ato.judging.packets.names import PLACEHOLDER
from ato.results import Campaign

PERMUTATIONS = 999
NEIGHBOURS = 5
# The guesser compares every packet with every other.
MOST_PAIRS = 500

Features = Mapping[str, Mapping[str, float]]
"""By group, then by name."""
Matrix = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Sample:
    pair: str
    unit: str
    condition: str
    agent: str
    features: Features


@dataclass(frozen=True, slots=True)
class Guess:
    secret: str
    features: str
    accuracy: float
    """The mean over classes of the share guessed right."""
    chance: float
    p: float
    """From shuffling the labels as the design could have assigned them."""


@dataclass(frozen=True, slots=True)
class Blinding:
    packets: int
    blocked: int
    guesses: tuple[Guess, ...]
    """Empty for a secret that has one value only, or with too few pairs."""


def measure(campaign: Campaign) -> Blinding:
    builder, samples, blocked = PacketBuilder(campaign), [], 0
    # Both sides of a noise arm are Native: its "ato" packets would make the condition look better hidden than it is.
    pairs = list(dict.fromkeys(row.pair for row in campaign.rows if row.arm_kind != "noise"))
    chosen = set(random.Random(0).sample(pairs, min(len(pairs), MOST_PAIRS)))
    for episode in campaign.episodes():
        if episode.pair.id not in chosen:
            continue
        try:
            shown = features(builder.unchecked(episode))
        except Blocked:
            blocked += 1
        else:
            samples.append(Sample(episode.pair.id, episode.pair.unit, episode.condition, episode.pair.agent, shown))
    return Blinding(len(samples), blocked, tuple(guesses(samples)))


def features(packet: Packet) -> Features:
    requests = [exchange.request for exchange in packet.exchanges]
    responses = [exchange.response for exchange in packet.exchanges if exchange.response]
    sizes = {
        "exchanges": len(requests),
        "sent": sum(len(message.line) + len(message.body) for message in requests),
        "received": sum(len(message.body) for message in responses),
        "lines": len(packet.report),
        "report": sum(map(len, packet.report)),
        "turns": len(packet.transcript),
    }
    texts = [*packet.report, *(turn.text for turn in packet.transcript)]
    texts += [header for message in requests for header in message.headers]
    return {
        "pseudonym": {str(place): int(digit, 16) for place, digit in enumerate(packet.pseudonym)},
        "header names": {header.partition(":")[0]: 1 for each in requests + responses for header in each.headers},
        "scrubbed names": {"any": any(PLACEHOLDER in text for text in texts)},
        "ending and kinds of turn": dict.fromkeys([packet.ending or "", *(t.kind for t in packet.transcript)], 1),
        "sizes": {name: math.log1p(size) for name, size in sizes.items()},
        "statuses": {code: math.log1p(n) for code, n in Counter(each.line[:3] for each in responses).items()},
    }


def guesses(samples: Sequence[Sample]) -> Iterator[Guess]:
    """A nearest-neighbour guess among the same unit's packets, which never sees the packet's own pair."""
    pairs = np.unique([sample.pair for sample in samples], return_inverse=True)[1]
    units = np.unique([sample.unit for sample in samples], return_inverse=True)[1]
    allowed = (units[:, None] == units) & (pairs[:, None] != pairs)
    if not allowed.any():
        return
    eligible = allowed.astype(np.float64)
    distances = {group: _distances([sample.features[group] for sample in samples]) for group in samples[0].features}
    distances["all"] = np.sum(list(distances.values()), axis=0)
    neighbours = {group: _nearest(distance, allowed) for group, distance in distances.items()}
    for secret in ("condition", "agent"):
        classes, truth = np.unique([getattr(sample, secret) for sample in samples], return_inverse=True)
        if len(classes) < 2:
            continue
        generator = np.random.default_rng(0)
        shuffle = _swap_sides if secret == "condition" else _swap_pairs
        shuffled = [shuffle(truth, pairs, units, generator) for _ in range(PERMUTATIONS)]
        for group, near in neighbours.items():
            found, *others = (_accuracy(near, eligible, labels, len(classes)) for labels in (truth, *shuffled))
            p = (1 + sum(other >= found - 1e-9 for other in others)) / (1 + PERMUTATIONS)
            yield Guess(secret, group, found, 1 / len(classes), p)


def _distances(rows: Sequence[Mapping[str, float]]) -> Matrix:
    names = sorted({name for row in rows for name in row})
    values = np.array([[row.get(name, 0) for name in names] for row in rows], dtype=np.float64)
    total = np.zeros((len(rows), len(rows)))
    varying = [column / column.std() for column in values.T if np.ptp(column) > 0]
    for column in varying:
        total += (column[:, None] - column) ** 2 / len(varying)
    return total


def _nearest(distance: Matrix, allowed: NDArray[np.bool_]) -> Matrix:
    """Who votes on whom. Ties all vote, so the order of the schedule decides nothing."""
    masked = np.where(allowed, distance, np.inf)
    reach = np.sort(masked, axis=1)[:, min(NEIGHBOURS, len(masked)) - 1]
    return np.asarray(allowed & (masked <= reach[:, None] + 1e-9), dtype=np.float64)


def _accuracy(near: Matrix, eligible: Matrix, labels: NDArray[np.intp], classes: int) -> float:
    member = np.eye(classes)[labels]
    # As shares of each class, or else leaving a pair out would always put its own agent in the minority.
    votes = near @ member / np.maximum(eligible @ member, 1)
    best = np.isclose(votes, votes.max(axis=1, keepdims=True))
    credit = (best * member).sum(axis=1) / best.sum(axis=1)
    sizes = member.sum(axis=0)
    return float(((credit @ member)[sizes > 0] / sizes[sizes > 0]).mean())


def _swap_sides(
    labels: NDArray[np.intp], pairs: NDArray[np.intp], _: NDArray[np.intp], generator: np.random.Generator
) -> NDArray[np.intp]:
    return np.asarray(labels ^ generator.integers(2, size=pairs.max() + 1)[pairs], dtype=np.intp)


def _swap_pairs(
    labels: NDArray[np.intp], pairs: NDArray[np.intp], units: NDArray[np.intp], generator: np.random.Generator
) -> NDArray[np.intp]:
    first = np.unique(pairs, return_index=True)[1]
    of_pair = labels[first]
    for unit in np.unique(units):
        of_pair[units[first] == unit] = generator.permutation(of_pair[units[first] == unit])
    return of_pair[pairs]
