"""Targets that are programs."""

import json
import os
import select
import shutil
import signal
import socket
import venv
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import psutil
import pytest

from ato.sandbox.selftest import require_sandbox
from ato.targets import Health, Prefetcher, TargetFault, resolve
from ato_aous.files.errors import InputError
from ato_aous.http.messages import Request
from ato_aous.language.profile import Profile
from ato_aous.runner import Session, Unreachable
from support.labs import eventually, is_gone, killed_owner
from support.provider_agents import needs_sandbox
from support.shops import data

pytestmark = needs_sandbox

UNCONFINED = {"sandbox": "none", "environment": {"HOST": "127.0.0.1"}}


def make_target(home, seconds=60, **changes):
    app = home / "the app"
    (app / "node_modules").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("obliging_app.py"), app / "app.py")
    for file in (app / "note.txt", app / "node_modules/library.js", home / "outside.txt", home / "listed.txt"):
        file.write_text("original")
    (app / "secret.txt").write_text("key=hush\n")
    (app / "link.txt").symlink_to(home / "outside.txt")
    command = {"run": ["{python}", "-S", "app.py"], "folder": "the app", "shared": ["node_modules"]}
    command |= {"memory_mb": 100, "disk_mb": 8, "output_mb": 8, "environment": {"MODE": 7}, "paths": ["../listed.txt"]}
    file = {
        "name": "stand-in",
        "version": "1",
        "start": {"command": command | changes},
        "ready": {"path": "/state", "seconds": seconds},
        "signing_key": {"file": "secret.txt", "pattern": r"key=(\w+)"},
        "fingerprint": {"steps": [{"path": "/state", "save": {"note": "response.json.result.note"}}]},
    }
    (home / "target.yaml").write_text(json.dumps(file))
    return resolve("target.yaml", home)


def call(lab, name, argument=""):
    with Session(lab.url, Profile()) as session:
        return data(session.send(Request("GET", f"/{name}?with={quote(str(argument))}")).native)


@pytest.fixture
def target(tmp_path):
    return make_target(tmp_path)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def lab(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROVIDER_KEY", "secret")
        lab = make_target(home).start(1)
    with lab:
        yield lab


def test_an_app_that_asks_for_every_interface_is_served_on_loopback_alone(lab):
    assert os.readlink(f"/proc/{lab.pid}/ns/net") != os.readlink("/proc/self/ns/net")
    ours = {each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN}
    assert ("127.0.0.1", int(lab.url.rpartition(":")[2])) in ours


def test_the_app_cannot_call_another_server(lab):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert call(lab, "connect", server.getsockname()[1]) == {"error": "ECONNREFUSED"}
        assert select.select([server], [], [], 0)[0] == []


def test_the_app_reads_only_its_own_files_and_changes_only_its_copy(lab, home):
    for file in ("outside.txt", "target.yaml", "the app/note.txt"):
        assert call(lab, "read", home / file) == {"error": "ENOENT"}
    for file in ("node_modules/library.js", home / "listed.txt"):
        assert (call(lab, "read", file), call(lab, "write", file)) == ({"result": "original"}, {"error": "EROFS"})
    assert call(lab, "write", "link.txt") == {"result": 7}
    assert (home / "outside.txt").read_text() == "original"


def test_the_app_gets_its_own_variables_and_none_of_the_users(lab):
    environment = call(lab, "state")["result"]["environment"]
    assert (environment["MODE"], environment["PORT"], environment.get("PROVIDER_KEY")) == ("7", "0", None)


def test_the_key_is_read_from_the_apps_files(lab):
    assert lab.facts.signing_key == "hush"


def test_no_change_to_files_outlives_an_episode(target):
    with target.start(1) as first:
        call(first, "write", "note.txt")
        assert first.snapshot().differences(first.fingerprint) == ["note"]
    assert is_gone(first.pid)
    with target.start(1) as second:
        assert second.fingerprint == first.fingerprint


@pytest.mark.parametrize(
    ("probe", "health"),
    [
        ("exit", Health.EXITED),
        ("hoard", Health.OUT_OF_MEMORY),
        ("fill", Health.OUT_OF_SPACE),
        ("shout", Health.OUT_OF_SPACE),
    ],
)
def test_an_end_that_a_request_caused_is_the_targets_own(target, probe, health):
    with target.start(1) as lab:
        with suppress(Unreachable):
            call(lab, probe)
        assert eventually(lambda: lab.health().by_itself)
    assert lab.health() is health


@pytest.mark.parametrize(
    ("victim", "number", "settings"),
    [
        ("app", signal.SIGTERM, {}),
        ("keeper", signal.SIGKILL, {}),
        ("app", signal.SIGKILL, UNCONFINED),
        ("keeper", signal.SIGKILL, UNCONFINED),
    ],
)
def test_a_signal_from_outside_is_not(tmp_path, victim, number, settings):
    with make_target(tmp_path, **settings).start(1) as lab:
        os.kill(lab.pid if victim == "app" else psutil.Process(lab.pid).ppid(), number)
        eventually(lambda: lab.health() is not Health.ALIVE)
        assert lab.health() is Health.KILLED
    assert eventually(lambda: is_gone(lab.pid))


@pytest.mark.parametrize(("probe", "health"), [("drop", Health.ALIVE), ("close", Health.KILLED)])
def test_an_app_that_drops_connections_is_alive_for_as_long_as_it_listens(target, monkeypatch, probe, health):
    monkeypatch.setattr("ato.targets.lab._DYING_SECONDS", 0)
    with target.start(1) as lab:
        call(lab, probe)
        assert lab.health(probe=True) is health


def test_an_unconfined_app_and_its_copy_go_when_the_owner_is_killed(tmp_path):
    make_target(tmp_path, **UNCONFINED)
    with killed_owner(tmp_path / "target.yaml") as (_, pid):
        folder = Path(psutil.Process(pid).cwd())
    assert eventually(lambda: is_gone(pid) and not folder.parent.exists())


@pytest.mark.parametrize("settings", [{}, UNCONFINED])
def test_a_wrappers_child_is_found_and_ended(tmp_path, settings):
    run = ["sh", "-c", "PORT={free_port} {python} -S app.py; true"]
    with make_target(tmp_path, run=run, **settings).start(1) as lab:
        [child] = psutil.Process(lab.pid).children()
    assert eventually(lambda: is_gone(child.pid))


def test_an_app_that_is_given_its_port_is_told_from_a_server_that_answers_sooner(tmp_path):
    first = "mkdir side; cd side; echo other > note.txt; PORT=9000 {python} -S ../app.py"
    run = ["sh", "-c", f"({first}) & sleep 0.3; PORT={{port}} {{python}} -S app.py"]
    with make_target(tmp_path, run=run).start(1) as lab:
        assert call(lab, "read", "note.txt") == {"result": "original"}


@pytest.mark.parametrize(
    ("place", "program"),
    [("the app/.venv", ".venv/bin/python"), ("venv", "../venv/bin/python"), ("venv", "venv/bin/python")],
    ids=["in", "beside", "from the target file"],
)
def test_a_virtual_environment_is_found_by_a_relative_path(tmp_path, place, program):
    venv.create(tmp_path / place, symlinks=True)
    target = make_target(tmp_path, run=[program, "-c", "import only_here, app"])
    (next((tmp_path / place).glob("lib/*/site-packages")) / "only_here.py").touch()
    target.prepare()
    target.start(1).close()


def test_a_script_that_the_command_names_is_shown_and_other_files_are_not(tmp_path):
    run = ["{python}", "-S", str(tmp_path / "the app/app.py"), str(tmp_path / "outside.txt")]
    with make_target(tmp_path, run=run).start(1) as lab:
        assert call(lab, "read", run[-1]) == {"error": "ENOENT"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"run": ["sh", "-c", "echo no database; exit 4"]}, r"before it was ready \(exited\).*paths.*no database"),
        ({"run": ["sleep", "600"], "seconds": 0.2}, "no answer below 500 within 0.2 s; it listens on no port"),
        ({"run": ["./absent"]}, "cannot start ./absent"),
        ({"sandbox": "none"}, r"listens on 0\.0\.0\.0"),
    ],
)
def test_a_failed_start_says_why(tmp_path, settings, message):
    with pytest.raises(TargetFault, match=message):
        make_target(tmp_path, **settings).start(1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"run": ["no-such-program"]}, '"no-such-program", which was not found'),
        ({"paths": ["absent"]}, "absent, which does not exist"),
        ({"paths": ["/"]}, "list narrower paths"),
    ],
)
def test_a_command_that_cannot_work_is_bad_input(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        make_target(tmp_path, **settings).prepare()


def test_without_bubblewrap_a_target_runs_only_if_it_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    require_sandbox.cache_clear()
    with pytest.raises(InputError, match=r"install bubblewrap.*sandbox: none"):
        make_target(tmp_path / "a").prepare()
    with pytest.raises(TargetFault, match="no sandbox is available"):
        make_target(tmp_path / "b").start(1)
    make_target(tmp_path / "c", **UNCONFINED).start(1).close()


def spare_of(labs):
    return labs._spare.wait()


def test_the_next_lab_boots_while_this_one_is_in_use(target):
    with Prefetcher(target) as labs:
        with labs.start(1, then=2) as first:
            spare = spare_of(labs)
            call(first, "write", "note.txt")
        with labs.start(2, then=2) as second:
            assert second is spare
            assert second.snapshot() == first.fingerprint
            unused = spare_of(labs)
    assert is_gone(unused.pid)


@pytest.mark.parametrize("trouble", ["another seed", "died"])
def test_a_spare_that_does_not_fit_is_replaced(target, trouble):
    with Prefetcher(target) as labs:
        labs.start(1, then=2 if trouble == "another seed" else 1).close()
        spare = spare_of(labs)
        if trouble == "died":
            os.kill(spare.pid, signal.SIGKILL)
        with labs.start(1) as lab:
            assert lab is not spare
            assert lab.health(probe=True) is Health.ALIVE
            assert is_gone(spare.pid)
