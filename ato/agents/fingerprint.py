"""The digests of an agent's files, by which a campaign notices that its agent was edited."""

import hashlib
import json
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from ato_aous.files.errors import InputError

SUMMARY = ("version", "sha256")
"""The entries of a provenance that are not files: a preset's version, and one digest of a script or a module."""

_FOLDER = "folder"
_CACHES = frozenset(
    {"__pycache__", ".git", ".hg", ".cache", ".hypothesis", ".ipynb_checkpoints", ".DS_Store"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache"}
)
_CACHE_ENDINGS = (".pyc", ".swp", "~")
# An installed package is one entry, since an environment has tens of thousands of files.
_INSTALLED = ("site-packages", "dist-packages", "node_modules")


def digests(roots: Mapping[str, Path], private: Collection[Path] = ()) -> dict[str, str]:
    """By name, of each of `roots` and the files under it. Caches, campaigns' folders and `private` are left out."""
    found: dict[str, str] = {}
    for name, root in roots.items():
        found.update(_walk(os.path.normpath(name), root, {os.path.realpath(path) for path in private}))
    return {f"./{name}" if name in SUMMARY else name: digest for name, digest in found.items()}


def module_source(import_path: str, *folders: Path) -> Path | None:
    """The file or folder of the top module of `package.module:name`, looked for in `folders` first."""
    top = import_path.partition(":")[0].partition(".")[0]
    # An editable installation may be known to a finder of its own alone.
    found = PathFinder.find_spec(top, [*map(os.path.abspath, folders), *sys.path]) or find_spec(top)
    if found is None or not (found.submodule_search_locations or found.has_location):
        return None
    return Path(os.path.abspath(next(iter(found.submodule_search_locations or [found.origin or ""]))))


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
    old, new = ({name: value for name, value in side.items() if name not in SUMMARY} for side in (stored, current))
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
    files = {name: value for name, value in provenance.items() if name not in SUMMARY}
    return short | {"sha256": joint_digest(files)} if set(files.values()) - set(short.values()) else short


def _walk(name: str, path: Path, skipped: set[str], *, root: bool = True) -> Iterator[tuple[str, str]]:
    if os.path.isfile(path):
        yield name, file_digest(path)
    elif os.path.isdir(path):
        # A link may lead back to a folder that was walked already.
        skipped.add(os.path.realpath(path))
        if root:
            yield f"{name}/", _FOLDER
        for child in sorted(path.glob("*")):
            if child.name in _CACHES or child.name.endswith(_CACHE_ENDINGS) or _is_campaign(child):
                continue
            if os.path.realpath(child) not in skipped:
                inner = os.path.normpath(f"{name}/{child.name}")
                files = _walk(inner, child, skipped, root=False)
                yield from [(inner, joint_digest(dict(files)))] if path.name in _INSTALLED else files


def _is_campaign(path: Path) -> bool:
    return os.path.exists(path / ".lock") and any(os.path.exists(path / name) for name in ("campaign.json", ".spool"))
