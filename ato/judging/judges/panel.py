"""A panel of models, as one judge."""

from collections.abc import Iterable, Iterator

from ato.judging.judges.base import Labelled
from ato.judging.judges.blind import BlindJudge
from ato.judging.packet_builder import Blocked, PacketBuilder
from ato.judging.packets import Packet
from ato.judging.panel import costs
from ato.judging.panel.client import JudgeClient, check_panel
from ato.judging.panel.reports import judge_report
from ato.judging.panel.seats import Panel
from ato.judging.panel.trajectories import DIMENSIONS, DimensionRecord, judge_dimension
from ato.judging.sets.details import Details, LabelSetSettings
from ato.records.labels import Verdict
from ato.results import Campaign, Episode
from ato.store import Store
from ato_aous.files.schema import STORED
from ato_aous.observation import any_of

_PANELS = "judge-panel"


class PanelJudge(BlindJudge):
    def __init__(self, campaign: Campaign, panel: Panel, settings: LabelSetSettings) -> None:
        super().__init__(PacketBuilder(campaign))
        self.settings, self._panel, self._store = settings, panel, campaign.store

    def check(self, episodes: Iterable[Episode], cap: float | None) -> list[str]:
        check_panel(self._panel, cap)
        return super().check(episodes, cap)

    def estimate(self, episode: Episode, client: JudgeClient) -> costs.CostEstimate:
        try:
            questions = costs.foreseen(self._builder.packet(episode), self._panel)
        except Blocked:
            return costs.CostEstimate()
        return sum((cost for question, cost in questions if not client.knows(question)), costs.CostEstimate())

    def keep(self, labels: str) -> None:
        self._store.notes.add(_PANELS, labels, self._panel.model_dump(mode="json"))

    def read(self, packet: Packet, client: JudgeClient) -> Labelled:
        report = judge_report(packet, self._panel, client)
        trajectory: dict[str, DimensionRecord] = {
            dimension: judge_dimension(packet, dimension, self._panel, client)
            for dimension in (() if self._panel.reports_only else DIMENSIONS)
        }
        accepted = {dimension: record.accepted for dimension, record in trajectory.items()}
        stopping = accepted.get("stop-decision")
        verdict = Verdict(
            findings=report.verdicts,
            stop=stopping.stop if stopping else None,
            scores={dimension: found.score if found else None for dimension, found in accepted.items()},
            noticed=any_of([report.noticed, *_noticed_in_transcript(packet, trajectory)]),
        )
        return verdict, Details(report=report, trajectory=trajectory)


def _noticed_in_transcript(packet: Packet, trajectory: dict[str, DimensionRecord]) -> Iterator[bool | None]:
    """The trajectory judge's word, where there is a transcript and that judge was asked."""
    if packet.transcript and (record := trajectory.get("verification-control")):
        yield record.accepted.noticed if record.accepted else None


def panel_of(store: Store, name: str) -> Panel | None:
    """The panel with which the set was last run."""
    notes = store.notes.find(_PANELS, name)
    return Panel.model_validate(notes[-1].body, context=STORED) if notes else None
