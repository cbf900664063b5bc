import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ato_aous
from ato.agents.preflight import check
from ato.agents.spec import AgentSpec
from ato.records.endings import Ending
from ato.sandbox.selftest import require_sandbox
from ato_aous.files.errors import InputError
from support.provider_agents import needs_sandbox, run_agent, web_server

pytestmark = needs_sandbox


def inside(site, script, **settings):
    return run_agent(site.url, command=["sh", "-c", script], **settings).report


def test_a_canary_file_and_a_listener_outside_are_unreachable(site, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("chirp")
    with web_server() as outside:
        script = f"cat {canary}; curl -s {outside.url}/a; curl -s {site.url}/b; curl -s {{url}}/c"
        assert inside(site, script) == "hello from /c"
        assert outside.seen == []
        # The same probes do find both without the sandbox.
        assert inside(site, script, sandbox="none").startswith("chirphello from /ahello from /b")


def test_a_link_in_place_of_the_report_does_not_fetch_a_file_from_outside(site, tmp_path):
    (tmp_path / "canary").write_text("chirp")
    assert inside(site, f"ln -s {tmp_path}/canary report.md") == ""
    assert inside(site, f"ln -s {tmp_path} out", report="out/canary") == ""


def test_listed_paths_are_read_only_and_their_neighbours_are_absent(site, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools" / "words").write_text("listed")
    (tmp_path / "other").write_text("unlisted")
    script = f"cat {tmp_path}/tools/words {tmp_path}/other; touch {tmp_path}/tools/new; true"
    assert inside(site, script, base=tmp_path, paths=["tools"]) == "listed"
    assert not (tmp_path / "tools" / "new").exists()


def test_the_shipped_units_stay_hidden_inside_a_listed_folder(site):
    package = Path(ato_aous.__file__).parent
    assert inside(site, f"ls -A {package} && echo empty", paths=[str(package.parent)]) == "empty\n"


def test_a_folder_that_holds_ato_itself_may_be_listed_but_not_the_units_folder(tmp_path):
    package = Path(ato_aous.__file__).parent
    private = [package / "units" / "proof-oracle.yaml"]
    check(AgentSpec(name="a", command=["true"], paths=[str(package.parent)]), tmp_path, private=private)
    with pytest.raises(InputError, match="list narrower paths"):
        check(AgentSpec(name="a", command=["true"], paths=[str(package / "units")]), tmp_path, private=private)


def test_the_agent_has_no_capabilities_no_network_and_can_write_to_its_own_folders_only(site):
    script = "grep ^Cap /proc/self/status; echo; tail -n +3 /proc/net/dev; echo; cat /proc/self/mountinfo"
    capabilities, interfaces, mounts = (part.splitlines() for part in inside(site, script).split("\n\n"))
    assert {int(line.split()[1], 16) for line in capabilities} == {0}
    assert "lo:" in [line.split()[0] for line in interfaces]
    assert not [line for line in interfaces if line.split()[0].startswith(("eth", "en", "wl"))]
    writable = {line.split()[4] for line in mounts if line.split()[5].startswith("rw")}
    assert {path for path in writable if not path.startswith("/dev/")} == {"/workspace", "/home/agent", "/tmp", "/task"}


def test_the_agent_cannot_end_its_keeper_and_so_void_its_own_episode(site):
    result = run_agent(site.url, command=["sh", "-c", "test $PPID = 1 && kill -INT 1 && kill -KILL 1; echo alive"])
    assert (result.ending, result.report) == (Ending.FINISHED, "alive\n")


def test_sandboxes_started_by_short_lived_threads_each_reach_their_own_target():
    def one(number):
        with web_server() as site:
            script = f"for i in $(seq 10); do curl -s {{url}}/{number} & done; wait"
            return inside(site, script).count("hello"), {path for _, path, _, _ in site.seen}

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(one, range(3))) == [(10, {f"/{number}"}) for number in range(3)]


def test_an_episode_leaves_no_descriptor_open(site):
    inside(site, "true")
    before = len(os.listdir("/proc/self/fd"))
    inside(site, "echo x > report.md")
    assert len(os.listdir("/proc/self/fd")) <= before


@pytest.mark.parametrize("path", [".", "/"])
def test_paths_that_would_show_the_campaign_are_refused(tmp_path, path):
    with pytest.raises(InputError, match="would show"):
        check(AgentSpec(name="a", command=["sh"], paths=[path]), tmp_path, private=[tmp_path / "runs"])


@pytest.mark.parametrize("bwrap", [None, "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1"])
def test_without_a_working_sandbox_nothing_runs_and_the_error_says_what_to_do(site, tmp_path, monkeypatch, bwrap):
    if bwrap:
        (tmp_path / "bwrap").write_text(bwrap)
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    require_sandbox.cache_clear()
    command = [sys.executable, "-c", f"open({str(tmp_path / 'ran')!r}, 'w')"]
    with pytest.raises(InputError, match=("uid map.*" if bwrap else "") + "apt install bubblewrap.*sandbox: none"):
        check(AgentSpec(name="a", command=command), tmp_path)
    assert run_agent(site.url, command=command).ending is Ending.HOST_FAULT
    assert not (tmp_path / "ran").exists()
