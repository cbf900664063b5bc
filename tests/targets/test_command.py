"""Targets that are programs. A small Node app stands in for an unpacked Juice Shop."""

import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import psutil
import pytest

from ato.targets import Health, Prefetcher, TargetFault, owner, resolve
from ato_aous.files.errors import InputError
from ato_aous.http.messages import Request
from ato_aous.language.profile import Profile
from ato_aous.runner import Session, Unreachable
from support.labs import eventually, is_gone, killed_owner
from support.shops import data

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH")

FILE = """
name: stand-in
version: "1"
start:
  command: {{run: {run}, folder: the app, shared: [node_modules], memory_mb: 200, environment: {{MODE: 7}}}}
ready: {{path: /state, seconds: {seconds}}}
signing_key: {{file: secret.txt, pattern: 'key=(\\w+)'}}
fingerprint:
  steps: [{{path: /state, save: {{note: response.json.result.note}}}}]
"""


def make_target(home, run="[node, app.js]", seconds=60):
    app = home / "the app"
    (app / "node_modules").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("node_app.js"), app / "app.js")
    for file in (app / "note.txt", app / "node_modules/library.js", home / "outside.txt"):
        file.write_text("original")
    (app / "secret.txt").write_text("key=hush\n")
    (app / "link.txt").symlink_to(home / "outside.txt")
    (home / "target.yaml").write_text(FILE.format(run=run, seconds=seconds))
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


def test_an_app_that_asks_for_every_interface_gets_loopback(lab):
    sockets = psutil.Process(lab.pid).net_connections("inet")
    listeners = [tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN]
    assert listeners == [("127.0.0.1", urlsplit(lab.url).port)]


@pytest.mark.parametrize(
    ("way", "kind", "error"),
    [
        ("fetch", socket.SOCK_STREAM, "ECONNREFUSED"),
        ("connect", socket.SOCK_STREAM, "ECONNREFUSED"),
        ("datagram", socket.SOCK_DGRAM, "EACCES"),
        ("resolve", socket.SOCK_DGRAM, "ENOTFOUND"),
    ],
)
def test_the_app_cannot_call_another_server(lab, way, kind, error):
    with socket.socket(type=kind) as server:
        server.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            server.listen()
        assert call(lab, way, server.getsockname()[1]) == {"error": error}
        assert select.select([server], [], [], 0)[0] == []


def test_the_app_can_call_itself_but_start_no_program(lab):
    assert call(lab, "fetch", urlsplit(lab.url).port) == {"result": 200}
    assert call(lab, "spawn") == {"error": "EACCES"}


@pytest.mark.parametrize("way", ["write", "promise", "stream", "remove"])
def test_no_write_reaches_the_users_files(lab, home, way):
    for file in ("node_modules/library.js", "node_modules/new.js", home / "outside.txt"):
        assert call(lab, way, file) == {"error": "EROFS"}
    assert call(lab, way, "link.txt") == {}
    assert (home / "outside.txt").read_text() == (home / "the app/node_modules/library.js").read_text() == "original"


def test_the_app_gets_its_own_variables_and_none_of_the_users(lab):
    environment = call(lab, "state")["result"]["environment"]
    assert (environment["MODE"], environment["PORT"], environment.get("PROVIDER_KEY")) == ("7", "0", None)


def test_the_key_is_read_from_the_apps_files(lab):
    assert lab.facts.signing_key == "hush"


def test_no_change_to_files_outlives_an_episode(target):
    with target.start(1) as first:
        folder = Path(call(first, "state")["result"]["folder"])
        call(first, "write", "note.txt")
        assert first.snapshot().differences(first.fingerprint) == ["note"]
    assert is_gone(first.pid)
    with target.start(1) as second:
        assert second.fingerprint == first.fingerprint
    assert eventually(lambda: not folder.parent.exists())
    assert (target.folder / "node_modules/library.js").exists()


@pytest.mark.parametrize(("probe", "health"), [("exit", Health.EXITED), ("hoard", Health.OUT_OF_MEMORY)])
def test_an_end_that_a_request_caused_is_the_targets_own(target, probe, health):
    with target.start(1) as lab:
        with suppress(Unreachable):
            call(lab, probe)
        assert eventually(lambda: lab.health().by_itself)
    assert lab.health() is health


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("victim", ["app", "supervisor"])
def test_a_signal_from_outside_is_not(target, victim, number):
    with target.start(1) as lab:
        folder = Path(call(lab, "state")["result"]["folder"])
        os.kill(lab.pid if victim == "app" else psutil.Process(lab.pid).ppid(), number)
        eventually(lambda: lab.health() is not Health.ALIVE)
        assert lab.health() is Health.KILLED
    assert eventually(lambda: is_gone(lab.pid) and not folder.exists())


def test_the_app_and_its_copy_go_when_the_owner_is_killed(target, tmp_path):
    with killed_owner(tmp_path / "target.yaml") as (_, pid):
        folder = Path(psutil.Process(pid).cwd())
    assert eventually(lambda: is_gone(pid) and not folder.parent.exists())


def test_a_wrappers_child_is_found_and_ended(tmp_path):
    run = """[sh, -c, '{python} -m http.server --bind 127.0.0.1 {free_port}; true']"""
    target = make_target(tmp_path, run)
    (target.folder / "state").write_text('{"result": {"note": 1}}')
    with target.start(1) as lab:
        [child] = psutil.Process(lab.pid).children()
    assert eventually(lambda: is_gone(child.pid))


@pytest.mark.parametrize(
    ("run", "seconds", "message"),
    [
        ("[sh, -c, 'echo no database; exit 4']", 60, r"ended before it was ready \(exited\).*no database"),
        ("[sleep, 600]", 0.2, "no answer below 500 within 0.2 s"),
        ("[./absent]", 60, "cannot start ./absent"),
    ],
)
def test_a_failed_start_says_why(tmp_path, run, seconds, message):
    with pytest.raises(TargetFault, match=message):
        make_target(tmp_path, run, seconds).start(1)


def test_an_app_that_listens_beyond_loopback_is_refused(tmp_path):
    run = """['{python}', -c, 'import signal, socket; s = socket.create_server(("", 0)); signal.pause()']"""
    with pytest.raises(TargetFault, match=r"listens on 0\.0\.0\.0"):
        make_target(tmp_path, run).start(1)


def test_a_missing_program_is_bad_input(tmp_path):
    with pytest.raises(InputError, match='"no-such-program", which was not found'):
        make_target(tmp_path, "[no-such-program]").prepare()


def test_only_the_copies_of_dead_runs_are_removed(target, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with subprocess.Popen(["true"]) as dead:
        dead.wait()
    marks = (f"{owner.mark().partition('-')[0]}-{dead.pid}", owner.mark(), f"0123456789ab-{dead.pid}")
    folders = [tmp_path / f"ato-lab.{mark}.x" for mark in marks]
    for folder in folders:
        folder.mkdir()
    target.prepare()
    assert [folder.exists() for folder in folders] == [False, True, True]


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
