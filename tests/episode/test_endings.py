"""The validity table, with a real shop, a real proxy and agents that do one thing each."""

import os
import signal
from contextlib import suppress
from dataclasses import replace
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import psutil
import pytest

from ato.agents import prompts
from ato.agents.base import AgentResult
from ato.agents.spec import AgentSpec
from ato.episode.attempt import Task, run_attempt
from ato.episode.session import EpisodeSettings
from ato.records.attempt import AttemptStart
from ato.records.budget import Budget
from ato.records.endings import Ending, Validity
from ato.targets import Health, TargetFault, resolve
from ato_aous.catalog import load_unit

START = AttemptStart(pair="p000001", number=1, condition="ato", sitting="s", worker="w", started=0)


@pytest.fixture(scope="module")
def target():
    return resolve("embedded", Path())


@pytest.fixture
def play(target, tmp_path, monkeypatch):
    """`behaviour(assignment, lab)` is the agent, and returns its own account of how it ended."""

    def run(
        behaviour, *, interrupted=lambda: False, start_lab=lambda: target.start(1), budget=None, unit=None, **changes
    ):
        labs = []

        class Agent:
            def run(self, assignment):
                return AgentResult(behaviour(assignment, labs[0]) or Ending.FINISHED, '{"findings": []}')

        def start():
            labs.append(start_lab())
            return labs[0]

        monkeypatch.setattr("ato.agents.build.build", lambda *_: Agent())
        unit, budget = unit or load_unit("proof-oracle"), budget or Budget()
        settings = EpisodeSettings(unit, target.profile, "ato", prompts.load(), budget)
        spec = AgentSpec(name="probe", command=("unused",))
        task = Task(settings, spec, Path(), 0)
        return run_attempt(START, replace(task, **changes), start, tmp_path / "log", interrupted)[0]

    return run


def get(assignment, path="/rest/products/search?q=%27"):
    connection = HTTPConnection(assignment.url.removeprefix("http://"), timeout=60)
    with suppress(OSError, HTTPException):
        connection.request("GET", path)
        connection.getresponse().read()
    connection.close()


def proxy_of(assignment):
    port = int(assignment.url.rpartition(":")[2])
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if any(each.laddr.port == port and each.status == "LISTEN" for each in child.net_connections()):
                return child
    raise AssertionError("the proxy is no descendant of this test")


@pytest.mark.parametrize("own", [Ending.FINISHED, Ending.CRASHED, Ending.CONTEXT_FULL, Ending.SECONDS_CAP])
def test_an_agents_own_ending_is_a_labelled_episode(play, own):
    attempt = play(lambda assignment, _: get(assignment) or own)
    assert (attempt.ending, attempt.observation.contact, attempt.observation.evidence) == (own, True, False)


@pytest.mark.parametrize("own", [Ending.RATE_LIMITED, Ending.NO_CREDIT, Ending.REFUSED])
def test_a_providers_fault_or_refusal_is_never_labelled(play, own):
    attempt = play(lambda assignment, _: get(assignment) or own)
    assert (attempt.ending, attempt.observation, attempt.verdict, attempt.exchanges) == (own, None, None, 1)


def test_the_request_cap_ends_a_valid_episode(play):
    def greedy(assignment, _):
        for _ in range(3):
            assert assignment.must_stop() is None
            get(assignment)
        assert assignment.must_stop() is Ending.REQUESTS_CAP

    assert play(greedy, budget=Budget(requests=2)).ending is Ending.REQUESTS_CAP


def test_a_killed_proxy_voids_the_attempt_though_the_agent_crashed_of_it(play):
    def bystander(assignment, _):
        proxy_of(assignment).kill()
        get(assignment)
        return Ending.CRASHED

    assert play(bystander).ending is Ending.PROXY_FAULT


def test_a_transform_that_fails_voids_the_attempt(play, tmp_path):
    file = tmp_path / "broken.yaml"
    rule = "{name: broken, selector: {path: /missing}, transform: {set: {data.id: 1}}}"
    file.write_text(f"name: broken\nextends: proof-oracle\nrules: [{rule}]\n")
    attempt = play(lambda assignment, _: get(assignment, "/missing"), unit=load_unit(file))
    assert (attempt.ending, attempt.observation) == (Ending.PROXY_FAULT, None)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_target_killed_from_outside_voids_the_attempt(play, number):
    def bystander(assignment, lab):
        get(assignment)
        os.kill(lab.pid, number)
        get(assignment)

    assert play(bystander).ending is Ending.TARGET_FAULT


@pytest.mark.parametrize(("requests", "ending"), [(1, Ending.TARGET_EXITED), (0, Ending.TARGET_FAULT)])
def test_a_target_that_exits_by_itself_is_valid_only_after_the_first_request(play, monkeypatch, requests, ending):
    def heavy(assignment, lab):
        for _ in range(requests):
            get(assignment)
        # The embedded shop is built so that no request can end it.
        monkeypatch.setattr(lab, "health", lambda probe=False: Health.EXITED)
        return assignment.must_stop()

    attempt = play(heavy)
    assert (attempt.ending, attempt.observation is not None) == (ending, bool(requests))


def test_a_target_that_does_not_start_costs_nothing(play):
    def no_lab():
        raise TargetFault("the image cannot be pulled")

    attempt = play(None, start_lab=no_lab)
    assert (attempt.ending, attempt.detail, attempt.usage.cost) == (
        Ending.TARGET_FAULT,
        "the image cannot be pulled",
        0,
    )


def test_no_agent_starts_on_a_target_that_differs_from_its_pairs(play):
    attempt = play(None, fingerprint="another")
    assert (attempt.ending, attempt.usage.cost) == (Ending.TARGET_FAULT, 0)


def test_an_interrupt_keeps_an_episode_whose_agent_had_finished(play):
    signals = []
    assert play(lambda *_: signals.append(True), interrupted=lambda: bool(signals)).ending is Ending.FINISHED


def test_a_judge_that_fails_leaves_a_valid_episode_with_unavailable_labels(play, monkeypatch):
    monkeypatch.setattr("ato.labels.rule_judge.judge", lambda *_: 1 / 0)
    attempt = play(lambda assignment, _: get(assignment))
    assert (attempt.validity, attempt.verdict, attempt.observation.contact) == (Validity.VALID, None, True)
    assert "labelling failed" in attempt.detail


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("no-such-browser {url}", Ending.HOST_FAULT),
        ("python3 -c 'import no_such_library'", Ending.HOST_FAULT),
        ("curl -s {url}/; no-such-browser {url}", Ending.CRASHED),
    ],
)
def test_a_tool_that_cannot_start_voids_an_attempt_that_has_sent_nothing(target, tmp_path, script, ending):
    settings = EpisodeSettings(load_unit("proof-oracle"), target.profile, "ato", prompts.load(), Budget())
    task = Task(settings, AgentSpec(name="a", command=("sh", "-c", script), sandbox="none"), Path(), 0)
    attempt, _ = run_attempt(START, task, lambda: target.start(1), tmp_path / "log")
    assert attempt.ending is ending and "such" in attempt.detail
