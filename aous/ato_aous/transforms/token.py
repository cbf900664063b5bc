"""Changes the claims of a token in a JSON body, and signs it again so that it still works."""

from typing import Any

from ato_aous.files.errors import EngineError
from ato_aous.files.schema import Schema, inside
from ato_aous.http import bodies, paths, tokens
from ato_aous.http.messages import Response
from ato_aous.http.paths import MISSING
from ato_aous.language.fields import Scope
from ato_aous.transforms.draft import Effect, ResponseDraft
from ato_aous.transforms.edits import compile_edits, parse_place, values_at
from ato_aous.transforms.part import Footprint


class Token(Schema):
    at: str
    """The path of the token in the JSON body."""
    set: dict[str, Any] = {}
    """Claims to set, by path."""
    remove: tuple[str, ...] = ()
    """Claims to remove, by path."""

    def touches(self) -> Footprint:
        return Footprint(places=tuple(paths.parse(self.at) + paths.parse(place) for place in (*self.set, *self.remove)))

    def removals(self, native: Response) -> dict[str, bool]:
        claims = [tokens.claims(token) for token in values_at(bodies.parse_json(bodies.text(native)), self.at)]
        return {f'the claim "{place}"': any(values_at(each, place) for each in claims) for place in self.remove}

    def written(self) -> Any:
        return self.set

    def compile(self, scope: Scope) -> Effect:
        with inside("at"):
            path = parse_place(self.at)
        edit = compile_edits(self.set, self.remove, scope)

        def resign(document: Any, draft: ResponseDraft) -> None:
            slots = paths.slots(document, path)
            if not slots or draft.signing_key is None:
                raise EngineError(f'cannot change the token at "{self.at}": the token or the signing key is missing')
            for container, key in slots:
                claims = tokens.claims(paths.get(container, (key,)))
                if claims is MISSING:
                    raise EngineError(f'the value at "{self.at}" is not a token')
                edit(claims, draft.view)
                # Token libraries write compact JSON, whatever the app does in its bodies.
                compact = draft.view.profile.model_copy(update={"json_separators": (",", ":"), "json_ending": ""})
                container[key] = tokens.resign(container[key], bodies.dump_json(claims, compact), draft.signing_key)

        return lambda draft: draft.edit_json(lambda document: resign(document, draft))
