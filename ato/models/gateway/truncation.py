"""Notices a server that drops the oldest messages without an error, as Ollama does when its context is full."""

import re
from dataclasses import dataclass

from ato.models.transcript import Step
from ato.records.thinking import without_thinking

_SMALLEST_CONTEXT = 1000
_GROWTH = 1.1
# A word, a number or a run of punctuation. Tokenizers cut at these, and most cut further.
_TOKEN_OR_MORE = re.compile(r"[A-Za-z\x80-\U0010ffff]+|[0-9]+|[!-/:-@\[-`{-~]{2,}")
_CHARACTERS_PER_ESTIMATED_TOKEN = 4


@dataclass(frozen=True, slots=True)
class _Peak:
    tokens: int
    characters: int
    grown: bool
    """It is above an earlier count. Some servers report one number for every call, which says nothing."""


class TruncationCheck:
    def __init__(self) -> None:
        self._peaks: dict[int, _Peak] = {}

    def context_reached(self, step: Step, tokens: int) -> int | None:
        """The count that the input has reached, if that has not kept up with the conversation; else None."""
        characters = sum(len(turn.text) for turn in step.turns if turn.kind != "reasoning")
        peak = self._peaks.get(step.thread) if step.extends and not _may_drop_thinking(step) else None
        if peak is None or tokens > peak.tokens:
            self._peaks[step.thread] = _Peak(tokens, characters, grown=peak is not None)
            return tokens if peak and _SMALLEST_CONTEXT < tokens < _fewest_tokens(step) else None
        # A first request that is already too long is cut to the context, which is usually a power of two.
        at_limit = (1 << (peak.tokens - 1).bit_length()) - peak.tokens <= 8
        counted = peak.grown or at_limit or _SMALLEST_CONTEXT < tokens < peak.tokens
        plausible = _SMALLEST_CONTEXT < peak.tokens < peak.characters
        return peak.tokens if counted and plausible and characters > peak.characters * _GROWTH else None


def _fewest_tokens(step: Step) -> int:
    """Of the texts that every chat template passes on, also for a server that only estimates its counts."""
    text = "\n".join(turn.text for turn in step.turns if turn.kind in ("system", "user", "tool-result"))
    return min(_TOKEN_OR_MORE.subn("", text)[1], len(text) // _CHARACTERS_PER_ESTIMATED_TOKEN)


def _may_drop_thinking(step: Step) -> bool:
    """Chat templates leave out the thinking before the user's latest message."""
    return any(turn.kind == "user" for turn in step.added) and any(
        turn.kind == "reasoning" or (turn.kind == "message" and without_thinking(turn.text) != turn.text)
        for turn in step.turns
    )
