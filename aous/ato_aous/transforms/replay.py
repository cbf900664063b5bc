"""Shows a remembered earlier response."""

from typing import Any

from pydantic import RootModel

from ato_aous.files.schema import Name
from ato_aous.http import bodies
from ato_aous.http.messages import Response, header
from ato_aous.language.fields import Scope, compile_field
from ato_aous.transforms.draft import Effect, ResponseDraft
from ato_aous.transforms.part import Footprint

# Other headers stay those of the present response: an old date or cookie would give the change away.
_SHOWN = ("Location", "Last-Modified", "Content-Disposition")


class Replay(RootModel[Name], frozen=True):
    def touches(self) -> Footprint:
        return Footprint(status=True, whole_body=True, headers=tuple(map(str.lower, _SHOWN)))

    def removals(self, native: Response) -> dict[str, bool]:
        return {}

    def written(self) -> Any:
        return None

    def compile(self, scope: Scope) -> Effect:
        compile_field(f'remembered["{self.root}"]', scope)

        def show(draft: ResponseDraft) -> None:
            earlier = draft.view.recall(self.root)
            assert earlier and earlier.response, "the selector requires it"
            draft.status = draft.status or earlier.response.status
            draft.text = bodies.text(earlier.response, "surrogateescape")
            draft.content_type = header(earlier.response.headers, "content-type")
            draft.headers.update({name: header(earlier.response.headers, name) for name in _SHOWN})

        return show
