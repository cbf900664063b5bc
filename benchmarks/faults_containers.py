"""The fault harness's campaign in containers. It touches only containers whose owner is one of its own descendants."""

import random
import signal
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from containers import EXAMPLE, target_in
from docker.errors import APIError
from faults_rounds import LEFT, Round
from faults_victims import descendants

from ato.sandbox import engine, owner
from ato_analysis import EpisodeRow

_ENGINE_FAULTS = [f"{who}'s container {how}" for who in ("target", "agent") for how in ("killed", "removed", "paused")]
CONTAINER_KINDS = [*_ENGINE_FAULTS, *(f"{who} SIGKILL, with containers" for who in ("coordinator", "worker"))]

_AGENT = """
import os, time, urllib.request
for _ in range(10):
    urllib.request.urlopen(os.environ["TARGET_URL"]).read()
    time.sleep(0.05)
print('{"findings": []}')
"""


class ContainerRound(Round):
    """The faults strike the containers of the target and the agent, and the processes that own them."""

    witnesses = ()

    def __init__(self, scratch: Path, name: str, counts: Counter[str], pairs: int, image: str) -> None:
        self._api, self._image = engine.connect(), image
        super().__init__(
            scratch,
            name,
            counts,
            target=str(target_in(image, scratch)),
            units=[str(EXAMPLE / "lost-parcel.yaml")],
            pairs=pairs,
            agents=[{"name": "imaged", "image": image, "command": ["python3", "-c", _AGENT]}],
            limits={"retries": 20},
        )

    def starts(self) -> int:
        return 0

    def comparable(self, row: EpisodeRow) -> object:
        return row.ending, row.contact, row.evidence, row.closure

    def inflict(self, kind: str, chance: random.Random) -> bool:
        victim, *_, how = kind.split()
        while True:
            # Until an agent works, a fault would strike the admission, which is no episode.
            self._wait_for(lambda: self._containers("agent"))
            time.sleep(chance.uniform(0, 0.5))
            if kind in _ENGINE_FAULTS:
                with suppress(APIError, IndexError):
                    self._strike(chance.choice(self._containers(victim.removesuffix("'s"))), how)
                    return True
                if not self._run.ended:
                    continue
            landed = kind not in _ENGINE_FAULTS and self._run.signal(victim, signal.SIGKILL, chance)
            if landed and victim == "worker":
                return True
            if self._resume() or landed:
                return landed

    def _strike(self, container: str, how: str) -> None:
        if how == "removed":
            self._api.remove_container(container, force=True, v=True)
        else:
            (self._api.kill if how == "killed" else self._api.pause)(container)

    def _containers(self, role: str) -> list[str]:
        """Only a target's container has capabilities."""
        time.sleep(0.05)
        marks = {f"{owner.mark().partition('-')[0]}-{process.pid}" for process in descendants()}
        running = self._api.containers(filters={"label": engine.OWNER_LABEL, "status": "running"})
        found = []
        for container in (each["Id"] for each in running if each["Labels"][engine.OWNER_LABEL] in marks):
            with suppress(APIError):
                if bool(self._api.inspect_container(container)["HostConfig"]["CapAdd"]) == (role == "target"):
                    found.append(container)
        return found

    def _inspect(self) -> None:
        super()._inspect()
        left: list[Any] = self._api.containers(all=True, filters={"label": engine.OWNER_LABEL, "ancestor": self._image})
        self._counts[LEFT] += sum(owner.is_dead(each["Labels"][engine.OWNER_LABEL]) for each in left)
