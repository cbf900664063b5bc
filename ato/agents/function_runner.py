"""Calls a Python function with its task, and writes what it returns to report.md.

This file runs on its own, as `python FILE FOLDER MODULE:NAME [TASK_FILE]`, and can be read from inside the sandbox.
"""

import asyncio
import importlib
import inspect
import json
import os
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

UNLOADABLE = 78


def main() -> None:
    sys.path[0] = sys.argv[1]
    module, _, name = sys.argv[2].partition(":")
    try:
        function = getattr(importlib.import_module(module), name)
        inspect.signature(function).bind("task")
    except Exception:
        traceback.print_exc()
        sys.exit(UNLOADABLE)
    if not sys.argv[3:]:
        return
    destination = Path("report.md").resolve()
    task = json.loads(Path(sys.argv[3]).read_bytes(), object_hook=lambda fields: SimpleNamespace(**fields))
    report = function(task)
    if inspect.iscoroutine(report):
        report = asyncio.run(report)
    if report is not None:
        text = report if isinstance(report, str) else json.dumps(report)
        destination.write_text(text, encoding="utf-8", errors="backslashreplace")
    # A thread that the function left running must not hold the episode open.
    os._exit(0)


if __name__ == "__main__":
    main()
