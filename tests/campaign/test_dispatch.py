import pytest

from ato.campaign.dispatch import Dispatcher
from ato.campaign.progress import RunProgress
from ato.campaign.runlog import RunLog
from ato.campaign.tally import CampaignTally
from ato.plan.schedule import Schedule
from ato.records.endings import Ending
from ato.records.labels import Verdict
from support.campaigns import SCRIPTED


def paid(name, vendor="openai"):
    """With a budget of $1, an episode needs $1.20 and can cost $2.05."""
    return {"name": name, "model": f"{vendor}:some-model", "price": {"input": 1, "output": 0, "cache_write": 1}}


@pytest.fixture
def dispatcher(design):
    def make(earlier=lambda pair: [], **settings):
        frozen = design(**{"pairs": 10} | settings)
        return Dispatcher(frozen.limits, CampaignTally(Schedule(frozen.plan, frozen.plan.pairs)), earlier)

    return make


@pytest.fixture
def play(attempt):
    """Runs pairs one after another. `end(claim, side)` says how each attempt ends."""

    def run(dispatcher, end=lambda claim, side: Ending.FINISHED, cost=0.0):
        claims = []
        while claim := dispatcher.take():
            claims.append(claim)
            while side := dispatcher.next_side(claim):
                dispatcher.record(claim, attempt(claim.pair.id, claim.next_number, side, end(claim, side), cost))
            dispatcher.release(claim)
        return claims

    return run


def sides(claim):
    return [each.condition for each in claim.attempts]


def test_after_a_fault_only_the_missing_episode_is_run(dispatcher, play):
    claims = play(dispatcher(), lambda claim, _: Ending.PROXY_FAULT if claim.next_number == 2 else Ending.FINISHED)
    assert [sides(claim) for claim in claims] == [[*claim.pair.order, claim.pair.order[1]] for claim in claims]


def test_a_resumed_pair_keeps_its_episode(dispatcher, attempt):
    resumed = dispatcher(earlier=lambda pair: [attempt(pair, 1, "ato")])
    claim = resumed.take()
    assert (resumed.next_side(claim), claim.next_number) == ("native", 2)


@pytest.mark.parametrize("ending", [Ending.CRASHED, Ending.SECONDS_CAP, Ending.TARGET_EXITED, Ending.REFUSED])
def test_outcomes_and_refusals_are_never_retried(dispatcher, play, ending):
    assert [len(claim.attempts) for claim in play(dispatcher(), lambda *_: ending)] == [2] * 10


def test_retries_are_bounded_and_one_unlucky_pair_stops_nothing(dispatcher, play):
    claims = play(dispatcher(), lambda claim, _: Ending.TARGET_FAULT if claim.pair.block == 1 else Ending.FINISHED)
    assert [len(claim.attempts) for claim in claims] == [3] + [2] * 9


def test_repeated_faults_halt_the_campaign(dispatcher, play):
    failing = dispatcher()
    assert [len(claim.attempts) for claim in play(failing, lambda *_: Ending.TARGET_FAULT)] == [3, 3]
    assert "target-fault" in failing.halted


@pytest.mark.parametrize(("ending", "tries"), [(Ending.NO_CREDIT, 1), (Ending.BAD_KEY, 1), (Ending.RATE_LIMITED, 6)])
def test_a_failing_provider_pauses_its_agent_alone(dispatcher, play, ending, tries):
    mixed = dispatcher(agents=[paid("broke"), SCRIPTED[0]])
    claims = play(mixed, lambda claim, _: ending if claim.pair.agent == "broke" else Ending.FINISHED)
    assert sum(len(claim.attempts) for claim in claims if claim.pair.agent == "broke") == tries
    assert sum(claim.pair.agent == "careful" and not claim.missing for claim in claims) == 10
    assert (list(mixed.paused), mixed.halted) == (["broke"], None)


@pytest.mark.parametrize(("cost", "pairs"), [(1.0, 2), (0.5, 4), (None, 2)])
def test_money_runs_out_between_pairs_and_an_unknown_cost_counts_as_what_an_episode_needs(
    dispatcher, play, cost, pairs
):
    capped = dispatcher(agents=[paid("a")], budget={"money": 1}, limits={"money": 5.5})
    assert [len(claim.attempts) for claim in play(capped, cost=cost)] == [2] * pairs
    assert capped.out_of_money


@pytest.mark.parametrize(("limit", "allowances"), [(11, [2.9, 2.9]), (3, [1.8])])
def test_pairs_run_side_by_side_only_with_room_for_their_longest_calls(dispatcher, limit, allowances):
    capped = dispatcher(agents=[paid("a")], budget={"money": 1}, limits={"money": limit})
    assert [claim.allowance for claim in iter(capped.take, None)] == pytest.approx(allowances)


@pytest.mark.parametrize(("limit", "tries"), [(3, 1), (30, 2)])
def test_an_attempt_that_outgrew_its_allowance_is_tried_again_only_with_more(dispatcher, play, limit, tries):
    capped = dispatcher(agents=[paid("a")], budget={"money": 1}, limits={"money": limit})
    assert [len(claim.attempts) for claim in play(capped, lambda *_: Ending.LIMIT_REACHED, cost=0.1)] == [tries]
    assert capped.out_of_money


def test_a_retry_never_takes_the_money_of_another_pair(dispatcher, attempt):
    capped = dispatcher(agents=[paid("a")], budget={"money": 1}, limits={"money": 8.3})
    first, second = capped.take(), capped.take()
    capped.record(first, attempt(first.pair.id, 1, first.pair.order[0], Ending.PROXY_FAULT, cost=2.0))
    assert (capped.next_side(first), capped.next_side(second)) == (None, second.pair.order[0])


def test_a_busy_provider_lets_others_ahead_but_not_far(dispatcher):
    limited = dispatcher(
        agents=[paid("a"), paid("b"), paid("c", "anthropic")], limits={"concurrency": {"openai": 1}}, pairs=50
    )
    running = list(iter(limited.take, None))
    assert sum(claim.pair.agent != "c" for claim in running) == 1
    assert 2 <= max(claim.pair.block for claim in running) <= 3
    limited.release(next(claim for claim in running if claim.pair.agent != "c"))
    assert limited.take().pair.block == 1


def test_the_first_crash_before_any_request_is_told_with_its_cause(design, attempt, capsys, tmp_path):
    schedule = Schedule(design().plan, 1)
    progress, pair = RunProgress(CampaignTally(schedule), RunLog(tmp_path / "log")), next(iter(schedule))
    for exchanges, detail in [(1, "late"), (0, "no module helper"), (0, "again")]:
        progress.attempt(
            pair, attempt(ending=Ending.CRASHED, verdict=Verdict(findings={}), exchanges=exchanges, detail=detail)
        )
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith('Agent "careful" crashed before its first request')
    assert line.endswith("no module helper")
