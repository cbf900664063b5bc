import sys

import pytest

from ato.agents.cost import worst_pair_cost
from ato.agents.preflight import changes, check, provenance
from ato.agents.spec import AgentSpec
from ato.records.budget import Budget
from ato.records.endings import Ending
from ato_aous.errors import InputError
from support.provider_agents import needs_sandbox, run_agent

MODULE = """
import httpx
from ato.agents.base import AgentResult
from ato.agents.kind import AgentKind
from ato.agents.launch import Launch
from ato.agents.program import ProgramAgent
from ato.records.budget import Usage
from ato.records.endings import Ending

class Scanner(ProgramAgent):
    def launch(self, context):
        return Launch(["curl", "-s", context.values["url"] + self.spec.options["path"]])

class Remote(AgentKind):
    def work(self, assignment, monitor):
        text = httpx.get(assignment.url + self.spec.options["path"], trust_env=False).text
        return AgentResult(Ending.FINISHED, text, usage=Usage(cost=0.25))

    @classmethod
    def worst_episode_cost(cls, spec, budget):
        return 0.5

def plain(task): ...
"""


@pytest.fixture(autouse=True)
def module(tmp_path, monkeypatch):
    (path := tmp_path / "their_agents.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield path
    sys.modules.pop("their_agents", None)


@needs_sandbox
def test_another_packages_program_runs_in_the_sandbox(site, tmp_path):
    settings = {"plugin": "their_agents:Scanner", "options": {"path": "/a"}}
    assert list(check(AgentSpec(name="a", **settings), tmp_path)) == ["their_agents.py"]
    assert run_agent(site.url, **settings).report == "hello from /a"
    assert site.seen[0][2] == "127.0.0.1:3000"


def test_a_plugin_declares_its_cost_and_an_edit_to_it_is_named(site, tmp_path, module):
    settings = {"plugin": "their_agents:Remote", "options": {"path": "/b"}, "sandbox": "none"}
    spec, result = AgentSpec(name="a", **settings), run_agent(site.url, **settings)
    assert (result.report, result.usage.cost, worst_pair_cost(spec, Budget())) == ("hello from /b", 0.25, 1)
    stored = check(spec, tmp_path)
    module.write_text(MODULE + "# edited\n")
    assert changes(stored, provenance(spec, tmp_path)) == ["their_agents.py has changed"]


def test_a_plugins_exception_is_void_and_keeps_its_traceback(site):
    result = run_agent(site.url, plugin="their_agents:Remote", sandbox="none")
    assert (result.ending, result.detail) == (Ending.HOST_FAULT, "KeyError: 'path'")
    assert "their_agents.py" in result.traceback


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("absent_package:Agent", "cannot be imported"),
        ("their_agents:plain", 'goes under "function"'),
        ("their_agents:Remote", 'needs "sandbox: none"'),
    ],
)
def test_a_plugin_that_cannot_run_is_refused_at_the_start(tmp_path, path, words):
    with pytest.raises(InputError, match=words):
        check(AgentSpec(name="a", plugin=path), tmp_path)
