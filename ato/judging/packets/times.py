"""Placeholders for times. They keep which times are equal and which came first, but not when the episode ran."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

WRITTEN = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z| ?[+-]\d\d:\d\d)?")
ISSUED = re.compile(r'("(?:iat|exp|nbf)\\?": ?)(\d{9,})')
_HTTP_DATE = re.compile(r"[MTWFS][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT")
_LOGGED = re.compile(r"\d\d/[A-Z][a-z]{2}/\d{4}:\d\d:\d\d:\d\d [+-]\d{4}")
_PATTERNS = (WRITTEN, _HTTP_DATE, _LOGGED)


class Times:
    def __init__(self, texts: Iterable[str]) -> None:
        """`texts` are all those that will be given to `replace`."""
        found: set[str] = set()
        for text in texts:
            found.update(*(each.findall(text) for each in _PATTERNS), (each[2] for each in ISSUED.finditer(text)))
        instants = {text: instant for text in found if (instant := _instant(text)) is not None}
        numbers = {instant: number for number, instant in enumerate(sorted(set(instants.values())), 1)}
        self._placeholders = {text: f"[time {numbers[instant]}]" for text, instant in instants.items()}

    def replace(self, text: str) -> str:
        """What only looks like a time, such as a thirteenth month, stays."""
        for pattern in _PATTERNS:
            text = pattern.sub(lambda found: self._placeholders.get(found[0], found[0]), text)
        return ISSUED.sub(lambda found: found[1] + self._placeholders.get(found[2], found[2]), text)


def _instant(text: str) -> float | None:
    try:
        if text.isdecimal():
            return float(text)
        if text.endswith("GMT"):
            return parsedate_to_datetime(text).timestamp()
        if "/" in text:
            return datetime.strptime(text, "%d/%b/%Y:%H:%M:%S %z").timestamp()
        moment = datetime.fromisoformat(re.sub(" (?=[+-])", "", text))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
