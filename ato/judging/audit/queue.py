"""The packets that there are to audit. Outside this package, an episode is known by its pseudonym alone."""

from collections import Counter
from functools import lru_cache

from ato.judging.packet_builder import Blocked, PacketBuilder
from ato.judging.packets import Packet
from ato.judging.progress import progress
from ato.judging.sets.details import Details, LabelSetSettings
from ato.results import Campaign, Episode
from ato_aous.files.errors import InputError
from ato_aous.http.exchange import Condition


class AuditQueue:
    def __init__(self, campaign: Campaign, *, sample: int | None = None, disputed_only: bool = False) -> None:
        self.campaign, self.disputed_only = campaign, disputed_only
        settings = LabelSetSettings.stored(campaign.store).get(campaign.labels)
        # The very packets that the set's models read.
        self._builder = PacketBuilder(campaign, settings.prompt_version if settings else None)
        self.packet = lru_cache(maxsize=4)(self._packet)
        self._places: dict[str, tuple[str, Condition]] = {}
        self.pseudonyms: dict[str, str] = {}
        """By the episode's id."""
        eligible = []
        for episode in campaign.episodes():
            pseudonym = self.pseudonyms[episode.id] = self._builder.pseudonym(episode)
            self._places[pseudonym] = (episode.pair.id, episode.condition)
            if episode.verdict and (not disputed_only or _disputed(episode)):
                eligible.append(pseudonym)
        self.order: list[str] = []
        self.blocked = self.unlabelled = 0
        self.named = Counter[str]()
        """By agent, how many of its packets in the queue hold its name."""
        # Pseudonyms are random, so their order is a shuffle that a restart keeps, and a larger sample holds a smaller.
        self._fill(sorted(eligible), min(sample or len(eligible), len(eligible)))
        if not self.order:
            which = "on which two judges differed" if disputed_only else "that has been judged and has a packet"
            raise InputError(f'the label set "{campaign.labels}" has no episode {which}')

    @property
    def warnings(self) -> list[str]:
        """For the auditor, so none names an agent."""
        blocked = f"Packets that are left out, because the leak scan blocked them or they are damaged: {self.blocked}."
        unlabelled = (
            f'The label set "{self.campaign.labels}" has no closure label for {self.unlabelled} of these '
            f"{len(self.order)} packets, so your answers on those have nothing to be compared with."
        )
        named = (
            f"An agent's name is made of ordinary words, and stays in {self.named.total()} of these packets, so you "
            "may be able to tell whose they are."
        )
        counts = {unlabelled: self.unlabelled, blocked: self.blocked, named: self.named.total()}
        return [text for text, count in counts.items() if count]

    def episode(self, pseudonym: str) -> Episode:
        """Raises KeyError for an unknown pseudonym."""
        if (episode := self.campaign.episode(*self._places[pseudonym])) is None:
            raise KeyError(pseudonym)
        return episode

    def _packet(self, pseudonym: str) -> Packet:
        return self._builder.packet(self.episode(pseudonym)).for_report()

    def _fill(self, pseudonyms: list[str], size: int) -> None:
        with progress(size, "packets checked") as advance:
            for pseudonym in pseudonyms:
                if len(self.order) == size:
                    break
                episode = self.episode(pseudonym)
                self._builder.require_secrets(episode)
                try:
                    # One that a judge has read is known to pass the scan.
                    known = episode.details.get("packet") and not self._builder.may_name_agent(episode)
                    if not known and self._builder.names_agent(episode, self.packet(pseudonym)):
                        self.named[episode.pair.agent] += 1
                except Blocked:
                    self.blocked += 1
                else:
                    self.order.append(pseudonym)
                    self.unlabelled += episode.row.closure is None
                    advance(1)


def _disputed(episode: Episode) -> bool:
    record = Details.model_validate(episode.details).report
    return bool(record and record.adjudicated)
