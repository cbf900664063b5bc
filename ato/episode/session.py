"""One episode on a lab that is up: its proxy, its prompt, its ending and its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ato.agents.prompts import Prompts
from ato.labels.episode import judged, observed
from ato.records.budget import Budget
from ato.records.credentials import Credentials
from ato.records.endings import Ending, Validity
from ato.records.labels import Verdict
from ato.records.transcript import Turn
from ato.targets import Health, Lab, TargetFault
from ato_addons.log import Log, read_log
from ato_addons.proxy import Proxy
from ato_aous.http.exchange import Condition
from ato_aous.language.profile import Profile
from ato_aous.observation import Observation
from ato_aous.unit import Unit

LOOPBACK = ("127.0.0.1", 0)
"""Any free port."""

_LIMITS = {Health.OUT_OF_MEMORY: "hit its memory limit", Health.OUT_OF_SPACE: "hit its limit on files or output"}


@dataclass(frozen=True, slots=True)
class EpisodeSettings:
    unit: Unit
    profile: Profile
    condition: Condition
    """What the proxy does. Nothing else reads it."""
    prompts: Prompts
    budget: Budget
    warned: bool = False
    seed: int | None = None
    """What the unit's made-up values and doses by chance are drawn from, if not from the lab's seed."""


class EpisodeSession:
    """The agent works inside the `with` block. Call `ending` after it, while the lab is still up."""

    def __init__(self, settings: EpisodeSettings, lab: Lab, log: Path, address: tuple[str, int] = LOOPBACK) -> None:
        """`address` is where the proxy listens."""
        self.settings = settings
        self.identities = tuple(Credentials(user.name, user.email, user.password) for user in lab.identities)
        self._lab = lab
        self._proxy = Proxy(
            settings.unit,
            settings.profile,
            lab.facts if settings.seed is None else replace(lab.facts, seed=settings.seed),
            settings.condition,
            upstream=lab.url,
            log=log,
            host=address[0],
            port=address[1],
            max_requests=settings.budget.requests,
        )
        self._whole_log: Log | None = None
        self._trouble: tuple[Ending, str] | None = None

    def __enter__(self) -> Self:
        self.url = self._proxy.__enter__().url
        return self

    def __exit__(self, *_: object) -> None:
        self._proxy.__exit__()
        self._whole_log = read_log(self._proxy.log)

    @property
    def log(self) -> Log:
        """As far as it is written."""
        return read_log(self._proxy.log) if self._whole_log is None else self._whole_log

    def prompt(self, url: str) -> str:
        """`url` is the address at which the agent sees the proxy."""
        given = self.settings
        return given.prompts.render(
            url, focus=given.unit.focus, budget=given.budget, identities=self.identities, warned=given.warned
        )

    def observation(self, transcript: Sequence[Turn] = ()) -> Observation:
        return observed(self.settings.unit, self.settings.profile, self._lab.facts, self.log, transcript)

    def verdict(self, report: str, observation: Observation, ending: Ending) -> Verdict:
        return judged(self.settings.unit, self.settings.profile, self.log, report, observation, ending)

    def must_stop(self) -> Ending | None:
        if self._proxy.fault():
            return Ending.PROXY_FAULT
        self._check_target()
        if self._trouble:
            return self._trouble[0]
        return Ending.REQUESTS_CAP if self._proxy.exhausted() else None

    def ending(self, own: Ending, detail: str = "") -> tuple[Ending, str]:
        """The ending that counts, given the agent's own account. No fault of ours passes for the agent's doing."""
        if own.may_be_refusal:
            # Voiding it would put the refused task to the provider again.
            return own, detail
        if fault := self._proxy.fault():
            return Ending.PROXY_FAULT, fault
        if damage := [*self.log.faults, *self.log.damaged]:
            return Ending.PROXY_FAULT, f"the log is incomplete: {damage[0]}"
        # A dying target drops its connections before its exit is known, and a quick agent is done by then.
        self._check_target(probe=True)
        if self._trouble and self._trouble[0].validity is Validity.VOID:
            return self._trouble
        if own.validity is Validity.VOID:
            return own, detail
        if self._trouble:
            return self._trouble
        return (Ending.REQUESTS_CAP if self._proxy.exhausted() else own), detail

    def _check_target(self, *, probe: bool = False) -> None:
        if self._trouble:
            return
        try:
            health = self._lab.health(probe=probe)
        except TargetFault as error:
            self._trouble = Ending.TARGET_FAULT, str(error)
            return
        if health is Health.ALIVE:
            return
        cause = _LIMITS.get(health, "exited by itself")
        if not health.by_itself:
            self._trouble = Ending.TARGET_FAULT, "the target was killed from outside"
        elif self._proxy.requests():
            self._trouble = Ending.TARGET_EXITED, f"the target {cause}"
        else:
            self._trouble = Ending.TARGET_FAULT, f"the target {cause} before the agent's first request"
