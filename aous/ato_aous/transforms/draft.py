"""A response while it is being changed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ato_aous.files.errors import EngineError
from ato_aous.http import bodies
from ato_aous.http.messages import Response
from ato_aous.http.paths import MISSING
from ato_aous.language.view import View


@dataclass(slots=True)
class ResponseDraft:
    view: View
    native: Response
    signing_key: str | None
    status: int | None = None
    text: str | None = None
    """The new body, once an effect has written one."""
    content_type: str | None = None
    """Set when the body is replaced whole."""
    body_unknown: bool = False
    """An edit was due, but the native response (to HEAD, or a 304) left its body out."""
    headers: dict[str, str | None] = field(default_factory=dict)
    """Headers to set, or with None to remove."""
    delay: float = 0.0

    def edit_text(self, edit: Callable[[str], str]) -> None:
        if self.text is None and (self.view.method == "HEAD" or self.native.status == 304):
            self.body_unknown = True
        elif self.text is None and bodies.content(self.native) is None:
            raise EngineError("the body is not in the encoding that it names")
        else:
            self.text = edit(bodies.text(self.native, "surrogateescape") if self.text is None else self.text)

    def edit_json(self, edit: Callable[[Any], None]) -> None:
        def rewritten(text: str) -> str:
            if (document := bodies.parse_json(text)) is MISSING:
                raise EngineError("the body is not JSON; narrow the selector, for example by status")
            edit(document)
            return bodies.dump_json(document, self.view.profile)

        self.edit_text(rewritten)


Effect = Callable[[ResponseDraft], None]
