"""Holds a response back. The engine only says for how long; the proxy waits."""

from typing import Any

from pydantic import RootModel, StrictFloat, StrictStr

from ato_aous.files.errors import EngineError
from ato_aous.files.schema import Invalid
from ato_aous.http.messages import Response
from ato_aous.http.paths import MISSING
from ato_aous.http.values import as_number
from ato_aous.language.fields import Scope
from ato_aous.language.templates import required
from ato_aous.transforms.draft import Effect, ResponseDraft
from ato_aous.transforms.part import Footprint

MAX_SECONDS = 60


class Delay(RootModel[StrictFloat | StrictStr], frozen=True):
    def touches(self) -> Footprint:
        return Footprint(delay=True)

    def removals(self, native: Response) -> dict[str, bool]:
        return {}

    def written(self) -> Any:
        return None

    def compile(self, scope: Scope) -> Effect:
        fixed = as_number(self.root)
        if "${" not in str(self.root) and (fixed is MISSING or not 0 < fixed <= MAX_SECONDS):
            raise Invalid(f"expected a number of seconds, above 0 and at most {MAX_SECONDS}")
        render = required(self.root, scope)

        def hold(draft: ResponseDraft) -> None:
            if (seconds := as_number(render(draft.view))) is MISSING:
                raise EngineError(f"the delay {self.root} is not a number")
            # The number may come from the request.
            draft.delay = float(min(max(seconds, 0), MAX_SECONDS))

        return hold
