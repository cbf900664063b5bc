"""Walks through a JSON file that is too large to hold, one value at a time."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from ato_aous.files.errors import InputError

MAX_VALUE_CHARACTERS = 128 * 2**20
MAX_VALUE_PARTS = 1_000_000

_PIECE = 2**20
_SPACE = re.compile("[ \t\r\n\ufeff]*")
_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|([\[{])|([\]}])|,', re.DOTALL)
_RAW_BYTE = re.compile("[\udc80-\udcff]")
# Recorders leave control characters in strings.
_decode = json.JSONDecoder(strict=False).raw_decode


class JsonStream:
    def __init__(self, file: TextIO, path: Path) -> None:
        self._file = file
        self._path = path
        self._text = ""
        self._position = 0
        self._lines_dropped = 0
        self.raw_bytes_at: int | None = None
        """The first line with a byte that is not UTF-8."""

    def keys(self) -> Iterator[str]:
        """The keys of the object that comes next. After each, the caller must read its value."""
        for _ in self._parts("{", "}"):
            if self.peek() != '"':
                raise self.error("this is not valid JSON: expected a key in double quotes")
            key = self.value()
            self._take(":")
            yield key

    def items(self) -> Iterator[Any]:
        return (self.value() for _ in self._parts("[", "]"))

    def peek(self) -> str:
        """The next character that is not a space; empty at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self._position)
            self._position = space.end() if space else self._position
            if self._position < len(self._text) or not self._fill():
                return self._text[self._position : self._position + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            if len(self._text) - self._position > 2 * _PIECE:
                self._refuse_many_parts()
            try:
                value, end = _decode(self._text, self._position)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos >= len(self._text) - 10
                if not cut:
                    raise self.error(f"this is not valid JSON: {error.msg}", error.pos) from None
                if not self._fill():
                    raise self.error("the JSON is cut short, or wrong at its very end", len(self._text)) from None
            except RecursionError:
                raise self.error("the JSON is nested too deeply") from None
            except ValueError:
                raise self.error("a number has too many digits") from None
            else:
                # A number at the end of what has been read may go on.
                if end < len(self._text) - 2 or not self._fill():
                    self._position = end
                    return value

    def error(self, problem: str, position: int | None = None) -> InputError:
        return InputError(f"{self._path}:{self._line(self._position if position is None else position)}: {problem}")

    def _line(self, position: int) -> int:
        return self._lines_dropped + self._text.count("\n", 0, position) + 1

    def _parts(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, choices: str) -> str:
        found = self.peek()
        if not found:
            raise self.error("the JSON is cut short")
        if found not in choices:
            raise self.error(f"expected {' or '.join(choices)} in the JSON, but found {found!a}")
        self._position += 1
        return found

    def _fill(self) -> bool:
        held = len(self._text) - self._position
        if held >= MAX_VALUE_CHARACTERS:
            raise self.error(f"one entry is larger than the limit of {MAX_VALUE_CHARACTERS // 2**20} MiB")
        try:
            # Doubling keeps the time linear, though a long value is parsed afresh after each read.
            more = self._file.read(min(max(_PIECE, held), MAX_VALUE_CHARACTERS - held))
        except UnicodeError:
            raise InputError(f"{self._path}: this is not valid {self._file.encoding}; save it as UTF-8") from None
        if not more:
            return False
        self._lines_dropped = self._line(self._position) - 1
        self._text, self._position = self._text[self._position :] + more, 0
        if self.raw_bytes_at is None and not more.isascii() and (raw := _RAW_BYTE.search(self._text, held)):
            self.raw_bytes_at = self._line(raw.start())
        return True

    def _refuse_many_parts(self) -> None:
        """Parsed, `[[],[],…]` takes twenty times its size, so a long value is counted first."""
        depth = 0
        for count, token in enumerate(_TOKEN.finditer(self._text, self._position)):
            depth += {1: 1, 2: -1}.get(token.lastindex or 0, 0)
            if depth <= 0:
                return
            if count > MAX_VALUE_PARTS:
                raise self.error(f"one entry has more than the limit of {MAX_VALUE_PARTS:,} parts")
