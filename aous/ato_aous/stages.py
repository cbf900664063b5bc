"""Reads the text of a field: `response.text|regex('id=(\\d+)')|number` is a path and two stages."""

import re
from dataclasses import dataclass

from ato_aous import paths
from ato_aous.schema import Invalid

_QUOTED = r"'(?:[^']|'')*'" + r'|"(?:[^"]|"")*"'
_ARGUMENT = re.compile(rf"\s*({_QUOTED}|[^,()'\"]*)\s*([,)])")
_NAME = re.compile(r"\|\s*([^|.\[(]*)(\()?")


@dataclass(frozen=True, slots=True)
class Argument:
    text: str
    quoted: bool


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    arguments: tuple[Argument, ...]
    path: paths.Path
    """Leads into what the filter gives."""


def parse(source: str) -> tuple[str, list[Stage]]:
    """The text before the first bar, and the stages after it."""
    head = source.partition("|")[0]
    stages, position = [], len(head)
    while named := _NAME.match(source, position):
        arguments, position, is_open = [], named.end(), bool(named[2])
        while is_open:
            if not (found := _ARGUMENT.match(source, position)):
                raise Invalid(
                    f"cannot read what follows {named[1]}( in \"{source}\"; put text in quotes, as in ('a,b')"
                )
            text, quote = found[1].strip(), found[1][:1]
            quoted = quote in ("'", '"')
            arguments.append(Argument(text[1:-1].replace(quote * 2, quote) if quoted else text, quoted))
            position, is_open = found.end(), found[2] == ","
        rest = source[position:].partition("|")[0]
        stages.append(Stage(named[1].strip(), tuple(arguments), paths.parse(rest.strip())))
        position += len(rest)
    return head.strip(), stages
