"""The files that ato adds to each container: the keeper, and a Python of its own to run it.

So an image needs no Python, Node or shell. On Linux that Python is a copy of this machine's, and no other image is
needed. Where the engine runs another system than ato does, as on a Mac, it is copied from a pinned image.
"""

import functools
import io
import platform
import re
import subprocess
import sys
import tarfile
from pathlib import Path, PurePosixPath

from ato.sandbox import bubblewrap, engine, portable
from ato.sandbox.base import BROWSER_FILES, HOME, TASK, TEMP, WORKSPACE, WorkspaceError, keeper_files

HELPER_IMAGE = "python@sha256:8a7e7cc04fd3e2bd787f7f24e22d5d119aa590d429b50c95dfe12b3abe52f48b"
"""python:3.12.13-slim-bookworm, for every processor."""
FOLDER = "/.keeper"
COMMAND = (
    *(f"{FOLDER}/lib/ld.so", "--library-path", f"{FOLDER}/lib"),
    *(f"{FOLDER}/bin/python", "-I", "-S", "-B", "-X", "utf8", f"{FOLDER}/keeper.py"),
)

# No program of an image runs as this user, so not even its root, without capabilities, can change the files.
_OWNER = 65533
# Python loads these by itself, or when it prints an error.
_IMPLIED = ("encodings.ascii", "encodings.latin_1", "encodings.utf_8", "traceback")


@functools.cache
def archive(architecture: str, *, workspace: bool) -> bytes:
    """A tar file to unpack at the root of a container. With `workspace`, it makes the folders that agents use."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(python(architecture))) as copy:
        files = {member.name: (file.read(), member.mtime) for member in copy if (file := copy.extractfile(member))}
    files |= {f"{FOLDER[1:]}/{name}": (text.encode(), 0) for name, text in keeper_files().items()}
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents} - {"."}
    if workspace:
        files |= {name[1:]: (text.encode(), 0) for name, text in BROWSER_FILES.items()}
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name in (WORKSPACE, HOME, TEMP, TASK) if workspace else ():
            tar.addfile(_member(name[1:], tarfile.DIRTYPE, 0o1777, 0))
        for name in sorted(folders):
            tar.addfile(_member(name, tarfile.DIRTYPE, 0o555, _OWNER))
        for name, (content, changed) in files.items():
            member = _member(name, tarfile.REGTYPE, 0o555, _OWNER)
            member.size, member.mtime = len(content), changed
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def _member(name: str, kind: bytes, mode: int, owner: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.type, member.mode, member.uid, member.gid = kind, mode, owner, owner
    return member


@functools.cache
def python(architecture: str) -> bytes:
    """A tar file of a Python that runs on an engine with that processor. This may pull the helper image."""
    imported = set(re.findall(r"^(?:import|from) (\w+)", "\n".join(keeper_files().values()), re.MULTILINE))
    arguments = ["-I", "-S", "-c", Path(portable.__file__).read_text("utf-8"), FOLDER, *sorted(imported), *_IMPLIED]
    if (sys.platform, platform.machine()) != ("linux", architecture):
        return engine.output_of(HELPER_IMAGE, ["python3", *arguments])
    packing = subprocess.run([bubblewrap.python(), *arguments], capture_output=True)
    if packing.returncode:
        raise WorkspaceError(f"cannot copy Python for a container: {packing.stderr.decode(errors='replace')[-300:]}")
    return packing.stdout
