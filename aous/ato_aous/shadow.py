"""The shadow: the proxy's own copy of a list of records, kept as the app would keep it if the unit's lie were true."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import model_validator

from ato_aous.files.errors import EngineError
from ato_aous.files.schema import INHERITABLE, Invalid, Name, Schema, inside
from ato_aous.http.paths import MISSING
from ato_aous.language.fields import Getter, Scope
from ato_aous.language.predicates import CompiledPredicate, Predicate, compile_predicate, routes_of
from ato_aous.language.templates import compile_template
from ato_aous.language.view import View

Rows = list[Any]
"""Never changed in place, since earlier engine states hold the same list."""


class ShadowUpdate(Schema):
    model_config = INHERITABLE

    name: Name
    """Names the update, so that a variant can replace it."""
    when: Predicate | None = None
    """Which exchanges cause it. It reads the native response. Without it, `add` gives the records at the start."""
    add: Any = None
    """A record to append, or a list of records."""
    where: Predicate | None = None
    """Which records `set` or `remove` applies to. The field `item` is the record in question."""
    set: Any = None
    """An object whose keys and values are written into those records."""
    remove: bool = False
    """Drops those records."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if [self.add is not None, self.set is not None, self.remove].count(True) != 1:
            raise Invalid("give exactly one of add, set and remove")
        if (self.add is None) == (self.where is None):
            raise Invalid("`set` and `remove` need a `where`, and `add` takes none")
        if self.add is None and self.when is None:
            raise Invalid("only `add` can do without a `when`")
        return self

    def compile(self, scope: Scope) -> "CompiledUpdate":
        scope = replace(scope, routes=routes_of(self.when)) if self.when else Scope(scope.facts, ("facts",))
        with inside("when"):
            when = compile_predicate(self.when, scope) if self.when else None
        with inside("where"):
            where = self.where and compile_predicate(self.where, replace(scope, fields=(*scope.fields, "item")))
        with inside("add" if self.set is None else "set"):
            value = compile_template(self.add if self.set is None else self.set, scope).get
        return CompiledUpdate(self.name, when, where.holds if where else None, None if self.remove else value)


@dataclass(frozen=True, slots=True)
class CompiledUpdate:
    name: str
    when: CompiledPredicate | None
    where: Callable[[View], bool] | None
    value: Getter | None
    """None for an update that removes."""

    def applied(self, rows: Rows, view: View) -> Rows:
        """A value that the exchange lacks changes nothing."""
        if (value := self.value(view) if self.value else {}) is MISSING:
            return rows
        records = value if isinstance(value, list) and self.where is None else [value]
        if not all(isinstance(record, dict) for record in records):
            raise EngineError(f'the shadow\'s update "{self.name}" needs an object, but got {str(value)[:80]}')
        if self.where is None:
            return [*rows, *records]
        kept = []
        for row in rows:
            view.item = row
            if not self.where(view):
                kept.append(row)
            elif self.value:
                kept.append({**row, **value})
        return kept


def attach_shadow(updates: Sequence[CompiledUpdate], rows: Rows | None, view: View) -> None:
    """Gives the view the shadow before and after its exchange. `rows` is None at the start of an episode."""
    if rows is None:
        rows = []
        for update in updates:
            rows = rows if update.when else update.applied(rows, view)
    view.shadow = {"before": rows, "after": rows}
    for update in updates:
        if update.when and update.when.holds(view):
            view.shadow["after"] = update.applied(view.shadow["after"], view)
