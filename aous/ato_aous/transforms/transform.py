"""A rule's effects, in the order in which they are applied."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Any

from pydantic import Field

from ato_aous.files.schema import Invalid, Schema, inside
from ato_aous.http.messages import Response
from ato_aous.language.fields import Scope
from ato_aous.language.templates import literals
from ato_aous.transforms.body import Body
from ato_aous.transforms.delay import Delay
from ato_aous.transforms.draft import Effect, ResponseDraft
from ato_aous.transforms.edits import Edits
from ato_aous.transforms.headers import HeaderChanges
from ato_aous.transforms.keep import Keep
from ato_aous.transforms.part import Footprint, Part
from ato_aous.transforms.replace import Replacements
from ato_aous.transforms.replay import Replay
from ato_aous.transforms.token import Token


class Transform(Schema):
    status: int | None = Field(None, ge=200, le=599)
    """The new status; the reason phrase follows from it."""
    replay: Replay | None = None
    """Shows the response that is remembered under this name. The rule does not match while there is none."""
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
    replace: Replacements | None = None
    """Replaces text inside the body."""
    headers: HeaderChanges | None = None
    """Headers to set and remove."""
    delay: Delay | None = None
    """Holds the response back for so many seconds."""

    @property
    def signs(self) -> bool:
        """Whether it needs the target's signing key."""
        return self.token is not None

    def requires(self) -> dict[str, Any]:
        """Conditions that join the rule's selector."""
        return {f'remembered["{self.replay.root}"]': {"exists": True}} if self.replay else {}

    def touches(self) -> Footprint:
        return reduce(or_, (part.touches() for _, part in self._parts()), Footprint(status=self.status is not None))

    def written(self) -> list[str]:
        """The fixed text that it puts into responses."""
        return list(literals([part.written() for _, part in self._parts()]))

    def removals(self, native: Response) -> dict[str, bool]:
        """What it takes out of the native response, in words, and whether this one has it."""
        if self.body or self.replay:
            # The other parts then edit a body that is not the native one.
            return self.headers.removals(native) if self.headers else {}
        return {what: found for _, part in self._parts() for what, found in part.removals(native).items()}

    def compile(self, scope: Scope) -> Effect:
        effects = []
        for place, part in self._parts():
            with inside(*place):
                effects.append(part.compile(scope))
        if not effects and self.status is None:
            raise Invalid(f"the transform changes nothing; give it one of {', '.join(type(self).model_fields)}")

        def apply(draft: ResponseDraft) -> None:
            draft.status = self.status
            for effect in effects:
                effect(draft)

        return apply

    def _parts(self) -> Iterator[tuple[tuple[str, ...], Part]]:
        """Each with its place in the file. Every key but three is a `Part` as it stands."""
        for name, value in self:
            if name == "set" and (self.set or self.remove):
                yield (), Edits(self.set, self.remove)
            elif name not in ("status", "set", "remove") and value is not None:
                yield (name,), value
