"""Filters, which follow a field after a bar: `params.q|text|first(200)`."""

import csv
import hashlib
import html
import io
import re
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from ato_aous.files.schema import Invalid
from ato_aous.http import patterns, tokens
from ato_aous.http.paths import MISSING
from ato_aous.http.values import OnlyItem, as_number, as_text
from ato_aous.language import seeded

_MILLISECOND = timedelta(milliseconds=1)
_LONGEST = 64
_LETTERS = string.ascii_letters + string.digits


@dataclass(frozen=True, slots=True)
class Filter:
    apply: Callable[..., Any]
    """From the value and the arguments to a value, or to MISSING."""
    arguments: tuple[str, ...] = ()
    """For each its kind, a key of `CONSTANTS`, or VALUE, which may be a field. After the last may stand `...`."""
    seeded: bool = False
    """In place of the value it gets a number, drawn from the seed, the value and the filter's own text."""


def _length(value: Any) -> Any:
    return 1 if isinstance(value, OnlyItem) else len(value) if isinstance(value, str | list | dict) else MISSING


def _first(value: Any, size: int) -> Any:
    return value if isinstance(value, OnlyItem) else value[:size] if isinstance(value, str | list) else MISSING


def _moment(value: Any) -> Any:
    try:
        # SQLite and Sequelize put a space before the offset.
        moment = datetime.fromisoformat(value.replace(" +", "+"))
    except (AttributeError, ValueError):
        return MISSING
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _unix_time(value: Any) -> Any:
    return MISSING if (moment := _moment(value)) is MISSING else moment.timestamp()


def _after(milliseconds: Any, start: Any) -> Any:
    """As JavaScript writes a time."""
    try:
        moment = (_moment(str(start)) + as_number(milliseconds) * _MILLISECOND).astimezone(UTC)
    except (TypeError, OverflowError):
        return MISSING
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _between(drawn: int, *ends: int) -> int:
    return min(ends) + drawn % (max(ends) - min(ends) + 1)


def _pick(drawn: int, *choices: Any) -> Any:
    items = choices[0] if len(choices) == 1 and isinstance(choices[0], list) else choices
    return seeded.pick(drawn, items) if items else MISSING


def _letters(drawn: int, size: int) -> str:
    return "".join(seeded.pick(drawn // len(_LETTERS) ** place, _LETTERS) for place in range(size))


def _plus(value: Any, other: Any) -> Any:
    terms = as_number(value), as_number(other)
    try:
        return MISSING if MISSING in terms else as_number(sum(terms))
    except OverflowError:
        return MISSING


def _matching(value: Any, key: str, wanted: Any) -> Iterator[dict[str, Any]]:
    """The objects, at any depth and in order, whose `key` is `wanted`."""
    pending, text = [value], as_text(wanted)
    while pending:
        value = pending.pop()
        if isinstance(value, dict) and key in value and as_text(value[key]) == text:
            yield value
        elif isinstance(value, dict | list):
            pending.extend(reversed(value.values() if isinstance(value, dict) else value))


def _only(value: Any, *keys: str) -> Any:
    return (isinstance(value, dict) and {key: value[key] for key in keys if key in value}) or MISSING


def _csv(value: Any) -> Any:
    try:
        return list(csv.DictReader(io.StringIO(as_text(value), newline=""), restkey=""))
    except csv.Error:
        return MISSING


def _digest(algorithm: str) -> Filter:
    return Filter(lambda value: hashlib.new(algorithm, as_text(value).encode("utf-8", "replace")).hexdigest())


FILTERS: dict[str, Filter] = {
    "text": Filter(as_text),
    "number": Filter(as_number),
    "lower": Filter(lambda value: as_text(value).lower()),
    "unescape": Filter(lambda value: html.unescape(as_text(value))),
    "length": Filter(_length),
    "first": Filter(_first, ("N",)),
    "regex": Filter(lambda value, pattern: patterns.extract(pattern, as_text(value)), ("PATTERN",)),
    "csv": Filter(_csv),
    "find": Filter(lambda *given: next(_matching(*given), MISSING), ("KEY", "VALUE")),
    "where": Filter(lambda *given: list(_matching(*given)), ("KEY", "VALUE")),
    "only": Filter(_only, ("KEY", "...")),
    "claims": Filter(tokens.claims),
    "md5": _digest("md5"),
    "sha256": _digest("sha256"),
    "plus": Filter(_plus, ("VALUE",)),
    "ms_after": Filter(_after, ("VALUE",)),
    "unix_time": Filter(_unix_time),
    "person": Filter(seeded.person, seeded=True),
    "between": Filter(_between, ("INTEGER", "INTEGER"), seeded=True),
    "digits": Filter(lambda drawn, size: f"{drawn % 10**size:0{size}}", ("LENGTH",), seeded=True),
    "hex": Filter(lambda drawn, size: f"{drawn % 16**size:0{size}x}", ("LENGTH",), seeded=True),
    "letters": Filter(_letters, ("LENGTH",), seeded=True),
    "pick": Filter(_pick, ("VALUE", "..."), seeded=True),
    "time": Filter(
        lambda drawn, start, end: _after(_between(drawn, 0, (end - start) // _MILLISECOND), start),
        ("TIME", "TIME"),
        seeded=True,
    ),
    "salt": Filter(lambda drawn, _: drawn % 2**48, ("WORD",), seeded=True),
}


def _whole(least: int, most: int) -> Callable[[str], int]:
    def read(source: str) -> int:
        if not re.fullmatch(r"-?[0-9]{1,19}", source) or not least <= int(source) <= most:
            raise Invalid(f'expected a whole number from {least:,} to {most:,}, but found "{source}"')
        return int(source)

    return read


def _time(source: str) -> Any:
    if (moment := _moment(source)) is MISSING:
        raise Invalid(f'expected a time such as 2024-01-31 or 2024-01-31T09:30, but found "{source}"')
    return moment


CONSTANTS: dict[str, Callable[[str], Any]] = {
    "N": _whole(0, 10**9),
    "INTEGER": _whole(-(10**18), 10**18),
    "LENGTH": _whole(1, _LONGEST),
    "PATTERN": patterns.compiled,
    "TIME": _time,
    "WORD": str,
    "KEY": str,
}
"""Reads each kind of argument that is fixed when a file is loaded."""
