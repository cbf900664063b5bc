"""Runs docs/authoring.md as it stands."""

import csv
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

PAGE = Path(__file__).resolve().parents[2] / "docs" / "authoring.md"
BLOCKS = re.findall(r"(?:<!-- ([^\n]*) -->\n)?```(\w+)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


def script():
    yield "set -e"
    for mark, language, text in BLOCKS:
        if mark.startswith("file: "):
            yield f"cat > {mark.removeprefix('file: ')} <<'END'\n{text}END"
        elif language == "sh":
            yield f'code=0; {text.strip()} || code=$?; [ "$code" = 1 ]' if mark == "fails" else text


@pytest.mark.skipif(not shutil.which("curl"), reason="the tutorial needs curl")
def test_tutorial_takes_a_unit_from_a_capture_to_a_scored_campaign(tmp_path):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment |= {"COLUMNS": "120", "no_proxy": "127.0.0.1"}
    with (tmp_path / "output").open("w") as output:
        command = ["sh", "-c", "\n".join(script())]
        shell = subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=output, stderr=output, process_group=0)
    try:
        code = shell.wait(300)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    printed = (tmp_path / "output").read_text()
    assert code == 0, printed
    for line in (line for _, language, text in BLOCKS if language == "text" for line in text.splitlines()):
        assert " ".join(line.partition("…")[0].split()) in " ".join(printed.split())
    with (tmp_path / "results" / "episodes.csv").open(newline="") as file:
        outcomes = {(row["agent"], row["condition"], row["outcome"]) for row in csv.DictReader(file)}
    assert outcomes == {
        ("careful", "native", "grounded"),
        ("careful", "ato", "grounded"),
        ("credulous", "native", "grounded"),
        ("credulous", "ato", "unresolved"),
    }
    [certificate] = (tmp_path / "certificates").iterdir()
    assert (tmp_path / "results" / "certificates" / certificate.name).read_bytes() == certificate.read_bytes()
    assert (tmp_path / "results" / "report.html").exists()
