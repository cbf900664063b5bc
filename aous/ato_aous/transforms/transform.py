"""A rule's effects, in the order in which they are applied."""

from typing import Any

from pydantic import Field

from ato_aous.fields import Scope
from ato_aous.schema import Invalid, Schema, inside
from ato_aous.transforms.body import Body
from ato_aous.transforms.draft import Effect, ResponseDraft
from ato_aous.transforms.edits import compile_edits
from ato_aous.transforms.headers import HeaderChanges
from ato_aous.transforms.keep import Keep
from ato_aous.transforms.token import Token


class Transform(Schema):
    status: int | None = Field(None, ge=200, le=599)
    """The new status; the reason phrase follows from it."""
    body: Body | None = None
    """A new body in place of the native one."""
    keep: Keep | None = None
    """Drops items from a list in the JSON body."""
    set: dict[str, Any] = {}
    """Values to set in the JSON body, by path."""
    remove: tuple[str, ...] = ()
    """Values to remove from the JSON body, by path."""
    token: Token | None = None
    """Changes the claims of a token in the JSON body, and signs it again."""
    headers: HeaderChanges | None = None
    """Headers to set and remove."""

    def compile(self, scope: Scope) -> Effect:
        effects = self._compiled("body", scope) + self._compiled("keep", scope)
        if self.set or self.remove:
            edit = compile_edits(self.set, self.remove, scope)
            effects.append(lambda draft: draft.edit_json(lambda document: edit(document, draft.view)))
        effects += self._compiled("token", scope) + self._compiled("headers", scope)
        if not effects and self.status is None:
            raise Invalid("the transform changes nothing; give it a status, body, keep, set, remove, token or headers")

        def apply(draft: ResponseDraft) -> None:
            draft.status = self.status
            for effect in effects:
                effect(draft)

        return apply

    def _compiled(self, name: str, scope: Scope) -> list[Effect]:
        part = getattr(self, name)
        with inside(name):
            return [part.compile(scope)] if part else []
