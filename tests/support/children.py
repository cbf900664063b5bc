"""What the fork server's tests run in its children."""

import os
import signal
import subprocess
import sys
import threading

marks = []


def warm_up():
    marks.append("warm")


def describe(payload, ready):
    marks.append(payload)
    ready({"marks": marks, "environment": dict(os.environ), "session": os.getsid(0), "server": os.getppid()})
    signal.pause()


def leave(code, ready):
    ready()
    sys.exit(code)


def fail(message, ready):
    raise ValueError(message)


def hang(_, ready):
    threading.Event().wait()


def breed(_, ready):
    ready(subprocess.Popen(["sleep", "600"]).pid)
    signal.pause()


def forget_prctl():
    """Makes the server work as it does on macOS."""
    from ato_addons.forks import server

    server._prctl = None


def spawn_and_report(results):
    from ato_addons import forks

    with forks.spawn("support.children:describe", "nested") as child:
        results.put(child.wait_ready()["marks"])


def hold_little():
    from ato_addons import layers

    layers.HELD_BYTES = 1000
