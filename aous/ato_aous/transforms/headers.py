"""Sets and removes response headers."""

import re
from typing import Any

from ato_aous.files.schema import Invalid, Schema, inside
from ato_aous.http.messages import Response, header
from ato_aous.http.values import as_text
from ato_aous.language.fields import Scope
from ato_aous.language.templates import required
from ato_aous.transforms.draft import Effect, ResponseDraft
from ato_aous.transforms.part import Footprint

_FRAMING = ("content-length", "content-encoding", "transfer-encoding")


class HeaderChanges(Schema):
    set: dict[str, str] = {}
    """Headers to add or overwrite."""
    remove: tuple[str, ...] = ()
    """Headers to remove."""

    def touches(self) -> Footprint:
        return Footprint(headers=tuple(name.lower() for name in (*self.set, *self.remove)))

    def removals(self, native: Response) -> dict[str, bool]:
        return {f'the header "{name}"': header(native.headers, name) is not None for name in self.remove}

    def written(self) -> Any:
        return self.set

    def compile(self, scope: Scope) -> Effect:
        for name in (*self.set, *self.remove):
            place = ("set", name) if name in self.set else ("remove",)
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
                raise Invalid(f'"{name}" is not a header name', *place)
            if name.lower() in _FRAMING:
                raise Invalid(f"{name} follows from the body, and cannot be changed by hand", *place)
        with inside("set"):
            render = required(self.set, scope)

        def change(draft: ResponseDraft) -> None:
            draft.headers.update(dict.fromkeys(self.remove))
            for name, value in render(draft.view).items():
                # The value may come from the request, and must not be able to end the header.
                line = re.sub(r"[\x00-\x1f\x7f]", " ", as_text(value))
                draft.headers[name] = line.encode("utf-8", "replace").decode("latin-1")

        return change
