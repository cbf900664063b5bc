"""Parses YAML into plain data that remembers its lines, within fixed limits, and without running anything."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from ato_aous.files.errors import InputError

MAX_DEPTH = 40
MAX_VALUES = 50_000

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30}|[1-9][0-9]{0,2}(_[0-9]{3})+)")
_FLOAT = re.compile(r"[-+]?((0|[1-9][0-9]{0,30})?\.[0-9]+([eE][-+]?[0-9]{1,2})?|[1-9][0-9]{0,30}[eE][-+]?[0-9]{1,2})")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class YamlMapping(dict[str, Any]):
    def __init__(self, place: str) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str, str] = {}

    def take(self, key: str, other: "YamlMapping") -> None:
        self[key] = other[key]
        self.places[key] = other.places[key]


class YamlList(list[Any]):
    def __init__(self, place: str) -> None:
        super().__init__()
        self.place = place
        self.places: list[str] = []


def parse(text: str, name: str) -> Any:
    """Scalars are read as in YAML 1.2, so `no`, `07` and dates stay text."""
    try:
        return _Builder(yaml.parse(text, Loader=_LOADER), name).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line if mark else 0
        raise InputError(f"{name}:{line + 1}: {_cause(error, text, line)}") from None
    except yaml.YAMLError:
        control = re.search(r"[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]", text)
        line = text.count("\n", 0, control.start() if control else 0)
        raise InputError(f"{name}:{line + 1}: this line holds a control character; is it a text file?") from None


def dump(data: Any) -> str:
    """YAML that `parse` reads back as the same data."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


class _Dumper(yaml.SafeDumper):
    """PyYAML decides what to quote by YAML 1.1, in which `1e3` and `nUll` are text."""


_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, None if _plain(text) is text else "'"),
)


def _cause(error: yaml.MarkedYAMLError, text: str, line: int) -> str:
    source = "".join(text.splitlines()[line : line + 1])
    indent = source[: len(source) - len(source.lstrip())]
    if "\t" in indent:
        return "this line is indented with a tab; YAML needs spaces"
    if source.startswith("```"):
        return "this is a Markdown code fence; remove it and the one at the end"
    if line and re.match(r"[^:]*:\xa0", text.splitlines()[line - 1]):
        return "the line above has a no-break space after its colon; replace it with a plain one"
    if "\xa0" in source:
        return "this line holds a no-break space; replace it with a plain one"
    if "nesting depth" in str(error.problem):
        return f"nested more than {MAX_DEPTH} levels deep"
    hint = '; put a value that holds "${...}" in quotes' if "${" in source else ""
    return f"not valid YAML: {' '.join(filter(None, (error.problem, error.context)))}{hint}"


def _plain(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text


class _Builder:
    def __init__(self, events: Iterator[yaml.Event], name: str) -> None:
        self.events = events
        self.name = name
        self.values = 0
        self.deepest = 0
        self.anchors: dict[str, tuple[Any, int, int]] = {}

    def document(self) -> Any:
        found = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self.value(next(self.events), 0)
                if found is not None and value is not None:
                    raise InputError(f"{self.place(event)}: a second YAML document starts here; a file holds one")
                found = value if found is None else found
        return found

    def place(self, event: yaml.Event) -> str:
        return f"{self.name}:{event.start_mark.line + 1 if event.start_mark else 1}"

    def grow(self, event: yaml.Event, values: int, depth: int) -> None:
        self.values += values
        self.deepest = max(self.deepest, depth)
        if self.values > MAX_VALUES:
            raise InputError(f"{self.place(event)}: more than {MAX_VALUES:,} values, counting what aliases expand to")
        if depth > MAX_DEPTH:
            raise InputError(f"{self.place(event)}: nested more than {MAX_DEPTH} levels deep")

    def value(self, event: yaml.Event, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise InputError(f'{self.place(event)}: the alias "*{event.anchor}" has no finished anchor before it')
            value, size, height = self.anchors[event.anchor]
            self.grow(event, size, depth + height)
            return value
        if tag := getattr(event, "tag", None):
            raise InputError(f'{self.place(event)}: YAML tags such as "{tag}" are not read; put the value in quotes')
        before, deepest, self.deepest = self.values, self.deepest, depth
        self.grow(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _plain(event.value)
        else:
            value = self.items(event, depth) if isinstance(event, yaml.SequenceStartEvent) else self.table(event, depth)
        if anchor := getattr(event, "anchor", None):
            self.anchors[anchor] = (value, self.values - before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return value

    def items(self, start: yaml.Event, depth: int) -> YamlList:
        items = YamlList(self.place(start))
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.places.append(self.place(event))
            items.append(self.value(event, depth + 1))
        return items

    def table(self, start: yaml.Event, depth: int) -> YamlMapping:
        table = YamlMapping(self.place(start))
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            place = self.place(event)
            if not isinstance(event, yaml.ScalarEvent):
                self.value(event, depth + 1)
                raise InputError(f"{place}: a key must be plain text; put a value that starts with {{ or [ in quotes")
            key = event.value
            if not event.style and "\xa0" in key:
                raise InputError(f"{place}: this line holds a no-break space; replace it with a plain one")
            if key in table:
                raise InputError(f'{place}: the key "{key}" is given twice; it is also at {table.places[key]}')
            table.places[key] = place
            table[key] = self.value(next(self.events), depth + 1)
        return _merged(table) if "<<" in table else table


def _merged(table: YamlMapping) -> YamlMapping:
    sources = table.pop("<<")
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, YamlMapping):
            raise InputError(f'{table.places["<<"]}: "<<" merges mappings only')
        for key in source:
            if key not in table:
                table.take(key, source)
    return table
