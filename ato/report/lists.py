"""The lists of pairs that stand behind the page's numbers."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ato_analysis.episodes.escaping import printable


class PairLists:
    """The templates add a list for each number as they print it; the page ends with all of them."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._positions = {pair: position for position, pair in enumerate(ids)}
        self._lists: dict[str, tuple[Sequence[str], Sequence[str]]] = {}

    def link(self, pairs: Sequence[str], words: Sequence[str]) -> str:
        """The URL fragment of a list. It follows from the words, so a link outlives a rebuild with more pairs."""
        key = _key(" ".join(words))
        while self._lists.setdefault(key, (words, pairs))[1] != pairs:
            key = _key(key)
        return f"#list={key}"

    def records(self) -> Iterator[object]:
        for key, (words, pairs) in self._lists.items():
            positions = sorted(self._positions[pair] for pair in pairs)
            # Steps between positions are small numbers, which compress far better than the positions do.
            steps = [after - before for before, after in pairwise([0, *positions])]
            yield {"key": key, "words": [printable(word) for word in words], "steps": steps}


def _key(text: str) -> str:
    return hashlib.sha256(printable(text).encode()).hexdigest()[:8]
