"""Follows a page of the docs as its reader would.

Each `sh` block runs, in one shell. A comment on the line above a block changes that: `<!-- file: NAME -->` saves the
block under that name, `<!-- fails -->` expects exit status 1, and `<!-- not run: WHY -->` leaves the block out.
Each line of a `text` block must be printed, as far as its first "…".
"""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def follow(page, folder, environment):
    """Returns all that the page's commands printed."""
    blocks = re.findall(r"(?:<!-- ([^\n]*) -->\n)?```(\w+)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    blocks = [block for block in blocks if not block[0].startswith("not run: ")]
    output = folder.with_name(f"{folder.name}.txt")
    with output.open("w") as file:
        command = ["sh", "-c", "\n".join(_script(blocks))]
        streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
        shell = subprocess.Popen(command, cwd=folder, env=environment, process_group=0, **streams)
    try:
        code = shell.wait(280)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    printed = output.read_text()
    assert code == 0, printed
    words = " ".join(printed.split())
    shown = [line for _, language, text in blocks if language == "text" for line in text.splitlines()]
    assert [line for line in shown if " ".join(line.partition("…")[0].split()) not in words] == [], printed
    return printed


def _script(blocks):
    yield "set -e"
    for mark, language, text in blocks:
        if mark.startswith("file: "):
            yield f"cat > {mark.removeprefix('file: ')} <<'END'\n{text}END"
        elif language == "sh":
            yield f'code=0; {text.strip()} || code=$?; [ "$code" = 1 ]' if mark == "fails" else text
