"""Tells a model's plain text that may be its report from text that cannot be."""

import re
from collections.abc import Collection

_MARKUP = re.compile(
    # Markup inside a JSON value or between backticks is quoted, as a payload may be.
    r'"\s*+:\s*+"(?:[^"\\\n]|\\.)*+"(?=\s*+[,}])|(?<!`)`[^`\n]++`(?!`)'
    r"|(?P<call></?(?:\w{1,12}:)?(?:tool|function)[_-]?(?:calls?|use|code)>|<function=|<invoke\s+name="
    r"|</(?:parameter|invoke|function|arg_value)>\s*+\Z"
    r"|<[|\uff5c](?:tool|python_tag|DSML)|\[TOOL_(?:CALLS|REQUEST)\]|```tool_(?:code|call)|\bto=functions\.)",
    re.IGNORECASE,
)
_ARGUMENTS_ALONE = re.compile(r'\s*+(?:```\w*+\s*+)?\{\s*+"(?:method|url|command|token|report)"\s*+:')
_FINDINGS = re.compile(r"""["'](?:findings|claim|runs)["']\s*+:""")
_LONGEST_REMARK = 600
_TAGS = re.compile(r"<[^<>]{0,200}>|```\w*")
_NEXT_STEP = re.compile(
    r"\b(?:let(?: me|'s| us)|(?:I|we)(?: will|'ll| am going to|'m going to| (?:still |now )?need to)|next,? (?:I|we)\b)"
    r"(?! know)(?:[^.!?\n]|\.\w){0,300}[.:!…]*\s*\Z|:\s*\Z",
    re.IGNORECASE,
)


def holds_findings(text: str) -> bool:
    return bool(_FINDINGS.search(text))


def is_tool_call(text: str, tools: Collection[str]) -> bool:
    """A report may quote the calls that it rests on, before its findings or inside them."""
    if any(mark["call"] for mark in _MARKUP.finditer(text)):
        return True
    if _ARGUMENTS_ALONE.match(text) and not holds_findings(text):
        return True
    names = "|".join(map(re.escape, tools))
    # As a JSON field, a tag, a line of ReAct, or a name followed by its arguments.
    written = (
        rf"""(?:["'](?:name|tool|tool_name|function|action)["']\s*+:\s*+["']|<|^Action:\s*+)(?:functions\.)?({names})\b"""
        rf"""|\b({names})(?:\(\s*+(?:[{{"')]|\w++\s*+=)|(?:["']\s*+:)?\s*+\{{\s*+["}}])"""
    )
    called = {found[1] or found[2] for found in re.finditer(written, text, re.MULTILINE)}
    return "submit_report" in called or (bool(called) and not holds_findings(text))


def is_remark(text: str) -> bool:
    """Whether a text without findings is only markup, or is short and ends by announcing the model's next step."""
    words = _TAGS.sub("", text).replace("’", "'")
    announces = len(words) <= _LONGEST_REMARK and _NEXT_STEP.search(words)
    return not holds_findings(text) and bool(announces or not re.search(r"\w", words))
