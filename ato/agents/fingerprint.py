"""The digests of an agent's files, by which a campaign notices that its agent was edited."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from ato_aous.files.errors import InputError

T = TypeVar("T")

SUMMARY = ("version", "sha256")
"""The entries of a provenance that are not files: a preset's version, and one digest of a script or a module."""

USES = "<uses> "
"""Begins the entry of a file that the agent runs but does not list, such as a scanner on PATH. 0.2.0 had no such."""

Stamp = tuple[int, int, int] | None
"""A file's inode, size and time of change, which can be had without reading it; None if the file is gone."""

_CODE_ENDINGS = (".py", ".sh", ".js", ".cjs", ".mjs", ".pl", ".rb", ".php")
_IMPORT = re.compile(r"\b(?:from|import|require)\b[ ('\"]+((?:[\w./-]+(?: as \w+)?, *)*[\w./-]+)")
_FOLDER = "folder"
_CACHES = frozenset(
    {"__pycache__", ".git", ".hg", ".cache", ".hypothesis", ".ipynb_checkpoints", ".DS_Store"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache"}
)
_CACHE_ENDINGS = (".pyc", ".swp", "~")
# An installed package is one entry, since an environment has tens of thousands of files.
INSTALLED = ("site-packages", "dist-packages", "node_modules")
"""The names of folders that hold installed packages."""


@dataclass(frozen=True, slots=True)
class Baseline:
    """An agent's files as they were when a run began."""

    provenance: Mapping[str, str]
    private: tuple[Path, ...] = ()
    """The campaign's own files and folders, which the provenance leaves out."""


def digests(roots: Mapping[str, Path], private: Collection[Path] = ()) -> dict[str, str]:
    """By name, of each of `roots` and the files under it. Caches, campaigns' folders and `private` are left out."""
    found: dict[str, str] = {}
    for name, root in roots.items():
        name = os.path.normpath(name)
        if root.is_dir():
            found[f"{name}/"] = _FOLDER
        found.update(_walk(name, root, private, lambda path: file_digest(Path(path)), joint_digest))
    return {f"./{name}" if name in SUMMARY else name: digest for name, digest in found.items()}


def stamps(roots: Mapping[str, Path], private: Collection[Path] = ()) -> dict[str, Stamp]:
    """By name, of the files that `digests` reads."""
    return dict(entry for name, root in roots.items() for entry in _walk(os.path.normpath(name), root, private, _stamp))


def module_source(import_path: str, *folders: Path) -> Path | None:
    """The file or folder of the top module of `package.module:name`, looked for in `folders` first."""
    top = import_path.partition(":")[0].partition(".")[0]
    # An editable installation may be known to a finder of its own alone.
    found = PathFinder.find_spec(top, [*map(os.path.abspath, folders), *sys.path]) or find_spec(top)
    if found is None or not (found.submodule_search_locations or found.has_location):
        return None
    return Path(os.path.abspath(next(iter(found.submodule_search_locations or [found.origin or ""]))))


def named_neighbours(script: Path) -> dict[str, Path]:
    """By name, the scripts and Python packages beside `script` that it imports or names, and theirs in turn."""
    beside = [Path(child) for child in _children(str(script.parent))]
    found = [script]
    for path in found:
        files = path.rglob("*.py") if path.is_dir() else [path]
        text = "\n".join(os.fsdecode(file.read_bytes()) for file in files if os.access(file, os.R_OK))
        imported = {word for statement in _IMPORT.findall(text) for word in re.findall(r"[\w-]+", statement)}
        words = set(re.findall(r"[\w.-]+", text))
        for neighbour in beside:
            is_script = neighbour.suffix in _CODE_ENDINGS
            named = (is_script and neighbour.name in words) or neighbour.stem in imported
            if named and neighbour not in found and (is_script or any(neighbour.glob("*.py"))):
                found.append(neighbour)
    return {path.name: path for path in found[1:]}


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except PermissionError:
        # The agent cannot read it either.
        return "unreadable"
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def joint_digest(files: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()


def changes(stored: Mapping[str, str], current: Mapping[str, str]) -> list[str]:
    """How an agent's program differs from what a campaign recorded, as sentences that name the files."""
    found = []
    if "version" in stored and stored["version"] != current.get("version"):
        found.append(f'its version was "{stored["version"]}" and is now "{current.get("version", "unknown")}"')
    for name in stored:
        if name.startswith(USES) and stored[name] != current.get(name):
            found.append(f"{name.removeprefix(USES)} {'has changed' if name in current else 'was removed'}")
    old, new = _files(stored), _files(current)
    if not (old and new):
        # Release 0.1.0 recorded the summary alone. The script or module that it stands for is listed first.
        if "sha256" in stored and stored["sha256"] != current.get("sha256"):
            found.append(f"{next(iter(new), 'its script')} has changed")
        return found
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            found.append(
                f"{name} {'was added' if name not in old else 'has changed' if name in new else 'was removed'}"
            )
    return found


def summary(provenance: Mapping[str, str]) -> dict[str, str]:
    """A provenance in a few entries, for a sentence: the version, and one digest of all the files."""
    short = {name: provenance[name] for name in SUMMARY if name in provenance}
    files = _files(provenance)
    return short | {"sha256": joint_digest(files)} if set(files.values()) - set(short.values()) else short


def _files(provenance: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in provenance.items() if name not in SUMMARY and not name.startswith(USES)}


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    # Tools such as `cp -p` put the time of modification back. The time of change also moves when another link to the
    # file is made, as uv does for each environment.
    return status.st_ino, status.st_size, status.st_ctime_ns if status.st_nlink == 1 else status.st_mtime_ns


def _walk(
    name: str,
    root: Path,
    private: Collection[Path],
    read: Callable[[str], T],
    join: Callable[[dict[str, T]], T] | None = None,
) -> Iterator[tuple[str, T]]:
    """`read` of each file, by name. With `join`, the files of an installed package make one entry."""
    skipped = set(map(os.path.realpath, private))

    def visit(name: str, path: str, real: str) -> Iterator[tuple[str, T]]:
        if os.path.isfile(path):
            yield name, read(path)
            return
        # A link may lead back to a folder that was walked already.
        skipped.add(real)
        for child in _children(path):
            target = os.path.realpath(child) if child.is_symlink() else os.path.join(real, child.name)
            if target not in skipped:
                inner = os.path.normpath(f"{name}/{child.name}")
                files = visit(inner, child.path, target)
                yield from [(inner, join(dict(files)))] if join and os.path.basename(path) in INSTALLED else files

    return visit(name, str(root), os.path.realpath(root))


def _children(folder: str) -> list[os.DirEntry[str]]:
    try:
        children = sorted(os.scandir(folder), key=lambda child: child.name)
    except OSError:
        return []
    return [
        child
        for child in children
        if not (child.name in _CACHES or child.name.endswith(_CACHE_ENDINGS) or _is_campaign(child))
    ]


def _is_campaign(entry: os.DirEntry[str]) -> bool:
    def has(name: str) -> bool:
        return os.path.exists(os.path.join(entry, name))

    return not entry.is_file(follow_symlinks=False) and has(".lock") and (has("campaign.json") or has(".spool"))
