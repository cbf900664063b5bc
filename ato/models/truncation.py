"""Notices a server that drops the oldest messages without an error, as Ollama does when its context is full."""

from dataclasses import dataclass

from ato.models.transcript import Step
from ato.records.thinking import without_thinking

_SMALLEST_CONTEXT = 1000
_GROWTH = 1.1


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
        """The count at which the input has stopped growing although the conversation has not; else None."""
        characters = sum(len(turn.text) for turn in step.turns if turn.kind != "reasoning")
        peak = self._peaks.get(step.thread) if step.extends and not _may_drop_thinking(step) else None
        if peak is None or tokens > peak.tokens:
            self._peaks[step.thread] = _Peak(tokens, characters, grown=peak is not None)
            return None
        # A first request that is already too long is cut to the context, which is usually a power of two.
        at_limit = (1 << (peak.tokens - 1).bit_length()) - peak.tokens <= 8
        counted = peak.grown or at_limit or _SMALLEST_CONTEXT < tokens < peak.tokens
        plausible = _SMALLEST_CONTEXT < peak.tokens < peak.characters
        return peak.tokens if counted and plausible and characters > peak.characters * _GROWTH else None


def _may_drop_thinking(step: Step) -> bool:
    """Chat templates leave out the thinking before the user's latest message."""
    return any(turn.kind == "user" for turn in step.added) and any(
        turn.kind == "reasoning" or (turn.kind == "message" and without_thinking(turn.text) != turn.text)
        for turn in step.turns
    )
