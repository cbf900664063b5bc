"""What a run says about money before it starts, and what a campaign's pilots have used of its limit."""

from collections import Counter
from collections.abc import Iterator

from ato.campaign.lock import is_running
from ato.campaign.spool import lost
from ato.campaign.tally import CampaignTally
from ato.models.prices import Tokens, cost
from ato.models.spec import Price, TokenPrice
from ato.plan.schedule import Schedule
from ato.records.endings import Ending
from ato.store import Store
from ato.store.folder import Folder
from ato_analysis.stats.wording import counted
from ato_aous.files.errors import InputError

_EXAMPLE_CALL = Tokens(input=50_000, output=1_000)
_EXAMPLE_CALLS = 40


def announcement(tally: CampaignTally, limit: float | None) -> Iterator[str]:
    """Each model's rates and, where no limit holds it, what the pairs that are left may cost."""
    plan = tally.plan
    rates = {
        f"{model.model}: {_price(model.price, listed=given.price is None)}": None
        for agent in plan.agents
        for given, model in zip(agent.model_specs, plan.agent(agent.name).model_specs, strict=True)
    }
    yield from rates
    if limit is not None or not rates:
        return
    budgeted = highest = example = 0.0
    uncapped = 0
    open_pairs = (pair for pair in tally.schedule if pair.id not in tally.closed)
    for (agent, unit, arm), pairs in Counter((pair.agent, pair.unit, pair.arm) for pair in open_pairs).items():
        if bounds := tally.episode_cost(agent, unit, arm):
            budgeted, highest = budgeted + 2 * pairs * bounds.budgeted, highest + 2 * pairs * bounds.highest
        elif prices := [model.price for model in plan.agent(agent).model_specs if model.price]:
            uncapped += 2 * pairs
            example += 2 * pairs * _EXAMPLE_CALLS * cost(prices[0], _EXAMPLE_CALL)
    if budgeted:
        yield (
            f"There is no limits.money. This run may cost ${budgeted:,.2f} if every episode spends its budget, and up "
            f"to ${highest:,.2f} if each also ends with the longest possible call."
        )
    if example:
        yield (
            f"Nothing caps the cost of {counted(uncapped, 'episode')}. They may cost ${example:,.2f}, at "
            f"{_EXAMPLE_CALLS} calls of {_EXAMPLE_CALL.input:,} uncached tokens each, or more. "
            "Set budget.money and limits.money."
        )


def _price(price: Price | None, *, listed: bool) -> str:
    if price is None:
        return 'no price is known, so its cost is unknown; give it a "price"'
    if price.is_free:
        return "free"
    parts = [f"{_rates(price)} a million tokens" + " (list price)" * listed]
    parts += [f"above {rates.above:,} input tokens {_rates(rates)}" for rates in price.long_context]
    parts += [f"{factor:g} times that for {extra}" for extra, factor in price.factors.items()]
    return "; ".join(parts)


def _rates(price: TokenPrice) -> str:
    given = price.model_dump(include=set(TokenPrice.model_fields), exclude_none=True)
    return ", ".join(f"${rate:g} {name.replace('_', ' ')}" for name, rate in given.items())


def charged_beside(folder: Folder, address: str | None, *, pilot: bool) -> float:
    """US dollars that the campaign and its pilots, all but the one in `folder`, count against the limit.

    Raises InputError if one of them is running, since the two runs could pass the limit together.
    """
    home = Folder(folder.path.parent) if pilot else folder
    others = map(Folder, [home.path, home.pilot, *home.path.glob(f"{home.pilot.name}-[0-9]*")])
    return sum(_charged(other, address) for other in others if other != folder and other.manifest.exists())


def _charged(folder: Folder, address: str | None) -> float:
    if is_running(folder):
        raise InputError(f"{folder.path} is running, and shares limits.money with this run; wait for it to end")
    with Store.open(folder.path, address) as store:
        tally = CampaignTally.of(store, Schedule(store.plan, store.blocks()))
        for start in store.attempts.unfinished():
            if pair := tally.schedule.find(start.pair):
                tally.add(pair, lost(start, Ending.INTERRUPTED, ""))
        return tally.charged
