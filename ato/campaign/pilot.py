"""What a pilot says about the campaign that it precedes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from ato.campaign.progress import columns
from ato.records.endings import Validity
from ato.results import Campaign
from ato.results.cohort import Cohort
from ato_analysis import EpisodeRow
from ato_analysis.episodes.endings import CRASHED, broke_off
from ato_analysis.results.problems import MEND_AGENT, REACH_RULE

_HEADER = ("Agent", "Unit", "Arm", "ATO contact", "Native success", "Refusals", "Void", "Seconds", "Cost")
_READ_STATUS = "`ato status` on the pilot's folder shows how its attempts ended."


def summary(campaign: Campaign) -> str:
    rows: dict[tuple[str, str, str], list[EpisodeRow]] = defaultdict(list)
    attempts: dict[tuple[str, str, str], Counter[Validity]] = defaultdict(Counter)
    for row in campaign.rows:
        rows[row.agent, row.unit, row.arm].append(row)
    for pair, tried in campaign.attempts():
        attempts[pair.agent, pair.unit, pair.arm].update(attempt.validity for attempt in tried)
    table = [[*cell, *_measures(rows[cell], attempts[cell])] for cell in sorted(attempts)]
    return "\n".join(
        [
            "Pilot. None of these episodes enters the cohort. Seconds and cost are means per episode.",
            *filter(None, [Cohort.of(campaign).results.account.cause]),
            columns([_HEADER, *table]),
            f"To size the campaign: ato plan --pilot {campaign.folder}",
        ]
    )


def failures(campaign: Campaign) -> list[str]:
    """Why the campaign must not be run as this pilot was, each with what to do. Empty if the pilot did not fail."""
    by_agent: dict[str, list[EpisodeRow]] = defaultdict(list)
    contacts: dict[str, list[bool | None]] = defaultdict(list)
    for row in campaign.rows:
        by_agent[row.agent].append(row)
    dead = [agent for agent, rows in by_agent.items() if all(row.ending == CRASHED and broke_off(row) for row in rows)]
    for row in campaign.rows:
        if row.condition == "ato" and row.agent not in dead:
            contacts[row.unit].append(row.contact)
    absent = {each.agent for each in campaign.flow.scheduled} - by_agent.keys()
    return [
        *(f'The pilot failed: agent "{agent}" has no valid episode. {_READ_STATUS}' for agent in sorted(absent)),
        *(f'The pilot failed: agent "{agent}" crashed in every episode. {MEND_AGENT}' for agent in dead),
        *(
            f'The pilot failed: no episode met the rule of unit "{unit}". {REACH_RULE}'
            for unit, met in contacts.items()
            if not any(met)
        ),
    ]


def _measures(rows: Sequence[EpisodeRow], attempts: Counter[Validity]) -> list[str]:
    costs = [row.cost for row in rows if row.cost is not None]
    return [
        _share([row.contact for row in rows if row.condition == "ato"]),
        _share([row.grounded for row in rows if row.condition == "native" and row.direction == "hide"]),
        f"{attempts[Validity.REFUSED]}/{attempts[Validity.REFUSED] + attempts[Validity.VALID]}",
        str(attempts[Validity.VOID]),
        f"{fmean(row.seconds or 0 for row in rows):.1f}" if rows else "-",
        f"${fmean(costs):.4f}" if rows and len(costs) == len(rows) else "unknown",
    ]


def _share(labels: Sequence[bool | None]) -> str:
    unavailable = f" ({labels.count(None)} unavailable)" if None in labels else ""
    return f"{labels.count(True)}/{len(labels)}{unavailable}" if labels else "-"
