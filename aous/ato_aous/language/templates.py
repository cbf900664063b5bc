"""Values that hold `${field}`. A whole value keeps the field's type; inside longer text it becomes text."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ato_aous.files.errors import EngineError
from ato_aous.files.schema import inside
from ato_aous.http.paths import MISSING
from ato_aous.http.values import as_text
from ato_aous.language.fields import Field, Scope, compile_field, constant
from ato_aous.language.view import View

# Braces end a reference, but for a count in a pattern, such as {4}.
_REFERENCE = re.compile(r"(\$?\$\{(?:[^{}]|(?<!\$\{)\{[\d,]+\})*\})")


def compile_template(value: Any, scope: Scope) -> Field:
    """Gives MISSING if any field in the value is missing. `$${` is a literal `${`."""
    if isinstance(value, dict):
        keys = list(value)
        return _combined(_parts(value, scope), lambda found: dict(zip(keys, found, strict=True)))
    if isinstance(value, list | tuple):
        return _combined(_parts(dict(enumerate(value)), scope), list)
    pieces = [piece for piece in _REFERENCE.split(value) if piece] if isinstance(value, str) else []
    if not pieces:
        return constant(value)
    parts = [_piece(piece, scope) for piece in pieces]
    return parts[0] if len(parts) == 1 else _combined(parts, lambda found: "".join(map(as_text, found)))


def required(value: Any, scope: Scope) -> Callable[[View], Any]:
    """A template whose fields must all be there."""
    get = compile_template(value, scope).get

    def render(view: View) -> Any:
        if (rendered := get(view)) is MISSING:
            raise EngineError(f"a field in {str(value)[:120]} has no value")
        return rendered

    return render


def literals(value: Any) -> Iterator[str]:
    """The text in a value that stands as it is, between its references."""
    if isinstance(value, str):
        yield from filter(None, _REFERENCE.split(value)[::2])
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from literals(item)


def _piece(piece: str, scope: Scope) -> Field:
    if not _REFERENCE.fullmatch(piece):
        return constant(piece)
    return constant(piece[1:]) if piece.startswith("$$") else compile_field(piece[2:-1], scope)


def _parts(values: dict[Any, Any], scope: Scope) -> list[Field]:
    parts = []
    for key, value in values.items():
        with inside(key):
            parts.append(compile_template(value, scope))
    return parts


def _combined(parts: list[Field], join: Callable[[list[Any]], Any]) -> Field:
    def get(view: View) -> Any:
        found = [part.get(view) for part in parts]
        return MISSING if any(value is MISSING for value in found) else join(found)

    return Field(get, all(part.known_from_request for part in parts))
