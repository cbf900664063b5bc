"""Progress, faults and spending, read from the store while a campaign runs or after."""

from dataclasses import dataclass
from itertools import starmap
from typing import Literal

from ato.campaign.lock import is_running
from ato.campaign.progress import columns, spending, unlisted
from ato.campaign.runlog import plain
from ato.campaign.tally import CampaignTally, Cause
from ato.plan.schedule import Schedule
from ato.records.endings import Ending, Validity
from ato.store import Store


@dataclass(frozen=True, slots=True)
class Count:
    done: int
    scheduled: int


@dataclass(frozen=True, slots=True)
class EndingCount:
    ending: Ending
    validity: Validity
    native: int
    ato: int


@dataclass(frozen=True, slots=True)
class Money:
    spent: float
    unpriced_attempts: int
    limit: float | None


@dataclass(frozen=True, slots=True)
class CampaignStatus:
    format: int
    state: Literal["running", "complete", "stopped"]
    target: str
    episodes: Count
    """Done means that no further attempt is made."""
    agents: dict[str, Count]
    endings: list[EndingCount]
    causes: list[Cause]
    money: Money
    under_way: list[str]
    """Attempts that have begun. If nothing runs, the next run stores or voids them."""
    remarks: list[str]
    """Pauses, why the last run stopped, and altered records."""

    def text(self) -> str:
        done = self.episodes
        limit = "" if self.money.limit is None else f"; the limit is ${self.money.limit:,.2f}"
        agents = [(name, f"{count.done}/{count.scheduled}") for name, count in self.agents.items()]
        endings = [(count.ending, count.validity, str(count.native), str(count.ato)) for count in self.endings]
        blocks = [
            f"{self.state.capitalize()}: {done.done}/{done.scheduled} episodes on {plain(self.target)}\n"
            f"{spending(self.money.spent, self.money.unpriced_attempts)}{limit}",
            columns([("Agent", "Episodes"), *agents]),
            columns([("Ending", "Counts as", "Native", "ATO"), *endings]) if endings else "",
            "\n".join([*map(_cause, self.causes), "`ato episode DIR ATTEMPT` shows one whole."]) if self.causes else "",
            "\n".join(plain(line, 1000) for line in [*(f"Begun: {each}" for each in self.under_way), *self.remarks]),
        ]
        return "\n\n".join(filter(None, blocks))


def read_status(store: Store) -> CampaignStatus:
    running = is_running(store.folder)
    schedule = Schedule(store.plan, store.blocks(), store.ends())
    tally = CampaignTally.of(store, schedule)
    episodes = Count(tally.settled.total(), 2 * len(schedule))
    limit = None
    remarks: list[str] = []
    for event in store.events():
        if event.key == "started":
            limit, remarks = event.body["limits"]["money"], []
        elif event.key == "paused":
            remarks.append(f'Agent "{event.body["agent"]}" is paused by {event.body["ending"]}.')
        elif event.key == "stopped":
            remarks = list(event.body["reasons"])
    return CampaignStatus(
        format=1,
        state="running" if running else "complete" if episodes.done >= episodes.scheduled else "stopped",
        target=store.plan.target.label,
        episodes=episodes,
        agents={agent.name: Count(tally.settled[agent.name], tally.episodes_per_agent) for agent in store.plan.agents},
        endings=_endings(tally),
        causes=list(tally.causes.values()),
        money=Money(tally.spent, tally.unpriced, limit),
        under_way=[f"{start.id} ({start.condition}) on {start.worker}" for start in store.attempts.unfinished()],
        remarks=[*remarks, *_ends(schedule), *starmap(unlisted, tally.unlisted.items()), *tally.damaged],
    )


def _ends(schedule: Schedule) -> list[str]:
    return [f"The stopping rule ended {unit} after block {block}." for unit, block in schedule.ends.items()]


def _cause(cause: Cause) -> str:
    return plain(f"{cause.agent}, {cause.count} × {cause.ending}, as in {cause.attempt}: {cause.detail}", 500)


def _endings(tally: CampaignTally) -> list[EndingCount]:
    counts = [
        EndingCount(ending, ending.validity, tally.endings["native", ending], tally.endings["ato", ending])
        for ending in Ending
    ]
    return [count for count in counts if count.native or count.ato]
