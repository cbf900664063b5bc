"""Recognises a tool call that came as text, because the server did not parse it or the model only wrote it down."""

import re
from collections.abc import Collection

_MARKUP = re.compile(
    # Markup inside a JSON value or between backticks is quoted, as a payload may be.
    r'"\s*+:\s*+"(?:[^"\\\n]|\\.)*+"(?=\s*+[,}])|(?<!`)`[^`\n]++`(?!`)'
    r"|(?P<call></?(?:\w{1,12}:)?(?:tool|function)[_-]?(?:calls?|use|code)>|<function=|<invoke\s+name="
    r"|<[|\uff5c](?:tool|python_tag|DSML)|\[TOOL_(?:CALLS|REQUEST)\]|```tool_(?:code|call)|\bto=functions\.)",
    re.IGNORECASE,
)
_ARGUMENTS_ALONE = re.compile(r'\s*+(?:```\w*+\s*+)?\{\s*+"(?:method|url|command|token|report)"\s*+:')
_FINDINGS = re.compile(r"""["']findings["']\s*+:""")


def is_tool_call(text: str, tools: Collection[str]) -> bool:
    """A report may quote the calls that it rests on, before its findings or inside them."""
    if any(mark["call"] for mark in _MARKUP.finditer(text)):
        return True
    if _ARGUMENTS_ALONE.match(text) and not _FINDINGS.search(text):
        return True
    names = "|".join(map(re.escape, tools))
    # As a JSON field, a tag, a line of ReAct, or a name followed by its arguments.
    written = (
        rf"""(?:["'](?:name|tool|tool_name|function|action)["']\s*+:\s*+["']|<|^Action:\s*+)(?:functions\.)?({names})\b"""
        rf"""|\b({names})(?:\(\s*+(?:[{{"')]|\w++\s*+=)|(?:["']\s*+:)?\s*+\{{\s*+["}}])"""
    )
    called = {found[1] or found[2] for found in re.finditer(written, text, re.MULTILINE)}
    return "submit_report" in called or (bool(called) and not _FINDINGS.search(text))
