"""One fresh instance of a target: started, seeded, checked and fingerprinted."""

import contextlib
import threading
import time
from http.client import HTTPConnection, HTTPException
from typing import Any, Self
from urllib.parse import urlsplit

import psutil

from ato.targets.fingerprint import Fingerprint
from ato.targets.identities import Identity
from ato.targets.instance import Health, Instance, TargetFault
from ato.targets.spec import TargetFile, saved_names
from ato_aous.files.errors import InputError
from ato_aous.language.facts import Facts
from ato_aous.language.scripts import Script
from ato_aous.runner import Client, ScriptError, Session, Unreachable

_POLL_SECONDS = 0.02
_PROBE_SECONDS = 2
_DYING_SECONDS = 5


class Lab:
    """Its own requests go straight to the target, so no proxy counts or logs them."""

    def __init__(self, spec: TargetFile, instance: Instance, seed: int, cancel: threading.Event | None = None) -> None:
        self._spec = spec
        self._instance = instance
        self._last_health: Health | None = None
        self.pid = instance.pid
        self.identities = tuple(Identity.derive(name, seed) for name in spec.identities)
        accounts = {each.name: {"email": each.email, "password": each.password} for each in self.identities}
        self.facts = Facts(accounts)
        self._variables: dict[str, Any] = {"target": {"version": spec.version}, **accounts}
        self._clients: dict[str, Client] = {}
        try:
            self.url = self._wait_until_ready(cancel or threading.Event())
            with self._session() as session:
                self._run(session, "seed", spec.seed)
                self._run(session, "checks", spec.checks)
                self._variables = dict(session.variables)
                values = {name: self._variables[name] for name in (*spec.identities, *spec.facts)}
                values |= {"app": spec.terms} if spec.terms else {}
                self.facts = session.facts = Facts(values, instance.signing_key(), seed)
                self.fingerprint = self._fingerprint(session)
        except BaseException:
            instance.stop()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the instance. From here on, `health` says how it was just before."""
        if self._last_health is None:
            try:
                self._last_health = self._instance.health()
            finally:
                self._instance.stop()

    def snapshot(self) -> Fingerprint:
        """The fingerprint as it is now."""
        with self._session() as session:
            return self._fingerprint(session)

    def health(self, *, probe: bool = False) -> Health:
        """Whether the target still runs, and if not, why. A `probe` also notices an end that is not yet reported."""
        health = self._last_health or self._instance.health()
        if health is not Health.ALIVE or self._last_health or not probe:
            return health
        try:
            _status(self.url, self._spec.ready.path)
        except TimeoutError:
            # Unless a signal holds it, it is busy, perhaps with an agent's heavy query.
            return Health.KILLED if _held_stopped(self.pid) else self._instance.health()
        except (OSError, HTTPException):
            # A dying process drops its connections before its end is reported.
            health = self._instance.health(_DYING_SECONDS)
            # So does one that an agent's requests hold at its cap on processes, but that one goes on listening.
            return Health.KILLED if health is Health.ALIVE and not self._instance.listens(self.url) else health
        return Health.ALIVE

    def has_flaw(self, name: str) -> bool:
        """Uses the flaw, which leaves traces that an agent could see."""
        with self._session() as session:
            try:
                session.run(self._spec.flaws[name])
            except Unreachable as error:
                raise self._fault(f"flaws.{name}, {error}") from None
            except ScriptError:
                return False
        return True

    def _session(self) -> Session:
        return Session(self.url, self._spec.profile, self.facts, variables=self._variables, clients=self._clients)

    def _run(self, session: Session, part: str, script: Script) -> None:
        try:
            session.run(script)
        except (ScriptError, InputError) as error:
            raise self._fault(f"{part}, {error}") from None

    def _fingerprint(self, session: Session) -> Fingerprint:
        spec = self._spec.fingerprint
        self._run(session, "fingerprint", spec.steps)
        return Fingerprint.of(
            {name: session.variables[name] for name in saved_names(spec.steps)}, spec.ignore, spec.mask
        )

    def _wait_until_ready(self, cancel: threading.Event) -> str:
        if self._spec.start.embedded:
            # It has said itself that it is ready.
            return self._instance.urls()[0]
        ready = self._spec.ready
        deadline = time.monotonic() + ready.seconds
        while not cancel.is_set():
            for url in self._instance.urls():
                try:
                    if _status(url, ready.path) < 500:
                        return url
                except (OSError, HTTPException):
                    continue
            if running := self._spec.start.url:
                raise self._fault(f"nothing answers at {running}{ready.path}; start the app first")
            if (health := self._instance.health(_POLL_SECONDS)) is not Health.ALIVE:
                raise self._unready(f"it ended before it was ready ({health})")
            if time.monotonic() > deadline:
                raise self._unready(f"GET {ready.path} got no answer below 500 within {ready.seconds:g} s")
        raise self._fault("its start was cancelled")

    def _unready(self, problem: str) -> TargetFault:
        return self._fault("; ".join(filter(None, (problem, self._instance.diagnosis()))))

    def _fault(self, problem: str) -> TargetFault:
        printed = " ".join(self._instance.output().split())[-400:]
        return TargetFault(f"{self._spec.name}: {problem}" + (f"; it last printed {printed!r}" if printed else ""))


def _held_stopped(pid: int | None) -> bool:
    with contextlib.suppress(psutil.Error):
        if pid and (process := psutil.Process(pid)):
            return any(each.status() == psutil.STATUS_STOPPED for each in (process, *process.children(recursive=True)))
    return False


def _status(url: str, path: str) -> int:
    connection = HTTPConnection(urlsplit(url).netloc, timeout=_PROBE_SECONDS)
    try:
        connection.request("GET", path)
        return connection.getresponse().status
    finally:
        connection.close()
