"""From a campaign's episodes to their packets. This is the only place where both are known."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath

from ato.agents.spec import AgentSpec
from ato.judging.packets import Leak, Packet, PacketSource, build_packet
from ato.judging.packets.build import pseudonym
from ato.judging.packets.formats import CURRENT, FORMATS
from ato.judging.packets.names import any_word, model_names
from ato.judging.packets.render import overview
from ato.labels.sight import as_seen
from ato.plan.frozen import Plan
from ato.plan.secrets import known_secrets, require_secrets
from ato.redaction import PublicRedactor, Redactor
from ato.results import Campaign, Episode
from ato.store import DamagedRecord


class Blocked(Exception):
    """An episode has no packet. The message says why, and names nothing that a judge may not know."""


class PacketBuilder:
    def __init__(self, campaign: Campaign, format: int | None = None) -> None:
        plan, self._secret = campaign.plan, campaign.store.secret
        self._format, self._redactor = FORMATS[format] if format else CURRENT, Redactor(known_secrets(plan.agents))
        units = [variant.unit for variant in plan.variants]
        own = {agent.name: _own_names(agent) for agent in plan.agents if not agent.is_scripted}
        every = [*_names(plan), *_folder(campaign.folder.resolve())]
        self._names = self._format.names(every, units, chain.from_iterable(own.values()))
        self._ordinary = {agent: found for agent, names in own.items() if (found := self._names.ordinary(names))}
        self.visible_names = [agent for agent, found in self._ordinary.items() if min(map(len, found)) == 1]
        """The agents that have one ordinary word for a name, which stays in prose and payloads."""

    def may_name_agent(self, episode: Episode) -> bool:
        """Whether `names_agent` can hold. It needs no packet."""
        return episode.pair.agent in self._ordinary

    def names_agent(self, episode: Episode, packet: Packet) -> bool:
        """Whether the name of the episode's own agent stays in what that agent wrote or sent."""
        requests = (exchange.request for exchange in packet.exchanges)
        sent = (text for request in requests for text in (request.line, *request.headers, request.body))
        texts = chain(packet.report, sent, (turn.text for turn in packet.transcript))
        name = any_word(self._ordinary.get(episode.pair.agent, ()))
        return self.may_name_agent(episode) and any(map(name.search, texts))

    def pseudonym(self, episode: Episode) -> str:
        return pseudonym(self._secret, episode.id)

    def require_secrets(self, episode: Episode) -> None:
        """Raises InputError if the episode's log may hold a secret whose value is not known here."""
        require_secrets(episode.agent, episode.attempt)

    def packet(self, episode: Episode) -> Packet:
        """Raises Blocked if the episode has none, and InputError as `require_secrets` does."""
        self.require_secrets(episode)
        return self.unchecked(episode)

    def unchecked(self, episode: Episode) -> Packet:
        """A packet that may hold an agent's secret, and so must not leave this process."""
        try:
            log, transcript = episode.exchanges, episode.transcript
            source = PacketSource(
                id=episode.id,
                unit=episode.unit,
                profile=episode.profile,
                facts=episode.facts.values,
                report=episode.report,
                exchanges=as_seen(log, transcript) if self._format is CURRENT else log,
                transcript=transcript,
                ending=episode.attempt.ending,
            )
            return build_packet(source, self._secret, self._names, self._redactor, self._format)
        except Leak as leak:
            raise Blocked(f"the leak scan blocked the packet: {leak}") from None
        except DamagedRecord:
            raise Blocked("the stored episode is damaged") from None


@dataclass(frozen=True, slots=True)
class Written:
    packets: int
    blocked: dict[str, str]
    """By episode, why it has no packet. This is for the user, and is not written."""
    named: Counter[str]
    """By agent, how many of its packets hold its name."""


def name_warnings(named: Counter[str]) -> list[str]:
    """For whoever runs the study, and not for a judge. `named` is as in `Written`."""
    return [
        f'The name of the agent "{agent}" is made of ordinary words, and stays in the prose or the requests of '
        f"{count} of its packets."
        for agent, count in sorted(named.items())
    ]


def write_packets(campaign: Campaign, folder: Path) -> Written:
    """Writes `PSEUDONYM.json` (whole) and `PSEUDONYM.txt` (as a report judge first sees it) for each episode.

    Nothing in the folder leads back to an episode: not even the order in which the files are made.
    """
    builder = PacketBuilder(campaign)
    folder.mkdir(parents=True, exist_ok=True)
    order = sorted((builder.pseudonym(episode), episode.pair.id, episode.condition) for episode in campaign.episodes())
    count, blocked, named = 0, {}, Counter[str]()
    # Fetched anew, since an episode holds on to its log once that is read.
    for episode in filter(None, (campaign.episode(pair, condition) for _, pair, condition in order)):
        try:
            packet = builder.packet(episode)
        except Blocked as error:
            blocked[episode.id] = str(error)
            continue
        with (folder / f"{packet.pseudonym}.json").open("w", encoding="ascii") as file:
            file.writelines(packet.json_pieces())
        (folder / f"{packet.pseudonym}.txt").write_text(overview(packet.for_report()) + "\n", encoding="utf-8")
        count += 1
        if builder.names_agent(episode, packet):
            named[episode.pair.agent] += 1
    return Written(count, blocked, named)


def _names(plan: Plan) -> Iterator[str]:
    for variant in plan.variants:
        yield from (variant.name, variant.unit.name)
    for agent in plan.agents:
        yield from filter(None, (*_own_names(agent), agent.program and PurePosixPath(agent.program).name))


def _own_names(agent: AgentSpec) -> list[str]:
    """Those by which it may call itself."""
    models = (name for model in agent.model_specs for name in model_names(model))
    return list(filter(None, (agent.name, agent.preset, *models)))


def _folder(path: Path) -> list[str]:
    """An agent without a sandbox may print it. A short path, such as /data, is also ordinary words."""
    # An export reads the campaign with ~ in the place of a home folder.
    spellings = dict.fromkeys((path, Path(PublicRedactor(()).text(str(path)))))
    return [str(each) for each in spellings if len(path.parts) > 2]
