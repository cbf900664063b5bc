"""The rule judge, run again over stored episodes."""

from collections.abc import Iterable
from importlib.metadata import version

from ato.judging.judges.base import Judge, Labelled, unavailable
from ato.judging.panel.client import JudgeClient
from ato.judging.sets.details import Details, LabelSetSettings
from ato.labels.episode import judged
from ato.records.labels import RULES
from ato.results import Episode
from ato.store import DamagedRecord


class RuleJudge(Judge):
    def __init__(self) -> None:
        self.settings = LabelSetSettings(rule=version("ato"), rules=RULES)

    def check(self, episodes: Iterable[Episode], cap: float | None) -> list[str]:
        return []

    def label(self, episode: Episode, client: JudgeClient) -> Labelled:
        try:
            log, report = episode.exchanges, episode.report
        except DamagedRecord:
            return unavailable(episode, "the stored episode is damaged")
        if (seen := episode.observation) is None:
            return unavailable(episode, "the unit's predicates failed on the log")
        ending = episode.attempt.ending
        return judged(episode.unit, episode.profile, log, report, seen, ending, damaged=bool(log.damaged)), Details()
