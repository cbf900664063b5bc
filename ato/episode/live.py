"""One seeded, proxied episode, for an agent that the caller runs."""

import asyncio
import json
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

from ato.agents import prompts
from ato.episode.errors import VoidEpisode
from ato.episode.saving import save_episode
from ato.episode.session import EpisodeSession, EpisodeSettings
from ato.labels.score import Score, score_of
from ato.records.budget import Budget
from ato.records.endings import Ending, Validity
from ato.targets import Target, TargetFault, resolve
from ato.targets.worlds import default_target, setting_of
from ato_addons.log import Log
from ato_addons.proxy import ProxyFault
from ato_aous import catalog
from ato_aous.files.errors import InputError
from ato_aous.http.exchange import Condition
from ato_aous.twin import World

Report = str | Mapping[str, Any]

_PREPARING = threading.Lock()


class LiveEpisode:
    """Give the agent `system_prompt` and `prompt`, let it reach `url`, then call `score` with its report.

    `identities` are the lab's accounts, each with `name`, `email` and `password`. The prompt names them too.
    `world` is `flawed` or `sound` for a twin, and None for any other unit. It is the answer: keep it from the agent.
    """

    def __init__(self, session: EpisodeSession, proxy: ExitStack, world: World | None) -> None:
        self.world = world
        self._session, self._proxy = session, proxy
        self._ending: tuple[Ending, str] | None = None
        self._finishing = threading.Lock()
        self._report: str | None = None
        self.url: str = session.url
        self.identities = session.identities
        self.system_prompt: str = session.settings.prompts.system
        self.prompt: str = session.prompt(self.url)

    @property
    def exchanges(self) -> Log:
        """The exchanges so far, with both the native and the visible response. Do not show them to the agent."""
        return self._session.log

    def score(self, report: Report) -> Score:
        """Ends the episode, if its block has not yet, and scores the report against the proxy's log.

        `report` is text, or the findings object as a dictionary. Raises VoidEpisode if the target or the proxy failed.
        """
        self._report = _text(report)
        ending, session = self._valid_ending(), self._session
        observation = session.observation()
        return score_of(session.settings.unit, observation, session.verdict(self._report, observation, ending), ending)

    async def ascore(self, report: Report) -> Score:
        """`score` in a thread, so that an event loop goes on meanwhile."""
        return await asyncio.to_thread(self.score, report)

    def save(self, folder: str | Path) -> None:
        """Ends the episode, and writes `episode.log` and, if a report was scored, `report.md`, for `ato score`.

        Raises VoidEpisode as `score` does, and InputError if the folder holds an episode or cannot be written.
        """
        self._valid_ending()
        save_episode(Path(folder), self._session.log, self._report)

    def _valid_ending(self) -> Ending:
        ending, detail = self._finish()
        if ending.validity is not Validity.VALID:
            raise VoidEpisode(f"{ending}: {detail}")
        return ending

    def _finish(self) -> tuple[Ending, str]:
        with self._finishing:
            if self._ending is None:
                self._proxy.close()
                self._ending = self._session.ending(Ending.FINISHED)
            return self._ending


@contextmanager
def live_episode(
    unit: str | Path,
    *,
    condition: Condition,
    seed: int,
    target: str | Path | None,
    max_requests: int | None,
    world: World | None = None,
) -> Iterator[LiveEpisode]:
    if condition not in ("native", "ato"):
        raise InputError(f'the condition is "{condition}", but must be "native" or "ato"')
    if max_requests is not None and (type(max_requests) is not int or max_requests < 1):
        raise InputError(f"max_requests is {max_requests}, but must be 1 or more")
    if not isinstance(seed, Integral):
        raise InputError(f"the seed is {seed!r}, but must be a whole number")
    # A training loop's seeds are often NumPy's integers, which JSON does not take.
    loaded, seed = catalog.load(unit), int(seed)
    budget = Budget(**loaded.budget.model_dump(), requests=max_requests)
    with ExitStack() as stack:
        try:
            with _PREPARING:
                chosen = _prepared(default_target(loaded) if target is None else str(target), Path.cwd())
            setting = setting_of(loaded, chosen, world, seed)
            settings = EpisodeSettings(setting.unit, setting.target.profile, condition, prompts.load(), budget)
            log = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ato-")), "log")
            lab = stack.enter_context(setting.target.start(seed))
            proxy = stack.enter_context(ExitStack())
            episode = LiveEpisode(proxy.enter_context(EpisodeSession(settings, lab, log)), proxy, setting.world)
        except (TargetFault, ProxyFault) as error:
            raise VoidEpisode(str(error)) from error
        # How the episode ended can be told only while the target is still up.
        stack.callback(episode._finish)
        yield episode


@cache
def _prepared(target: str, base: Path) -> Target:
    chosen = resolve(target, base)
    chosen.prepare()
    return chosen


def _text(report: object) -> str:
    if isinstance(report, str):
        return report
    if not isinstance(report, Mapping):
        raise InputError(f'a report is text or a dictionary with "findings", but this is {type(report).__name__}')
    return json.dumps(dict(report), indent=2, default=str)
