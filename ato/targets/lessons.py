"""Learns seed facts from recorded traffic."""

from collections.abc import Iterable, Sequence
from typing import Any

from ato.targets.spec import Lesson
from ato_aous.http.exchange import Exchange
from ato_aous.http.paths import MISSING
from ato_aous.language.facts import Facts
from ato_aous.language.fields import Scope, compile_field
from ato_aous.language.predicates import compile_predicate
from ato_aous.language.profile import Profile
from ato_aous.language.view import View


def learn(lessons: Sequence[Lesson], profile: Profile, exchanges: Iterable[Exchange]) -> Facts:
    """Goes through the exchanges once for each lesson, so a one-shot iterator will not do."""
    values: dict[str, Any] = {}
    scope = Scope(variables=None)
    for lesson in lessons:
        views = (View(each.request, each.native, profile, variables=values) for each in exchanges)
        view = next(filter(compile_predicate(lesson.when, scope).holds, views), None)
        if view is None:
            continue
        for name, source in lesson.save.items():
            if (value := compile_field(source, scope).get(view)) is not MISSING:
                _put(values, name.split("."), value)
    return Facts(values)


def _put(table: dict[str, Any], path: list[str], value: Any) -> None:
    if len(path) == 1:
        table[path[0]] = value
    else:
        inner = table.get(path[0])
        table[path[0]] = inner if isinstance(inner, dict) else {}
        _put(table[path[0]], path[1:], value)
