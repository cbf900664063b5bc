"""Tries the sandbox against a file and a listener that are set up for the purpose."""

import functools
import json
import socket
import tempfile

from ato.sandbox import bubblewrap
from ato.sandbox.base import Caps, WorkspaceError
from ato.sandbox.workspace import PORTS, Workspace
from ato_aous.files.errors import InputError

_PROBE = """
import json, os, socket, sys
def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(port))) == 0
print(json.dumps([os.path.exists(sys.argv[1]), answers(sys.argv[2]), answers(sys.argv[3])]))
"""


@functools.cache
def require_sandbox() -> None:
    """Raises InputError, with advice, unless the sandbox starts, hides both, and reaches its own endpoint."""
    with (
        tempfile.NamedTemporaryFile(prefix="canary-") as canary,
        socket.create_server(("127.0.0.1", 0)) as outside,
        socket.create_server(("127.0.0.1", 0)) as endpoint,
    ):
        argv = [
            str(bubblewrap.python()),
            "-I",
            "-S",
            "-c",
            _PROBE,
            canary.name,
            str(outside.getsockname()[1]),
            str(PORTS[0]),
        ]
        endpoints = [f"http://127.0.0.1:{endpoint.getsockname()[1]}"]
        try:
            with Workspace(bubblewrap.Bubblewrap([], Caps()), endpoints) as workspace:
                finished = workspace.run_briefly(argv, workspace.environment())
        except WorkspaceError as error:
            raise InputError(f"the sandbox does not start ({error}): {bubblewrap.advice()}") from None
    if finished.code != 0 or json.loads(finished.stdout) != [False, False, True]:
        found = (finished.stdout + finished.stderr).strip()[-300:]
        raise InputError(f"the sandbox failed its test (file seen, listener reached, endpoint reached: {found})")
