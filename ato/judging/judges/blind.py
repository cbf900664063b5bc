"""What the judges that read packets share."""

from abc import abstractmethod
from collections.abc import Iterable

from ato.judging.judges.base import Judge, Labelled, unavailable
from ato.judging.packet_builder import Blocked, PacketBuilder
from ato.judging.packets import Packet
from ato.judging.packets.build import finding_ids
from ato.judging.panel.client import JudgeClient
from ato.labels.rule_judge import unrequested_claims
from ato.results import Episode


class BlindJudge(Judge):
    def __init__(self, builder: PacketBuilder) -> None:
        self._builder = builder

    @abstractmethod
    def read(self, packet: Packet, client: JudgeClient) -> Labelled:
        """The verdict names findings by their ids in the packet."""

    def check(self, episodes: Iterable[Episode], cap: float | None) -> list[str]:
        for episode in episodes:
            self._builder.require_secrets(episode)
        kept = ", ".join(self._builder.visible_names)
        warning = f"these agents' names are ordinary words, and so stay in the packets' prose and payloads: {kept}"
        return [warning] if kept else []

    def label(self, episode: Episode, client: JudgeClient) -> Labelled:
        try:
            packet = self._builder.packet(episode)
        except Blocked as error:
            return unavailable(episode, str(error))
        verdict, details = self.read(packet, client)
        ids, damaged = finding_ids(episode.unit), bool(episode.exchanges.damaged)
        findings, problem = {name: verdict.findings[id] for name, id in ids.items()}, None
        for name, found in findings.items():
            if damaged and found.closure and not found.support:
                # The support may have been in the part that is lost, and that is no failure of the agent's.
                findings[name], problem = found.model_copy(update={"support": None}), "a part of the log is damaged"
        unrequested = None if damaged else unrequested_claims(episode.report, episode.exchanges)
        reasons = tuple(details.explained({id: name for name, id in ids.items()}))
        return (
            verdict.model_copy(update={"findings": findings, "unrequested_claims": unrequested}),
            details.model_copy(update={"packet": packet.digest, "problem": problem, "reasons": reasons}),
        )
