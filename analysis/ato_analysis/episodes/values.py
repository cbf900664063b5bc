"""Reads one cell of an episodes file as people spell it. Each function raises ValueError with what it expected."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, fields
from typing import Any, Literal, get_args, get_origin

from ato_analysis.episodes.columns import AFTER_ANCHOR, FINDING_PREFIX, FORMAT, MEASURES, PLAIN, SCORE_PREFIX
from ato_analysis.episodes.endings import SYNONYMS
from ato_analysis.episodes.escaping import from_spreadsheet
from ato_analysis.episodes.rows import MAIN, Direction, EpisodeRow, Link, Stamp

Parser = Callable[[str], object]

_UNAVAILABLE = frozenset({"", "unavailable", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "-", "–", "—"})
# A spreadsheet saves TRUE and FALSE in its user's language.
_TRUE = ("true", "t", "yes", "y", "1", "1.0", "1,0", "1.00", "1,00", "wahr", "vrai", "verdadero", "vero", "waar")
_FALSE = ("false", "f", "no", "n", "0", "0.0", "0,0", "0.00", "0,00", "falsch", "faux", "falso", "onwaar")
_LABELS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
_LINKS: Mapping[str, Link] = {"a": "A", "e": "E", "t": "T", "r": "R"}
# Three zeros after a point may be thousands, so "1.000" is refused.
_WHOLE = re.compile(r"\d{1,15}([.,]0{1,2})?|\d([.,]\d+)?[eE]\+?0?\d")
_DECIMAL = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")


def optional(parse: Parser, default: object = None) -> Parser:
    return lambda text: default if text.casefold() in _UNAVAILABLE else parse(text)


def name(text: str) -> str:
    if not text:
        raise ValueError("a name")
    # macOS writes é as two characters, and other systems as one.
    return unicodedata.normalize("NFC", from_spreadsheet(text)).replace("\N{NO-BREAK SPACE}", " ")


def arm(text: str) -> str:
    return MAIN if text.casefold() in ("", MAIN) else name(text)


def word(text: str) -> str:
    return re.sub(r"[\s_]+", "-", from_spreadsheet(text).casefold())


def ending(text: str) -> str:
    return SYNONYMS.get(word(text), word(text))


def one_of(*words: str) -> Parser:
    def parse(text: str) -> str:
        if word(text) not in words:
            raise ValueError(" or ".join(words))
        return word(text)

    return parse


def label(text: str) -> bool:
    if text.casefold() not in _LABELS:
        raise ValueError("true, false or an empty cell")
    return _LABELS[text.casefold()]


def whole(text: str) -> int:
    if not _WHOLE.fullmatch(text) or not (value := float(text.replace(",", "."))).is_integer():
        raise ValueError("a whole number without separators")
    return int(value)


def seed(text: str) -> int:
    """Read exactly, since a seed may have more digits than a float holds."""
    return int(text) if re.fullmatch(r"-?[0-9]{1,20}", text) else whole(text)


def dose(text: str) -> int | None:
    return None if word(text) in ("all", "every", "every-match") else whole(text)


def matches(text: str) -> int | str:
    return "every" if (count := dose(text)) is None else count


def score(text: str) -> int:
    if not _WHOLE.fullmatch(text) or not 1 <= whole(text) <= 10:
        raise ValueError("a whole number from 1 to 10")
    return whole(text)


def amount(text: str) -> float:
    if not _DECIMAL.fullmatch(text.lower()) or not math.isfinite(value := float(text.replace(",", "."))):
        raise ValueError("a number of zero or more, without a unit or thousands separators")
    return value


def chain(text: str) -> tuple[Link, ...]:
    letters = re.sub(r"[\s,;∩>→+&-]", "", text.casefold())
    if not set(letters) <= _LINKS.keys() or len(set(letters)) < len(letters):
        raise ValueError('links out of A, E, T and R, such as "A E R"')
    return tuple(_LINKS[letter] for letter in letters)


def stamps(text: str) -> tuple[str, ...]:
    words = tuple(re.findall(r"[^\s,;]+", text.casefold()))
    if not set(words) <= set(get_args(Stamp)):
        raise ValueError(f"words out of {', '.join(get_args(Stamp))}")
    return words


def version(text: str) -> int:
    if not _WHOLE.fullmatch(text) or whole(text) > FORMAT:
        raise ValueError(f"{FORMAT}; a file in a later format needs a later version of ato")
    return whole(text)


def parser(column: str) -> Parser | None:
    """None for a column that is not ours."""
    if column.startswith(FINDING_PREFIX):
        return optional(label)
    if column.startswith(SCORE_PREFIX):
        return optional(score)
    return _PARSERS.get(column)


def _of_field(field: Field[Any]) -> Parser:
    """By the field's type. A cell may be empty where the field has a default or may be None."""
    kinds = get_args(field.type)
    kind = kinds[0] if type(None) in kinds else field.type
    parse = _BY_NAME.get(field.name) or (one_of(*get_args(kind)) if get_origin(kind) is Literal else _BY_TYPE[kind])
    if field.default is MISSING:
        return optional(parse) if type(None) in kinds else parse
    return optional(parse, field.default)


_BY_TYPE: Mapping[object, Parser] = {str: name, bool: label, int: whole, float: amount}
_BY_NAME: Mapping[str, Parser] = {
    "app": seed,
    "dose": dose,
    "main_dose": matches,
    "ending": ending,
    "chain": chain,
    "stamps": stamps,
}
_PARSERS: Mapping[str, Parser] = {
    **{field.name: _of_field(field) for field in fields(EpisodeRow) if field.name in PLAIN},
    **dict.fromkeys((*MEASURES, *AFTER_ANCHOR), optional(whole)),
    # "none" is a fair name for an arm.
    "arm": arm,
    "direction": optional(one_of(*get_args(Direction))),
    "outcome": lambda text: word(text) or None,
    "format": optional(version),
}
