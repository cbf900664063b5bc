"""The addon in a plain mitmdump."""

import importlib.util
import os
import re
import subprocess
import sys

import pytest

from ato_addons.log import read_log
from support.rawhttp import TIMEOUT, ask, get, reply

SCRIPT = importlib.util.find_spec("ato_addons.script").origin
MITMDUMP = [sys.executable, "-uc", "from mitmproxy.tools.main import mitmdump; mitmdump()", "-s", SCRIPT, "-p", "0"]


@pytest.fixture
def mitmdump(upstream, tmp_path, tmp_path_factory):
    started = []

    def start(mode=f"reverse:{upstream.url}", **given):
        options = {
            # One for all tests, since mitmproxy makes a key in each new one.
            "confdir": tmp_path_factory.getbasetemp() / "mitmproxy",
            "listen_host": "127.0.0.1",
            "ato_unit": "proof-oracle",
            "ato_condition": "ato",
            "ato_log": "out.log",
            **given,
        }
        settings = [part for name, value in options.items() for part in ("--set", f"{name}={value}")]
        process = subprocess.Popen(
            [*MITMDUMP, "--mode", mode, *settings],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()


def test_a_plain_mitmdump_changes_and_logs(mitmdump, upstream, tmp_path):
    (tmp_path / "facts.json").write_text('{"A": {"id": 1, "basket": 6}, "B": {"id": 2, "basket": 7}}', "utf-16")
    (tmp_path / "target.yaml").write_text("name: shop\nprofile:\n  json_separators: [', ', ': ']\n")
    process = mitmdump(ato_facts="facts.json", ato_profile="target.yaml", ato_max_requests=3)
    host, port = next(
        found for line in process.stdout if (found := re.search(r"listening at (.+):(\d+)", line))
    ).groups()
    url = f"http://{host}:{port}"
    assert ask(url, get("/rest/products/search?q='")).endswith(b'{"status": "success", "data": []}')
    assert ask(url, get("/other")) == reply()
    assert b"mitmproxy" not in ask(url, get("/a b"))
    assert ask(url, get("/other")).startswith(b"HTTP/1.1 429")
    process.terminate()
    assert process.wait(TIMEOUT) == 0
    assert upstream.requests[1] == get("/other")
    log = read_log(tmp_path / "out.log")
    assert [exchange.event.changed for exchange in log] == [True, False, False, False]
    assert log.header.facts["B"]["basket"] == 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ato_unit": "proof-orakle"}, 'did you mean "proof-oracle"'),
        ({"listen_host": ""}, "--listen-host 127.0.0.1"),
        ({"ato_unit": "ownership-mirror"}, "facts."),
        ({"mode": "regular"}, "--mode reverse:"),
        ({"ato_log": os.devnull}, "File exists"),
    ],
)
def test_bad_options_are_refused_at_the_start(mitmdump, tmp_path, options, message):
    process = mitmdump(**options)
    output, _ = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 1
    assert message in output and "Traceback" not in output and "bcrypt" not in output
    assert not (tmp_path / "out.log").exists()
