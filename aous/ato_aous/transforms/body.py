"""Replaces the whole body."""

from typing import Any, Self

from pydantic import Field, model_validator

from ato_aous.files.schema import Invalid, Schema, inside
from ato_aous.http import bodies
from ato_aous.http.messages import Response
from ato_aous.http.values import as_text
from ato_aous.language.fields import Scope
from ato_aous.language.templates import required
from ato_aous.transforms.draft import Effect, ResponseDraft
from ato_aous.transforms.part import Footprint


class Body(Schema):
    document: Any = Field(None, alias="json")
    """A JSON value, written with the target's spacing."""
    text: str | None = None
    """Text, written as it stands."""
    type: str | None = None
    """The `Content-Type`; by default the target's for JSON, and plain text in UTF-8 for text."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.document is None) == (self.text is None):
            raise Invalid("give either json or text")
        return self

    def touches(self) -> Footprint:
        return Footprint(whole_body=True)

    def removals(self, native: Response) -> dict[str, bool]:
        return {}

    def written(self) -> Any:
        return [self.document, self.text]

    def compile(self, scope: Scope) -> Effect:
        is_json = self.text is None
        with inside("json" if is_json else "text"):
            render = required(self.document if is_json else self.text, scope)

        def replace(draft: ResponseDraft) -> None:
            value, profile = render(draft.view), draft.view.profile
            draft.text = bodies.dump_json(value, profile) if is_json else as_text(value)
            draft.content_type = self.type or (profile.json_type if is_json else "text/plain; charset=utf-8")

        return replace
