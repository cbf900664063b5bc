"""Docker images made in a second or two from this machine's own programs, since a test may pull nothing."""

import contextlib
import io
import re
import secrets
import shutil
import subprocess
import sys
import tarfile

import pytest

from ato.sandbox import engine, owner
from ato.sandbox.base import WorkspaceError

TOOLS = ("sh", "cat", "head", "sleep", "grep", "env", "yes", "tail", "touch", "id")
USERS = {"etc/passwd": "root:x:0:0::/root:/bin/sh\nwww:x:33:33::/:/bin/sh\n", "etc/group": "root:x:0:\nwww:x:33:\n"}


def real_engine():
    if sys.platform != "linux":
        pytest.skip("the test image is made of this machine's programs, which needs Linux")
    try:
        return engine.connect()
    except WorkspaceError as error:
        pytest.skip(str(error))


def own_containers(api, pid=None):
    mark = owner.mark() if pid is None else f"{owner.mark().partition('-')[0]}-{pid}"
    return [each["Id"] for each in api.containers(all=True, filters={"label": f"{engine.OWNER_LABEL}={mark}"})]


@contextlib.contextmanager
def image(api, programs=(), files=None, changes=()):
    """Gives the tag of an image that has no Python and no Node: a shell, a few tools, `programs` and `files`."""
    paths = {f"bin/{name}": shutil.which(name) for name in (*TOOLS, *programs)}
    if missing := [name for name, path in paths.items() if path is None]:
        pytest.skip(f"the test image needs {missing[0].removeprefix('bin/')} on PATH")
    libraries = subprocess.run(["ldd", *paths.values()], capture_output=True, text=True).stdout
    paths |= {path[1:]: path for path in re.findall(r"\s(/\S+) \(0x", libraries)}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
        for name, path in paths.items():
            archive.add(path, name)
        for name, text in (USERS | {"root/.profile": ""} | (files or {})).items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text.encode()), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    name = f"ato-test-{secrets.token_hex(4)}"
    api.import_image_from_data(packed.getvalue(), repository=name, tag="1", changes=list(changes) or None)
    made = api.inspect_image(f"{name}:1")["Id"]
    try:
        yield f"{name}:1"
    finally:
        api.remove_image(made, force=True)
