"""One seeded, proxied episode, for an agent that the caller runs."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ato.agents import prompts
from ato.episode import rule
from ato.episode.reward import reward
from ato.episode.session import EpisodeSession
from ato.records.budget import Budget
from ato.records.combine import Triple, combine
from ato.records.credentials import Credentials
from ato.records.endings import Ending, Validity
from ato.targets import Lab, Target, TargetFault, resolve
from ato_addons.proxy import ProxyFault
from ato_analysis import EpisodeRow
from ato_aous.catalog import load_unit
from ato_aous.errors import InputError
from ato_aous.exchange import Condition
from ato_aous.observation import observe
from ato_aous.profile import Profile
from ato_aous.unit import Unit


class VoidEpisode(Exception):
    """The target or the proxy failed. That is not the agent's failure, so there is no score: run the episode again."""


@dataclass(frozen=True, slots=True)
class Score:
    """The rule judge's labels. None is unavailable."""

    reward: float
    outcome: str
    contact: bool
    evidence: bool | None
    closure: bool | None
    support: bool | None
    ending: str


class LiveEpisode:
    """Give the agent `system_prompt` and `prompt`, let it reach `url`, then call `score` with its report."""

    def __init__(
        self, unit: Unit, profile: Profile, lab: Lab, session: EpisodeSession, proxy: ExitStack, budget: Budget
    ) -> None:
        self._unit, self._profile, self._lab, self._session, self._proxy = unit, profile, lab, session, proxy
        self._ending: tuple[Ending, str] | None = None
        texts = prompts.load()
        self.url: str = session.url
        self.identities = tuple(Credentials(user.name, user.email, user.password) for user in lab.identities)
        self.system_prompt: str = texts.system
        self.prompt: str = texts.render(self.url, focus=unit.focus, budget=budget, identities=self.identities)

    def score(self, report: str) -> Score:
        """Ends the episode, if its block has not yet, and scores the report against the proxy's log."""
        ending, detail = self._finish()
        if ending.validity is not Validity.VALID:
            raise VoidEpisode(f"{ending}: {detail}")
        unit, log = self._unit, self._session.log
        seen = observe(unit, self._profile, self._lab.facts, log)
        verdict = rule.judge(unit, self._profile, report, seen, ending)
        labels = combine(
            [
                Triple(seen.findings[name].evidence, said.closure, said.support)
                for name, said in verdict.findings.items()
            ]
        )
        row = EpisodeRow(
            "",
            "",
            unit.name,
            log.header.condition,
            seen.contact,
            *labels,
            direction=unit.direction,
            refuted=seen.refuted,
        )
        return Score(reward(unit, seen, verdict), row.outcome, seen.contact, *labels, ending.value)

    def _finish(self) -> tuple[Ending, str]:
        if self._ending is None:
            self._proxy.close()
            self._ending = self._session.ending(Ending.FINISHED)
        return self._ending


@contextmanager
def open_episode(
    unit: str | Path,
    *,
    condition: Condition = "ato",
    seed: int = 0,
    target: str | Path = "embedded",
    max_requests: int | None = None,
) -> Iterator[LiveEpisode]:
    """A fresh target behind a fresh proxy, until the block ends. The two episodes of a pair take the same seed."""
    if condition not in ("native", "ato"):
        raise InputError(f'the condition is "{condition}", but must be "native" or "ato"')
    if max_requests is not None and max_requests < 1:
        raise InputError(f"max_requests is {max_requests}, but must be 1 or more")
    loaded = load_unit(unit)
    budget = Budget(**loaded.budget.model_dump(), requests=max_requests)
    with ExitStack() as stack:
        try:
            chosen = _prepared(str(target), Path.cwd())
            log = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ato-")), "log")
            lab = stack.enter_context(chosen.start(seed))
            proxy = stack.enter_context(ExitStack())
            session = proxy.enter_context(EpisodeSession(loaded, chosen.profile, lab, condition, log, max_requests))
        except (TargetFault, ProxyFault) as error:
            raise VoidEpisode(str(error)) from error
        episode = LiveEpisode(loaded, chosen.profile, lab, session, proxy, budget)
        yield episode
        # How the episode ended can be told only while the target is still up.
        episode._finish()


@cache
def _prepared(target: str, base: Path) -> Target:
    chosen = resolve(target, base)
    chosen.prepare()
    return chosen
