"""An edit during a run never gives a valid episode of another agent."""

import os
import shutil
from dataclasses import replace

import pytest

from ato.agents.base import AgentResult, Assignment
from ato.agents.build import build
from ato.agents.fingerprint import Baseline
from ato.agents.preflight import provenance
from ato.agents.spec import AgentSpec
from ato.campaign.verify import verify
from ato.records.budget import Budget
from ato.records.endings import Ending
from ato.results import load
from support.campaigns import try_campaign

FILES = {
    "agent.sh": '. "$(dirname "$0")/lib.sh"; echo report',
    "lib.sh": "true",
    "mine.py": "import os, helper\ndef run(task): return 'report'",
    "helper.py": "from deep.inner import x",
    "deep/inner.py": "x = 1",
    "analysis.py": "pass",
    "tools/words.txt": "one",
}
SCRIPT = {"command": ["sh", "agent.sh"], "paths": ["tools"]}


@pytest.fixture
def base(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    return tmp_path


def agent_of(settings, base):
    spec = AgentSpec(name="a", sandbox="none", **settings)
    return build(spec, base, Baseline(provenance(spec, base)))


def run(agent, meanwhile=lambda: None):
    def prompt(url):
        meanwhile()
        return url

    return agent.run(Assignment("http://127.0.0.1:3000", prompt, "", (), Budget(seconds=60)))


def append(path):
    path.write_bytes(path.read_bytes() + b"# edited\n")


@pytest.mark.parametrize(
    ("settings", "edited"),
    [
        (SCRIPT, "agent.sh"),
        (SCRIPT, "lib.sh"),
        (SCRIPT, "tools/words.txt"),
        ({"function": "mine:run"}, "deep/inner.py"),
    ],
)
def test_an_edit_voids_the_attempt_under_way_and_the_next(base, settings, edited):
    agent = agent_of(settings, base)
    for result in (run(agent, lambda: append(base / edited)), run(agent)):
        assert (result.ending, result.detail) == (Ending.AGENT_CHANGED, f"{edited} has changed")


@pytest.mark.parametrize("command", [["timeout", "9", "sh", "PATH"], ["sh", "-e", "PATH"], ["sh", "-c", "sh $AGENT"]])
def test_a_script_behind_a_wrapper_is_known_by_its_first_line_and_a_log_is_not_one(base, command):
    script, log = base / "agent", base / "log"
    script.write_text("#!/bin/sh\necho line >> $LOG; echo report\n")
    env = {"LOG": str(log)} | ({} if "PATH" in command else {"AGENT": str(script)})
    agent = agent_of({"command": [word.replace("PATH", str(script)) for word in command], "env": env}, base)
    assert run(agent).ending is Ending.FINISHED
    assert run(agent, lambda: append(script)).ending is Ending.AGENT_CHANGED


def test_an_edit_that_is_undone_voids_only_the_attempt_under_way(base):
    agent = agent_of(SCRIPT, base)
    assert run(agent, lambda: os.utime(base / "agent.sh", (1, 1))).ending is Ending.HOST_FAULT
    assert run(agent, lambda: append(base / "analysis.py")).ending is Ending.FINISHED


def test_a_swap_that_keeps_the_files_time_and_size_is_noticed(base):
    agent, script = agent_of(SCRIPT, base), base / "agent.sh"

    def swap_and_restore():
        shutil.copy2(script, base / "kept")
        append(script)
        shutil.copy2(base / "kept", script)

    assert run(agent, swap_and_restore).ending is Ending.HOST_FAULT


def test_an_unknown_error_is_not_voided_but_remembers_the_edit(base):
    class Failing:
        def run(self, assignment):
            assignment.prompt("")
            return AgentResult(Ending.UNKNOWN_ERROR)

    agent = replace(agent_of(SCRIPT, base), agent=Failing())
    results = [run(agent), run(agent, lambda: append(base / "agent.sh"))]
    assert [(each.ending, each.edited) for each in results] == [(Ending.UNKNOWN_ERROR, edited) for edited in (0, 1)]


def test_a_program_on_path_that_is_replaced_or_removed_is_a_change(base, monkeypatch):
    monkeypatch.setenv("PATH", str(base))
    scanner = base / "scanner"
    shutil.copy("/bin/true", scanner)
    agent = agent_of({"command": ["scanner"]}, base)
    append(scanner)
    assert run(agent).detail == "scanner has changed"
    scanner.unlink()
    assert run(agent).ending is Ending.AGENT_CHANGED


def test_a_run_pauses_the_edited_agent_and_resumes_once_the_edit_is_undone(tmp_path):
    script, once = tmp_path / "agent.sh", tmp_path / "once"
    script.write_text(original := f"mkdir {once} && echo 'echo other' >> {script}; echo report; exit\n")
    settings = {"agents": [{"name": "a", "command": ["sh", "agent.sh"], "sandbox": "none"}]}
    (reason,) = try_campaign(tmp_path / "run", admit=False, **settings)
    assert 'Agent "a" is paused by agent-changed (agent.sh has changed)' in reason
    script.write_text(original)
    assert try_campaign(tmp_path / "run", admit=False, **settings) == []
    with load(tmp_path / "run") as campaign:
        assert [row.ending for row in campaign.rows] == ["finished", "finished"]
    assert (verify(tmp_path / "run").attempts, verify(tmp_path / "run").problems) == (3, [])
