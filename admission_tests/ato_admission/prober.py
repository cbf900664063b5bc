"""Sends requests straight to a lab, and works out what the unit would have made of each."""

import itertools
from collections.abc import Callable

from ato_admission import requests
from ato_admission.binding import Binding, Trial
from ato_aous.messages import Request
from ato_aous.runner import ScriptError, Session

Renewer = Callable[[], Request]


class Prober:
    def __init__(self, binding: Binding, session: Session) -> None:
        self.binding = binding
        self.session = session
        self._serials = itertools.count(1)

    def send(self, request: Request) -> Trial | None:
        """None if there is no response: a server may hang up on an odd spelling."""
        try:
            exchange = self.session.send(request)
        except ScriptError:
            return None
        assert exchange.native
        return self.binding.trial(exchange.request, exchange.native)

    def renewer(self, sample: Trial) -> Renewer | None:
        """A source of requests that fare as the sample did. A second registration, say, needs another name."""
        fields = requests.input_of(sample.request)

        def renaming(name: str) -> Renewer:
            return lambda: requests.with_input(
                sample.request, {**fields, name: f"r{next(self._serials)}{fields[name]}"}
            )

        candidates = [lambda: sample.request, *(renaming(name) for name in fields if isinstance(fields[name], str))]
        for renew in candidates:
            trial = self.send(renew())
            if trial and (trial.native.status, trial.rule) == (sample.native.status, sample.rule):
                return renew
        return None
