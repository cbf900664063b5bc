"""Drops items from a list in a JSON body."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from ato_aous.files.errors import EngineError
from ato_aous.files.schema import Schema, inside
from ato_aous.http import paths
from ato_aous.http.messages import Response
from ato_aous.language.fields import Scope
from ato_aous.language.predicates import Predicate, compile_predicate
from ato_aous.language.view import View
from ato_aous.transforms.draft import Effect
from ato_aous.transforms.part import Footprint


class Keep(Schema):
    place: str = Field("", alias="in")
    """The path of the list; leave it out if the body is the list."""
    where: Predicate
    """Which items stay. The field `item` is the one in question."""

    def touches(self) -> Footprint:
        return Footprint(places=(paths.parse(self.place),))

    def removals(self, native: Response) -> dict[str, bool]:
        return {}

    def written(self) -> Any:
        return None

    def compile(self, scope: Scope) -> Effect:
        with inside("in"):
            path = paths.parse(self.place)
        with inside("where"):
            wanted = compile_predicate(self.where, replace(scope, fields=(*scope.fields, "item")))

        def stays(item: Any, view: View) -> bool:
            view.item = item
            return wanted.holds(view)

        def keep(document: Any, view: View) -> None:
            found = paths.get(document, path)
            for items in found if isinstance(found, paths.Many) else [found]:
                if not isinstance(items, list):
                    raise EngineError(f'cannot keep items in "{self.place}": the JSON has no list there')
                items[:] = [item for item in items if stays(item, view)]

        return lambda draft: draft.edit_json(lambda document: keep(document, draft.view))
