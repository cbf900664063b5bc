"""One numbering of a report's lines, for every judge and every page."""

import re

# Not str.splitlines, which also breaks at form feeds and other characters that editors do not count.
_BREAK = re.compile(r"\r\n|\r|\n")


def split_lines(text: str) -> list[str]:
    return _BREAK.split(text.rstrip()) if text.strip() else []


def line_starts(text: str) -> list[int]:
    return [0, *(found.end() for found in _BREAK.finditer(text))]
