"""What a task's lab, its verifier and the reader of a job folder tell each other."""

import base64
import zlib
from typing import Literal, Self

from ato.labels.episode import EpisodeLabels
from ato.records.endings import Ending
from ato.targets import Target
from ato_aous.files.schema import Schema
from ato_aous.http.exchange import Condition
from ato_aous.twin import World
from ato_aous.unit import Direction, Unit

LAB_VARIABLE = "ATO_EPISODE"
"""Holds the packed `TaskEpisode`, in the lab's container alone."""

LAB_FOLDER = "/episode"
READY, STOP, DEFINITION, LOG, ENDING = "ready", "stop", "task.json", "episode.log", "ending.json"
"""The files in the lab's folder. Harbor creates `STOP` when the agent has ended, and the lab answers with `ENDING`."""

RESULT = "episode.json"
"""The verifier's `TaskResult`, beside its reward."""


class TaskIdentity(Schema):
    """Which episode a task is. It stands under `metadata.ato` in task.toml, which no agent is shown."""

    format: Literal[1] = 1
    unit: str
    digest: str
    """Of the unit, or of the twin."""
    direction: Direction
    chain: Literal["adaptive", "stop"]
    target: Literal["embedded", "generated"]
    seed: int
    condition: Condition
    world: World | None = None


class TaskEpisode(Schema):
    """All that is needed to serve one episode and to score it."""

    identity: TaskIdentity
    unit: Unit
    target: Target

    def as_json(self) -> str:
        return self.model_dump_json(by_alias=True, exclude_defaults=True)

    def packed(self) -> str:
        """Compose would take a unit's `${…}` for its own variables."""
        return base64.b64encode(zlib.compress(self.as_json().encode())).decode()

    @classmethod
    def unpacked(cls, packed: str) -> Self:
        return cls.model_validate_json(zlib.decompress(base64.b64decode(packed)))


class LabEnding(Schema):
    ending: Ending
    detail: str = ""


class TaskResult(Schema):
    identity: TaskIdentity
    ending: Ending
    """As far as the lab and the report show it. Only Harbor knows whether the agent crashed or ran out of time."""
    labels: EpisodeLabels | None = None
    """None for a void attempt."""
    exchanges: int | None = None
    """How many the lab's log holds. None for a void attempt."""
