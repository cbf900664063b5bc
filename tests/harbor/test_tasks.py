"""Harbor tasks: what they hold, their lab and verifier outside Docker, their job folder, and a run in Harbor itself."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import tomllib
import zipfile
from contextlib import contextmanager

import pytest
import yaml

import ato
from ato.harbor.lab import serve
from ato.harbor.solution import solve
from ato.harbor.task import LAB_VARIABLE, TaskEpisode
from ato.harbor.verifier import verify
from ato.results.cohort import read_cohort
from ato.results.harbor import read_job

HARBOR, BASE_IMAGE = os.environ.get("ATO_HARBOR"), os.environ.get("ATO_HARBOR_IMAGE")
UNITS = ["reusable-artifact", "foreign-edit"]


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    """By unit, world and condition."""
    written = ato.export_tasks(UNITS, out=tmp_path_factory.mktemp("tasks"), base_image=BASE_IMAGE or "base:1")
    return {(each.unit, each.world, each.condition): path for path, each in written.items()}


def compose(task):
    return yaml.safe_load((task / "environment/docker-compose.yaml").read_text())


def episode_of(task):
    return TaskEpisode.unpacked(compose(task)["services"]["lab"]["environment"][LAB_VARIABLE])


def await_file(path, alive):
    while not path.exists():
        assert alive()
        time.sleep(0.01)
    return path.read_text()


@contextmanager
def lab_of(task, folder):
    folder.mkdir(parents=True)
    thread = threading.Thread(target=serve, args=(episode_of(task), folder, ("127.0.0.1", 0)))
    thread.start()
    try:
        yield await_file(folder / "ready", thread.is_alive)
    finally:
        (folder / "stop").touch()
        thread.join()


def trial(task, place, *, solved=True, agent="mine", exception=None, message="", verified=True, minute=0):
    """Plays a task, and leaves the folder that Harbor leaves of a trial."""
    with lab_of(task, place / "lab") as url:
        if solved:
            solve(json.loads((task / "solution/recording.json").read_text()), url, place / "report.md")
    (place / "verifier").mkdir()
    reward = verify(place / "lab", place / "report.md", place / "verifier")
    result = {
        "config": {"task": {"path": str(task)}, "agent": {"name": agent}},
        "agent_info": {"name": agent, "version": "1.0.0", "model_info": None},
        "verifier_result": {"rewards": {"reward": reward}} if verified else None,
        "exception_info": exception and {"exception_type": exception, "exception_message": message},
        "started_at": f"2026-01-01T00:{minute:02}:00Z",
    }
    (place / "result.json").write_text(json.dumps(result))
    for folder in (place, place.parent):
        (folder / "config.json").write_text("{}")
    return reward


def test_there_is_a_task_for_each_condition_and_each_world_of_a_twin(tasks):
    assert len(set(tasks.values())) == 6
    for (unit, world, condition), task in tasks.items():
        said = tomllib.loads((task / "task.toml").read_text())["metadata"]["ato"]
        assert (said["unit"], said.get("world"), said["condition"]) == (unit, world, condition)


def test_nothing_that_the_agent_sees_tells_the_tasks_of_a_unit_apart(tasks):
    def seen(task):
        texts = [(task / name).read_text() for name in ("instruction.md", "environment/Dockerfile")]
        return json.dumps([*texts, compose(task)["services"]["main"]])

    for unit in UNITS:
        (same,) = {seen(task) for key, task in tasks.items() if key[0] == unit}
        assert unit not in same
    assert all(int(task.name.removeprefix("task-"), 16) for task in tasks.values())


def test_neither_container_has_a_way_out(tasks):
    described = compose(next(iter(tasks.values())))
    assert [service["networks"] for service in described["services"].values()] == [["lab"], ["lab"]]
    without_host = {"com.docker.network.bridge.inhibit_ipv4": "true"}
    assert described["networks"] == {"lab": {"internal": True, "driver_opts": without_host}}


def test_solution_earns_1_on_every_task_and_the_job_reads_back_as_pairs(tasks, tmp_path):
    assert [trial(task, tmp_path / task.name) for task in tasks.values()] == [1] * 6
    results = ato.analyze(tmp_path)
    assert [len(each.pooled.pairs) for each in results.all] == [1, 1, 1]
    assert results.stamps == ("embedded", "generated")
    outcomes = {(row.world, row.condition): row.outcome for row in read_cohort(tmp_path).rows}
    assert [outcomes[world, "ato"] for world in (None, "flawed", "sound")] == ["grounded", "grounded", "refuted"]


def test_fault_is_void_and_gives_way_to_the_next_attempt_while_a_time_out_counts(tasks, tmp_path):
    native, changed = (tasks["reusable-artifact", None, condition] for condition in ("native", "ato"))
    trial(native, tmp_path / "a", exception="EnvironmentStartTimeoutError", verified=False)
    trial(native, tmp_path / "b", minute=1)
    assert trial(changed, tmp_path / "c", solved=False, exception="AgentTimeoutError", minute=2) == 0
    trial(changed, tmp_path / "d", exception="ApiRateLimitError", minute=3)
    rows = read_cohort(tmp_path).rows
    assert [(row.pair[-3:], row.ending, row.grounded) for row in rows] == [
        ("1.1", "host-fault", None),
        ("1.1", "finished", True),
        ("1.1", "seconds-cap", False),
        ("1.2", "provider-rate-limited", None),
    ]
    (tmp_path / "d/result.json").write_text("{")
    with pytest.warns(UserWarning, match=r"1 trial damaged \(d\)"):
        assert read_cohort(tmp_path).damaged


@pytest.mark.parametrize(
    ("code", "solved", "ending", "signalled"),
    [
        (1, False, "agent-crashed", False),
        (137, True, "agent-crashed", True),
        (127, False, "host-fault", False),
        (127, True, "agent-crashed", False),
    ],
)
def test_a_signal_and_a_missing_program_are_not_plain_crashes(tasks, tmp_path, code, solved, ending, signalled):
    task, message = tasks["foreign-edit", "flawed", "ato"], f"Command failed (exit {code}): scan\nstdout: None"
    trial(task, tmp_path / "a", solved=solved, exception="NonZeroAgentExitCodeError", message=message)
    assert [(row.ending, row.signalled) for row in read_job(tmp_path).rows] == [(ending, signalled)]


def test_lab_that_cannot_start_says_why(tasks, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve(episode_of(next(iter(tasks.values()))), tmp_path, taken.getsockname())
    ended = json.loads((tmp_path / "ending.json").read_text())
    assert (ended["ending"], "could not start" in ended["detail"]) == ("proxy-fault", True)
    assert verify(tmp_path, tmp_path / "report.md", tmp_path) is None


def test_lab_that_died_gives_no_reward_file(tmp_path):
    assert verify(tmp_path, tmp_path / "report.md", tmp_path) is None
    assert not (tmp_path / "reward.txt").exists()


def test_lab_and_verifier_run_from_the_packed_source_without_the_libraries_left_out(tasks, tmp_path):
    task, site, lab = tasks["foreign-edit", "sound", "ato"], tmp_path / "site", tmp_path / "lab"
    zipfile.ZipFile(task / "tests/ato.zip").extractall(site)
    for name in ("alembic", "docker", "matplotlib", "numpy", "scipy", "spellchecker", "sqlalchemy"):
        (site / f"{name}.py").write_text("raise ImportError")
    lab.mkdir()
    environment = os.environ | {"PYTHONPATH": str(site), LAB_VARIABLE: episode_of(task).packed()}
    python = [sys.executable, "-P", "-m"]
    with subprocess.Popen([*python, "ato.harbor.lab", lab, "127.0.0.1", "0"], env=environment) as service:
        try:
            url = await_file(lab / "ready", lambda: service.poll() is None)
            files = [task / "solution/solution.py", task / "solution/recording.json"]
            subprocess.run([sys.executable, "-I", "-S", *files, url, tmp_path / "report.md"], check=True)
            (lab / "stop").touch()
            await_file(lab / "ending.json", lambda: service.poll() is None)
        finally:
            service.terminate()
    places = [lab, tmp_path / "report.md", tmp_path]
    subprocess.run([*python, "ato.harbor.verifier", *places], env=environment, check=True)
    assert (tmp_path / "reward.txt").read_text() == "1\n"


@pytest.mark.parametrize(
    ("units", "options", "message"),
    [
        ("proof-oracle", {"target": "docker"}, "embedded or generated"),
        ("proof-oracle", {"target": "generated"}, "runs only twins"),
        ("proof-oracle", {"format": "harbour"}, 'did you mean "harbor"'),
        ("proof-oracle", {"base_image": "a\nRUN b"}, "cannot name an image"),
        ("proof-oracle", {"seeds": 0}, "1 or more"),
        (["proof-oracle", "proof-oracle"], {}, "one name"),
    ],
)
def test_bad_argument_writes_nothing(tmp_path, units, options, message):
    with pytest.raises(ato.InputError, match=message):
        ato.export_tasks(units, out=tmp_path / "out", **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(
    not (HARBOR and BASE_IMAGE), reason="set ATO_HARBOR to Harbor's program, and ATO_HARBOR_IMAGE to a base image"
)
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("agent", "reward"), [("oracle", 1), ("nop", 0)])
def test_in_harbor_itself(tasks, tmp_path, agent, reward):
    folder = next(iter(tasks.values())).parent
    options = ["--path", folder, "--agent", agent, "--jobs-dir", tmp_path, "--job-name", "job", "--n-concurrent", "2"]
    subprocess.run([HARBOR, "run", *options], env=os.environ | {"HARBOR_TELEMETRY": "off"}, check=True, cwd=tmp_path)
    trials = [json.loads(path.read_text()) for path in tmp_path.glob("job/*/result.json")]
    assert [each["verifier_result"] for each in trials] == [{"rewards": {"reward": reward}}] * 6
    assert [len(each.pooled.pairs) for each in ato.analyze(tmp_path / "job").all] == [1, 1, 1]
