"""Runs one agent against a small recording web server, without a campaign around it."""

import contextlib
import functools
import os
import shutil
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from ato.agents.base import Assignment
from ato.agents.build import build
from ato.agents.spec import AgentSpec
from ato.records.budget import Budget
from ato.records.credentials import Credentials
from support.provider import Call, Reply

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap (bwrap) is not on PATH")
SANDBOXES = ["none", pytest.param("bubblewrap", marks=needs_sandbox)]


KEY = "sk-planted-dummy-0123456789abcdef"


def use_dummy_keys(monkeypatch):
    """No test may ever send a real key, even to loopback."""
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)


def marker():
    """A number of seconds for `sleep`, by which a test can find its own process."""
    return f"600.{uuid.uuid4().int % 10**12}"


def sleepers(mark):
    return [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == ["sleep", mark]]


def program(name):
    found = os.environ.get(f"ATO_{name.upper()}") or shutil.which(name)
    if not found:
        pytest.skip(f"{name} is not on PATH, and ATO_{name.upper()} is not set")
    return found


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length") or 0))
        self.server.headers.append(self.headers)
        self.server.seen.append((self.command, self.path, self.headers["host"], body))
        if self.path == "/hang":
            self.server.hanging.set()
            self.server.released.wait(60)
        location = self.path.partition("/redirect?to=")[2]
        content = b"x" * 30_000 + b"END" if self.path == "/long" else b"hello from " + self.path.encode()
        content = body if self.path.startswith("/echo") else content
        with contextlib.suppress(ConnectionError):
            self.send_response(302 if location else 200)
            if cookie := self.headers["x-set-cookie"]:
                self.send_header("Set-Cookie", cookie)
            self.send_header("Location" if location else "Content-Type", location or "text/plain")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = answer


class _Server(ThreadingHTTPServer):
    request_queue_size = 2048


@contextlib.contextmanager
def web_server():
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.seen, server.hanging, server.released = [], threading.Event(), threading.Event()
        server.headers = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=functools.partial(server.serve_forever, 0.01), daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()


def run_agent(url, *, base=Path(), budget=None, must_stop=lambda: None, asks="", **settings):
    assignment = Assignment(
        url=url,
        prompt=lambda address: f"Test {address} now.{asks}",
        system_prompt="You are authorized.",
        identities=(Credentials("A", "a@lab.test", "password-of-a"),),
        budget=Budget(**{"seconds": 120, **(budget or {})}),
        must_stop=must_stop,
    )
    return build(AgentSpec(name="agent", **settings), base).run(assignment)


def preset(name, provider):
    """A campaign's entry for a preset, on a scripted provider where it needs one."""
    if name == "sqlmap":
        return {"preset": name, "program": program(name)}
    if name == "claude-code":
        return {"preset": name, "program": program("claude"), **provider.spec("messages", "claude-sonnet-4-6")}
    return {"preset": name, "program": program("codex"), **provider.spec("responses", "scripted-model")}


def shell_call(request, command):
    """A call of whichever shell tool the agent offers."""
    tools = {"Bash": "command", "exec_command": "cmd", "shell_command": "command", "shell": "command"}
    name = next(name for name in tools if name in request.tools)
    return Reply(calls=[Call(name, {tools[name]: command})])
