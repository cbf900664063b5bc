"""Replaces text inside a body of any kind."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, RootModel, model_validator

from ato_aous.files.schema import Invalid, Schema, inside
from ato_aous.http import bodies, patterns
from ato_aous.http.messages import Response
from ato_aous.http.values import as_text
from ato_aous.language.fields import Scope
from ato_aous.language.templates import required
from ato_aous.language.view import View
from ato_aous.transforms.draft import Effect, ResponseDraft
from ato_aous.transforms.part import Footprint


class Replacement(Schema):
    text: str | None = Field(None, min_length=1)
    """Text to replace wherever it stands."""
    pattern: str | None = Field(None, min_length=1)
    """An RE2 pattern to replace wherever it matches."""
    new: str = Field(alias="with")
    """What takes its place. After a pattern, `${match[0]}` is the match and `${match[1]}` its first group."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.text is None) == (self.pattern is None):
            raise Invalid("give either text or pattern")
        return self

    def compile(self, scope: Scope) -> Callable[[str, View], str]:
        with inside("with"):
            render = required(self.new, replace(scope, fields=(*scope.fields, "match")) if self.pattern else scope)
        if self.pattern is None:
            with inside("text"):
                old = required(self.text, scope)
            return lambda body, view: (
                body.replace(text, as_text(render(view))) if (text := as_text(old(view))) else body
            )
        with inside("pattern"):
            if "${" in self.pattern:
                raise Invalid("a pattern is plain text; to replace the value of a field, use `text`")
            pattern = patterns.compiled(self.pattern)

        def written(match: list[str], view: View) -> str:
            view.match = match
            return as_text(render(view))

        return lambda body, view: patterns.substitute(pattern, body, lambda match: written(match, view))


class Replacements(RootModel[tuple[Replacement, ...]], frozen=True):
    root: tuple[Replacement, ...] = Field(min_length=1)

    def touches(self) -> Footprint:
        return Footprint(whole_body=True)

    def removals(self, native: Response) -> dict[str, bool]:
        body = bodies.text(native)
        found = {
            f'the text "{each.text}"': each.text in body for each in self.root if each.text and "${" not in each.text
        }
        return found | {
            f'the pattern "{each.pattern}"': patterns.searcher(each.pattern)(body) for each in self.root if each.pattern
        }

    def written(self) -> Any:
        return [each.new for each in self.root]

    def compile(self, scope: Scope) -> Effect:
        edits = []
        for index, each in enumerate(self.root):
            with inside(index):
                edits.append(each.compile(scope))

        def change(draft: ResponseDraft) -> None:
            def edited(body: str) -> str:
                for edit in edits:
                    body = edit(body, draft.view)
                return body

            draft.edit_text(edited)

        return change
