"""Earlier exchanges that a unit keeps, so that its rules can read them or show them again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ato_aous.files.schema import Invalid, Name, Schema, inside
from ato_aous.http.messages import Request, Response
from ato_aous.http.paths import MISSING
from ato_aous.http.values import as_text
from ato_aous.language.fields import Getter, Scope, compile_field, constant
from ato_aous.language.predicates import CompiledPredicate, Predicate, compile_predicate, routes_of
from ato_aous.language.view import View

Remembered = Mapping[tuple[str, str], tuple[Request, Response]]
"""By the memory's name and the key."""


class Memory(Schema):
    name: Name
    """Rules read it as `remembered.NAME.FIELD`, and show it with `replay: NAME`."""
    when: Predicate
    """Which exchanges to keep, with their native responses. An answer to HEAD, or a 304, is never kept."""
    per: str | None = None
    """A field, such as `user`. One exchange is kept for each of its values, and recalled where it has that value."""
    recall: str | None = None
    """The field that holds that value in the later exchange, if it is not `per`."""
    keep: Literal["first", "last"] = "last"
    """Which one stays, of several."""

    def compile(self, scope: Scope) -> "CompiledMemory":
        if self.recall and not self.per:
            raise Invalid("this needs a `per` beside it", "recall")
        with inside("when"):
            when = compile_predicate(self.when, replace(scope, routes=()))
        scope = replace(scope, routes=(*routes_of(self.when), *(scope.routes or ())))
        with inside("per"):
            key = compile_field(self.per, scope) if self.per else constant("")
        with inside("recall"):
            later_key = compile_field(self.recall, scope) if self.recall else key
        return CompiledMemory(self.name, when, key.get, later_key.get, self.keep == "first")


@dataclass(frozen=True, slots=True)
class CompiledMemory:
    name: str
    when: CompiledPredicate
    key: Getter
    later_key: Getter
    keeps_first: bool

    def after(self, remembered: Remembered, view: View) -> Remembered:
        if view.response is None or view.method == "HEAD" or view.status == 304 or not self.when.holds(view):
            return remembered
        if (key := self.key(view)) is MISSING or (self.keeps_first and (self.name, as_text(key)) in remembered):
            return remembered
        return {**remembered, (self.name, as_text(key)): (view.request, view.response)}

    def recall(self, remembered: Remembered, view: View) -> View | None:
        if (key := self.later_key(view)) is MISSING or not (found := remembered.get((self.name, as_text(key)))):
            return None
        return View(*found, view.profile, families=view.families, owners=view.owners)
