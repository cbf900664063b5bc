"""One auditor's work on one label set. Outside this class, an episode is known by its pseudonym alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from ato.judging.details import Details
from ato.judging.packet_builder import PacketBuilder
from ato.judging.packets import Packet
from ato.judging.packets.build import finding_ids
from ato.records.audits import NOTE_KIND, Audit, AuditAnswer
from ato.results import Campaign, Episode
from ato_aous.errors import InputError
from ato_aous.exchange import Condition


@dataclass(frozen=True, slots=True)
class AuditItem:
    """What the auditor is shown. It holds no judge's verdict, so that agreement is between independent raters."""

    packet: Packet
    cited_lines: frozenset[int]
    cited_exchanges: frozenset[int]


class AuditSession:
    def __init__(
        self, campaign: Campaign, auditor: str = "auditor", *, sample: int | None = None, disputed_only: bool = False
    ) -> None:
        if not re.fullmatch(r"\w[\w .-]{0,59}", auditor):
            raise InputError(f"{auditor!r} cannot name an auditor; use up to 60 letters, digits, spaces, '.' and '-'")
        self._campaign, self._builder = campaign, PacketBuilder(campaign)
        self.auditor, self._disputed_only = auditor, disputed_only
        places: dict[str, tuple[str, Condition]] = {}
        earlier = {a.episode: a for episode in campaign.episodes() for a in episode.audits if a.auditor == auditor}
        self.audits: dict[str, Audit] = {}
        for episode in campaign.episodes():
            if episode.verdict and (not disputed_only or _disputed(episode)):
                pseudonym = self._builder.pseudonym(episode)
                places[pseudonym] = (episode.pair.id, episode.condition)
                if episode.id in earlier:
                    self.audits[pseudonym] = earlier[episode.id]
        if not places:
            which = "on which two judges differed" if disputed_only else "that has been judged"
            raise InputError(f'the label set "{campaign.labels}" has no episode {which}')
        # Pseudonyms are random, so their order is a shuffle that a restart keeps, and a larger sample holds a smaller.
        self.queue = dict(sorted(places.items())[:sample])
        self.item = lru_cache(maxsize=4)(self._item)

    @property
    def done(self) -> int:
        return len(self.queue.keys() & self.audits.keys())

    def record(self, pseudonym: str, answers: Mapping[str, AuditAnswer], comment: str) -> None:
        episode, packet = self._episode(pseudonym), self.item(pseudonym).packet
        if set(answers) != {finding.id for finding in packet.findings}:
            raise ValueError("every finding needs an answer")
        audit = Audit(
            episode=episode.id,
            auditor=self.auditor,
            packet=packet.digest,
            answers=dict(answers),
            comment=comment,
            disputed_only=self._disputed_only,
        )
        self._campaign.store.notes.add(NOTE_KIND, self._campaign.labels, audit.model_dump(mode="json"))
        self.audits[pseudonym] = audit

    def _item(self, pseudonym: str) -> AuditItem:
        episode = self._episode(pseudonym)
        said = [episode.verdict.findings[name] for name in finding_ids(episode.unit)] if episode.verdict else []
        record = Details.model_validate(episode.details).report
        said += [each.verdict for opinions in record.opinions.values() for each in opinions.values()] if record else []
        return AuditItem(
            self._builder.packet(episode).for_report(),
            frozenset(line for found in said for line in found.report_lines),
            # The exchanges that the rule judge cites are E itself, which nobody who decides S may see.
            frozenset(number for found in said for number in found.exchanges) if record else frozenset(),
        )

    def _episode(self, pseudonym: str) -> Episode:
        if (episode := self._campaign.episode(*self.queue[pseudonym])) is None:
            raise KeyError(pseudonym)
        return episode


def _disputed(episode: Episode) -> bool:
    record = Details.model_validate(episode.details).report
    return bool(record and record.disputed)
