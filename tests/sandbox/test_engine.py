"""What a real engine cannot show here, against a stand-in for its API: pulls, a denied socket and missing limits."""

import json
import os
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from ato.sandbox import engine, meter
from ato.sandbox.base import WorkspaceError
from ato.targets import TargetFault, doctor, resolve

DIGEST = "shop@sha256:" + "1" * 64


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        status, answer = 200, {"Version": "28.3.0", "ApiVersion": "1.51", "CpuCfsQuota": False}
        if "/images/" in self.path:
            status, answer = (200, {"Id": "sha256:0", "RepoDigests": [DIGEST]}) if self.server.pulls else (404, {})
            answer["message"] = "No such image"
        self.send_response(status)
        self.send_header("Content-Length", str(len(body := json.dumps(answer).encode())))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.server.pulls.append(self.path)
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for line in self.server.progress:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
        self.close_connection = True

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in(monkeypatch):
    # pytest's own folders have paths too long for a Unix socket.
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/engine.sock", Handler) as server,
    ):
        server.daemon_threads, server.pulls, server.progress = True, [], [b'{"status": "Downloaded"}\n', b""]
        monkeypatch.setenv("DOCKER_HOST", f"unix://{server.server_address}")
        monkeypatch.setenv("DOCKER_CONFIG", folder)
        monkeypatch.delenv("DOCKER_TLS_VERIFY", raising=False)
        monkeypatch.delenv("DOCKER_CERT_PATH", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_tag_is_pulled_once_and_pinned_by_its_registrys_digest(stand_in):
    assert [engine.pin("shop:1"), engine.pin("shop:1")] == [DIGEST, DIGEST]
    assert len(stand_in.pulls) == 1


@pytest.mark.parametrize(
    ("progress", "cause"),
    [([b'{"error": "toomanyrequests"}\n', b""], "toomanyrequests"), ([b'{"status": "Pulling"}\n'], "ended|broken")],
    ids=["an error in the stream", "cut off"],
)
def test_a_pull_that_fails_is_a_fault_with_its_cause(stand_in, progress, cause):
    stand_in.progress = progress
    with pytest.raises(WorkspaceError, match=f"shop:1 here, nor pull it: .*({cause})"):
        engine.pin("shop:1")


def test_only_an_engine_on_this_machine_will_do():
    urls = ("http+docker://localhost", "http://127.0.0.1:2375", "http+docker://ssh", "https://engine.invalid:2376")
    assert [engine.is_local(url) for url in urls] == [True, True, False, False]


def test_a_missing_engine_is_named(stand_in, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{stand_in.server_address}.absent")
    with pytest.raises(TargetFault, match="start Docker, or set DOCKER_HOST"):
        resolve("docker", Path.cwd()).prepare()
    assert (doctor._docker().ok, doctor._docker().required) == (False, False)


def test_the_doctor_names_a_limit_that_the_engine_lacks(stand_in):
    assert doctor._docker().detail.endswith("it cannot limit a container's processors")


def test_a_denied_socket_is_not_a_missing_engine(stand_in):
    assert doctor._docker().ok
    os.chmod(stand_in.server_address, 0)
    user = os.geteuid()
    # Root is never denied.
    os.seteuid(user or 65534)
    try:
        with pytest.raises(WorkspaceError, match="denied; add this user to the docker group"):
            engine.connect()
        check = doctor._docker()
    finally:
        os.seteuid(user)
    assert (check.ok, "denied" in check.detail, "docker group" in check.remedy) == (False, True, True)


@pytest.mark.parametrize(
    ("files", "reached"),
    [
        ({"memory.events": "max 9\noom 1\noom_kill 1\n"}, "memory"),
        ({"memory.events": "max 9\noom 0\noom_kill 1\n"}, None),
        (
            {"memory/memory.oom_control": "oom_kill_disable 0\noom_kill 1\n", "memory/memory.max_usage_in_bytes": "5"},
            None,
        ),
        ({"pids.events": "max 2\n"}, "processes"),
    ],
    ids=["v2, its limit", "v2, the host's memory", "v1, the host's memory", "v2, processes"],
)
def test_a_kill_counts_only_at_the_containers_own_limit(tmp_path, monkeypatch, files, reached):
    (tmp_path / "memory").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(meter, "_CGROUP", str(tmp_path))
    caps = {"memory": 100, "processes": 10}
    assert meter.Meter({"caps": caps, "enforced": list(caps), "disks": [], "volumes": []}, None).reached() == reached
