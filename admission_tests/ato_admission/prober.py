"""Sends requests straight to a lab, and works out what the unit would have made of each."""

import itertools
from collections.abc import Callable, Iterable

from ato_addons.descriptors import shortage
from ato_admission import requests
from ato_admission.binding import START, Binding, Trial
from ato_admission.factory import AdmissionFault
from ato_admission.sides import AdmissionSide
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request
from ato_aous.language.scripts import Script
from ato_aous.runner import ScriptError, Session

Renewer = Callable[[], Request]


class Prober:
    def __init__(self, binding: Binding, session: Session, earlier: Iterable[Exchange] = ()) -> None:
        """The `earlier` exchanges give it the sessions and the memories that the scripts left."""
        self.binding = binding
        self.session = session
        self._serials = itertools.count(1)
        self._state = START
        self._tried(earlier)

    def run(self, script: Script) -> list[Trial]:
        return self._tried(self.session.run(script))

    def send(self, request: Request) -> Trial | None:
        """None if there is no response: a server may hang up on an odd spelling."""
        try:
            exchange = self.session.send(request)
        except ScriptError as error:
            if cause := shortage(str(error).partition("OSError: ")[2]):
                raise AdmissionFault(cause) from None
            return None
        return self._tried([exchange])[0]

    def is_routed(self, trial: Trial) -> bool:
        """Whether the target has the trial's route, and did not answer as it does for any path."""
        if trial.native.status in (404, 405) or trial.native.status >= 500:
            return False
        other = self.send(requests.with_target(trial.request, path="/zzzzzz/zzzzzz"))
        return not other or (other.native.status, other.native.body) != (trial.native.status, trial.native.body)

    def renewer(self, sample: Trial) -> Renewer | None:
        """A source of requests that fare as the sample did. A second registration, say, needs another name."""
        fields = requests.input_of(sample.request)

        def renaming(name: str) -> Renewer:
            return lambda: requests.with_input(
                sample.request, {**fields, name: f"r{next(self._serials)}{fields[name]}"}
            )

        renamed = (renaming(name) for name in fields if isinstance(fields[name], str))
        return self._faring_alike(sample, [lambda: sample.request, *renamed])

    def rerunner(self, sample: Trial, side: AdmissionSide) -> Renewer | None:
        """The same for a request whose token holds only once. Each comes from a new run of the script before it."""

        def renew() -> Request:
            self.session.clients.clear()
            start = len(self.session.exchanges)
            try:
                return side.lead_up(self.session, sample)
            except ScriptError:
                return sample.request
            finally:
                self._tried(self.session.exchanges[start:])

        return self._faring_alike(sample, [renew])

    def _faring_alike(self, sample: Trial, candidates: Iterable[Renewer]) -> Renewer | None:
        for renew in candidates:
            trial = self.send(renew())
            if trial and (trial.native.status, trial.rule) == (sample.native.status, sample.rule):
                return renew
        return None

    def _tried(self, exchanges: Iterable[Exchange]) -> list[Trial]:
        trials = list(self.binding.trials(exchanges, self._state))
        self._state = trials[-1].after if trials else self._state
        return trials
