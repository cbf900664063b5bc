"""A task's second service: one seeded target behind one proxy. Run as `python -m ato.harbor.lab FOLDER HOST PORT`."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ato.agents import prompts
from ato.episode.session import LOOPBACK, EpisodeSession, EpisodeSettings
from ato.harbor.task import DEFINITION, ENDING, LAB_VARIABLE, LOG, READY, STOP, LabEnding, TaskEpisode
from ato.records.budget import Budget
from ato.records.endings import Ending
from ato.targets import Lab, TargetFault
from ato_addons import proxy
from ato_aous.files.atomic import replacing

_POLL_SECONDS = 0.05


@contextmanager
def started(
    episode: TaskEpisode, log: Path, address: tuple[str, int] = LOOPBACK
) -> Iterator[tuple[Lab, EpisodeSession]]:
    """The episode's lab, and its session, which the caller enters."""
    unit, target = episode.unit, episode.target
    # Harbor keeps the time. Nothing there counts tool calls, so the prompt states no cap on them.
    budget = Budget(seconds=unit.budget.seconds)
    settings = EpisodeSettings(unit, target.profile, episode.identity.condition, prompts.load(), budget)
    proxy.warm()
    with target.start(episode.identity.seed) as lab:
        yield lab, EpisodeSession(settings, lab, log, address)


def serve(episode: TaskEpisode, folder: Path, address: tuple[str, int]) -> None:
    """Serves until `STOP` appears in the folder, and then says there how the episode ended.

    Files are the only way to ask, so that the agent finds no port but the proxy's. `READY` holds the proxy's URL.
    """
    (folder / DEFINITION).write_text(episode.as_json(), encoding="utf-8")
    try:
        with started(episode, folder / LOG, address) as (_, session):
            with session:
                with replacing(folder / READY) as file:
                    file.write(session.url)
                while not (folder / STOP).exists():
                    time.sleep(_POLL_SECONDS)
            ending, detail = session.ending(Ending.FINISHED)
    except (TargetFault, proxy.ProxyFault) as fault:
        # Harbor keeps this folder, but not what a service prints.
        ending, detail = Ending.TARGET_FAULT if isinstance(fault, TargetFault) else Ending.PROXY_FAULT, str(fault)
    with replacing(folder / ENDING) as file:
        file.write(LabEnding(ending=ending, detail=detail).model_dump_json())


if __name__ == "__main__":
    serve(TaskEpisode.unpacked(os.environ.pop(LAB_VARIABLE)), Path(sys.argv[1]), (sys.argv[2], int(sys.argv[3])))
    if not Path(sys.argv[1], READY).exists():
        sys.exit(f"the lab did not start; see {ENDING}")
    # Harbor's command that waits for the ending runs in this container.
    signal.pause()
