"""Sets and removes values in JSON data: a body, or a token's claims."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ato_aous.files.errors import EngineError
from ato_aous.files.schema import Invalid, inside
from ato_aous.http import bodies, paths
from ato_aous.http.messages import Response
from ato_aous.language.fields import Scope
from ato_aous.language.templates import required
from ato_aous.language.view import View
from ato_aous.transforms.draft import Effect
from ato_aous.transforms.part import Footprint


@dataclass(frozen=True, slots=True)
class Edits:
    set: Mapping[str, Any]
    remove: Sequence[str]

    def touches(self) -> Footprint:
        return Footprint(places=tuple(map(paths.parse, (*self.set, *self.remove))))

    def removals(self, native: Response) -> dict[str, bool]:
        document = bodies.parse_json(bodies.text(native))
        return {f'"{place}"': bool(values_at(document, place)) for place in self.remove}

    def written(self) -> Any:
        return self.set

    def compile(self, scope: Scope) -> Effect:
        edit = compile_edits(self.set, self.remove, scope)
        return lambda draft: draft.edit_json(lambda document: edit(document, draft.view))


def values_at(document: Any, place: str) -> list[Any]:
    return paths.gather(iter([paths.get(document, paths.parse(place))]))


def parse_place(text: str) -> paths.Path:
    if not (path := paths.parse(text)):
        raise Invalid("the path is empty")
    return path


def compile_edits(values: Mapping[str, Any], removals: Sequence[str], scope: Scope) -> Callable[[Any, View], None]:
    setters = []
    for place, value in values.items():
        with inside("set", place):
            setters.append((place, parse_place(place), required(value, scope)))
    doomed = []
    for index, place in enumerate(removals):
        with inside("remove", index):
            doomed.append(parse_place(place))

    def edit(document: Any, view: View) -> None:
        for place, path, render in setters:
            if (slots := paths.slots(document, path)) is None:
                raise EngineError(f'cannot set "{place}": the JSON has no such place')
            for container, key in slots:
                # A later edit must not reach into the seed facts through a shared value.
                container[key] = copy.deepcopy(render(view))
        for path in doomed:
            parents = paths.get(document, path[:-1])
            for parent in parents if isinstance(parents, paths.Many) else [parents]:
                for container, key in reversed(paths.slots(parent, path[-1:]) or []):
                    if isinstance(container, list) or key in container:
                        del container[key]

    return edit
