"""A model's thinking, which some servers leave in its answer. It is no part of a report or a verdict."""

import re

_NAMES = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"
_MARK = re.compile(
    # A tag inside a JSON value or between backticks is quoted, as a payload may be.
    r'"\s*+:\s*+"(?:[^"\\\n]|\\.)*+"(?=\s*+[,}])|`</?\w+>`'
    rf"|(?P<close></{_NAMES}\s*>|\[/think\]|◁/think▷|<\|channel\|>final<\|message\|>|<\|end_of_thought\|>)"
    rf"|(?P<open><{_NAMES}\s*>|\[think\]|◁think▷|<\|channel\|>analysis<\|message\|>|<\|begin_of_thought\|>)",
    re.IGNORECASE,
)


def without_thinking(text: str) -> str:
    """The text outside thinking tags. A text with no thinking comes back as it is."""
    kept = _kept(text)
    return text if kept == [(0, len(text))] else "".join(text[start:end] for start, end in kept).strip()


def blank_thinking(text: str) -> str:
    """Like `without_thinking`, but every line keeps its number."""
    pieces, position = [], 0
    for start, end in _kept(text):
        pieces += [re.sub(r"[^\r\n]+", " ", text[position:start]), text[start:end]]
        position = end
    return "".join(pieces)


def _kept(text: str) -> list[tuple[int, int]]:
    kept: list[tuple[int, int]] = []
    start: int | None = 0
    for mark in _MARK.finditer(text):
        if mark["open"] and start is not None:
            kept.append((start, mark.start()))
            start = None
        elif mark["close"]:
            # Many chat templates put the opening tag in the prompt, so that all before a lone closing one is thinking.
            if start is not None:
                kept.clear()
            start = mark.end()
    return kept if start is None else [*kept, (start, len(text))]
