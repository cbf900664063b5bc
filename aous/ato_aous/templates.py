"""Values that hold `${field}`. A whole value keeps the field's type; inside longer text it becomes text."""

import re
from collections.abc import Callable
from typing import Any

from ato_aous import filters
from ato_aous.errors import EngineError
from ato_aous.fields import Field, Scope, compile_field
from ato_aous.paths import MISSING
from ato_aous.schema import inside
from ato_aous.view import View

_REFERENCE = re.compile(r"(\$?\$\{[^{}]*\})")


def compile_template(value: Any, scope: Scope) -> Field:
    """Gives MISSING if any field in the value is missing. `$${` is a literal `${`."""
    if isinstance(value, dict):
        keys = list(value)
        return _combined(_parts(value, scope), lambda found: dict(zip(keys, found, strict=True)))
    if isinstance(value, list | tuple):
        return _combined(_parts(dict(enumerate(value)), scope), list)
    pieces = [piece for piece in _REFERENCE.split(value) if piece] if isinstance(value, str) else []
    if not pieces:
        return _constant(value)
    parts = [_piece(piece, scope) for piece in pieces]
    return parts[0] if len(parts) == 1 else _combined(parts, lambda found: "".join(map(filters.text, found)))


def required(value: Any, scope: Scope) -> Callable[[View], Any]:
    """A template whose fields must all be there."""
    get = compile_template(value, scope).get

    def render(view: View) -> Any:
        if (rendered := get(view)) is MISSING:
            raise EngineError(f"a field in {str(value)[:120]} has no value")
        return rendered

    return render


def _piece(piece: str, scope: Scope) -> Field:
    if not _REFERENCE.fullmatch(piece):
        return _constant(piece)
    return _constant(piece[1:]) if piece.startswith("$$") else compile_field(piece[2:-1], scope)


def _constant(value: Any) -> Field:
    return Field(lambda _: value, known_from_request=True)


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
