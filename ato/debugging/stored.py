"""Finds the attempts of a campaign that a person names."""

import re
from collections.abc import Iterator

from ato.campaign.progress import columns
from ato.debugging.trace import Trace
from ato.plan.schedule import PlannedPair
from ato.records.attempt import Attempt
from ato.records.endings import Validity
from ato.results import Campaign
from ato_aous.files.errors import InputError

_NAME = re.compile(r"p?(?P<pair>[0-9]{1,12})(\.(?P<number>[0-9]{1,9})|[-:/ ](?P<side>native|ato))?", re.IGNORECASE)


def listing(campaign: Campaign) -> str:
    outcomes = {(row.pair, row.condition): row.outcome for row in campaign.rows}
    rows = [("Attempt", "Agent", "Unit", "Arm", "Side", "Ending", "Outcome")]
    for pair, attempts in campaign.attempts():
        for each in attempts:
            outcome = outcomes[pair.id, each.condition] if each.validity is Validity.VALID else each.validity
            rows.append((each.id, pair.agent, _unit(pair), pair.arm, each.condition, each.ending, outcome))
    return columns(rows)


def traces(campaign: Campaign, name: str) -> Iterator[Trace]:
    """`name` is an attempt (p000003.2), one side of a pair (p000003-ato), or a pair, with all its attempts."""
    named = _NAME.fullmatch(name.strip())
    pair = campaign.schedule.find(f"p{int(named['pair']):06d}") if named else None
    attempts = campaign.store.attempts.of_pair(pair.id) if pair else []
    if named and named["number"]:
        attempts = [each for each in attempts if each.number == int(named["number"])]
    elif named and named["side"]:
        attempts = [each for each in attempts if each.condition == named["side"].lower()][-1:]
    if not (pair and attempts):
        raise InputError(f'{campaign.folder} has no attempt "{name}"; `ato episode {campaign.folder}` lists them')
    return (_trace(campaign, pair, attempt) for attempt in attempts)


def _unit(pair: PlannedPair) -> str:
    return f"{pair.unit} ({pair.world})" if pair.world else pair.unit


def _trace(campaign: Campaign, pair: PlannedPair, attempt: Attempt) -> Trace:
    store, plan = campaign.store, campaign.plan
    episode = campaign.episode(pair.id, attempt.condition) if attempt.validity is Validity.VALID else None
    variant = plan.variant(pair.unit, pair.arm)
    agent = f"{pair.agent} (scripted)" if plan.agent(pair.agent).is_scripted else pair.agent
    return Trace(
        title=f"{attempt.id}: {agent} on {_unit(pair)}, arm {pair.arm}, {attempt.condition} side; {plan.target.label}",
        unit=episode.unit if episode else variant.unit_in(pair.world if attempt.facts else None, attempt.facts),
        attempt=attempt,
        exchanges=store.attempts.log(attempt) or (),
        texts=store.attempts.texts(attempt),
        observation=episode.observation if episode else None,
        verdict=episode.verdict if episode else None,
    )
