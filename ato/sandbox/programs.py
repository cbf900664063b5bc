"""Finds a program, and the files without which it would not start."""

import os
import re
import shutil
from pathlib import Path

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
CANNOT_RUN = (126, 127)
"""A shell's exit codes for a program that it cannot execute or find."""


def find(name: str, base: Path, *, sandboxed: bool) -> Path | None:
    if os.sep in name:
        path = Path(os.path.abspath(base / os.path.expanduser(name)))
        return path if path.is_file() else None
    folders = os.environ.get("PATH", "").split(os.pathsep)
    if sandboxed:
        # A version manager's shim needs the manager and the user's home, neither of which is inside.
        folders = [folder for folder in folders if Path(folder).name != "shims"]
    found = shutil.which(name, path=os.pathsep.join([*filter(None, folders), SYSTEM_PATH]))
    return Path(os.path.abspath(found)) if found else None


def chain(program: Path) -> list[Path]:
    """The program, the interpreter that its first line names, and so on."""
    links = [program]
    while len(links) < 4 and (interpreter := _interpreter(links[-1])):
        links.append(interpreter)
    return links


def installation(program: Path) -> list[Path]:
    """The program's own file with its npm packages, its virtual environment or its Python or conda prefix."""
    real = program.resolve()
    paths = [real, program]
    paths += [parent for parent in real.parents if parent.name == "node_modules"][-1:]
    settings = program.parent.parent / "pyvenv.cfg"
    if settings.is_file():
        paths.append(settings.parent)
        if home := re.search(r"^home *= *(.+)$", settings.read_text(errors="surrogateescape"), re.MULTILINE):
            paths += _prefix(Path(home[1].strip()).parent)
    return paths + _prefix(real.parent.parent)


def _prefix(folder: Path) -> list[Path]:
    is_prefix = (folder / "conda-meta").is_dir() or any(folder.glob("lib/python3*/os.py"))
    return [folder] if is_prefix and folder != Path("/") else []


def _interpreter(program: Path) -> Path | None:
    try:
        with program.open("rb") as file:
            line = file.readline(512)
    except OSError:
        return None
    words = os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []
    if words and Path(words[0]).name == "env":
        words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    return find(words[0], Path("/"), sandboxed=True) if words else None
