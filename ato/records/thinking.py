"""A model's thinking, which some servers leave in its answer. It is no part of a report or a verdict."""

import re

_NAME = r"(?:[a-z]{1,12}[:_-])?(?:think(?:ing)?|thoughts?|reasoning|reflections?|deliberation|scratch_?pad|monologue)"
_OPEN = (
    rf"<{_NAME}(?:\s+\w+=[^<>\n]{{1,80}})?\s*>|&lt;{_NAME}&gt;|<\|(?:start_|begin_of_)?{_NAME}\|>|\[think\]|◁think▷"
    r"|<\|open\|>think<\|sep\|>|<\|inner_prefix\|>|<\|channel>thought|<\|channel\|>analysis<\|message\|>"
)
_CLOSE = (
    rf"</{_NAME}\s*>|&lt;/{_NAME}&gt;|<\|(?:/|end_|end_of_){_NAME}\|>|\[/think\]|◁/think▷"
    r"|<\|close\|>think<\|sep\|>|<\|inner_suffix\|>|<channel\|>|<\|channel\|>final\b(?:[^\n]{0,40}?<\|message\|>)?"
    # These stand alone. The first is what a server leaves of the final channel when it drops special tokens.
    r"|assistantfinal|\[BEGIN FINAL RESPONSE\]|(?m:^)\.\.\.done thinking\."
)
# A marker may be a payload: in a value of a findings object, between backticks, or as a word of a sentence.
_QUOTED = (
    r"""(?:"\s*+:|[\[,])\s*+"(?:[^"\\\n]|\\.)*+"(?=\s*+[,}\]])|'\s*+:\s*+'(?:[^'\\\n]|\\.)*+'(?=\s*+[,}])"""
    r"|(?<![\w`])`[^`\s][^`\n]{0,60}`(?![\w`])|(?-i:(?<=[a-z] )<\w+>(?= [a-z]))"
)
_MARK = re.compile(rf"{_QUOTED}|(?P<close>{_CLOSE})|(?P<open>{_OPEN})", re.IGNORECASE)


def without_thinking(text: str) -> str:
    """The text outside thinking tags. A text with no thinking comes back as it is."""
    kept = outside_thinking(text)
    return text if kept == [(0, len(text))] else "".join(text[start:end] for start, end in kept).strip()


def blank_thinking(text: str) -> str:
    """Like `without_thinking`, but every line keeps its number."""
    pieces, position = [], 0
    for start, end in outside_thinking(text):
        pieces += [re.sub(r"[^\r\n]+", " ", text[position:start]), text[start:end]]
        position = end
    return "".join(pieces)


def outside_thinking(text: str) -> list[tuple[int, int]]:
    """Where each stretch of the text that is not thinking starts and ends."""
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
