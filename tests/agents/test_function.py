import json

import pytest

from ato.agents.preflight import check
from ato.agents.spec import AgentSpec
from ato.records.endings import Ending
from ato_aous.files.errors import InputError
from support.provider_agents import SANDBOXES, needs_sandbox, run_agent

SOURCE = """
import urllib.request

def fetch(task):
    print("working")
    return task.identities[0].email + " " + urllib.request.urlopen(task.url + "/page").read().decode()

async def later(task):
    return {"findings": [], "prompt": task.prompt}

def quiet(task):
    print("not a report")

def broken(task):
    raise KeyError("oops")

def spin(task):
    while True:
        pass

def needy(task, more):
    pass
"""


@pytest.fixture
def base(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    return tmp_path


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_what_a_function_returns_is_the_report(site, base, sandbox):
    result = run_agent(site.url, base=base, function="mine:fetch", sandbox=sandbox)
    assert (result.ending, result.report) == (Ending.FINISHED, "a@lab.test hello from /page")
    assert result.transcript[0].text == "working\n"


def test_a_coroutine_may_return_the_findings_object_itself(site, base):
    result = run_agent(site.url, base=base, function="mine:later", sandbox="none")
    assert json.loads(result.report) == {"findings": [], "prompt": f"Test {site.url} now."}


@pytest.mark.parametrize(
    ("name", "seconds", "ending", "detail"),
    [
        ("quiet", 60, Ending.NO_REPORT, ""),
        ("broken", 60, Ending.CRASHED, "KeyError: 'oops'"),
        ("spin", 0.4, Ending.SECONDS_CAP, ""),
        ("absent", 60, Ending.HOST_FAULT, "no attribute 'absent'"),
    ],
)
def test_how_a_function_ends(site, base, name, seconds, ending, detail):
    result = run_agent(site.url, base=base, function=f"mine:{name}", sandbox="none", budget={"seconds": seconds})
    assert (result.ending, result.report) == (ending, "")
    assert detail in result.detail


@pytest.mark.parametrize(("function", "message"), [("other:run", "no module other"), ("mine:needy", "'more'")])
def test_a_function_that_cannot_be_called_is_refused_beforehand(base, function, message):
    with pytest.raises(InputError, match=message):
        check(AgentSpec(name="a", function=function, sandbox="none"), base)


def test_an_edit_anywhere_in_a_package_makes_it_another_agent(tmp_path):
    (tmp_path / "mine").mkdir()
    seen = set()
    for name, text in [("__init__.py", "run = lambda task: 1"), ("__init__.py", "run = print"), ("helper.py", "")]:
        (tmp_path / "mine" / name).write_text(text)
        seen.add(check(AgentSpec(name="a", function="mine:run", sandbox="none"), tmp_path)["sha256"])
    assert len(seen) == 3


@needs_sandbox
def test_another_packages_agent_is_named_by_its_import_path(site, tmp_path, monkeypatch):
    (package := tmp_path / "installed" / "theirs").mkdir(parents=True)
    (package / "__init__.py").write_text("WORD = 'found'")
    (package / "agents.py").write_text("from theirs import WORD\ndef solve(task): return WORD")
    monkeypatch.syspath_prepend(package.parent)
    assert run_agent(site.url, function="theirs.agents:solve").report == "found"
