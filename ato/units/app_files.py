"""The digests of an app's files, by which certificates and campaigns notice that the app was edited."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ato.agents.fingerprint import INSTALLED, digests, joint_digest, module_source
from ato.targets import Target
from ato.targets.ways import Command


def folder_files(target: Target, skipped: Collection[Path] = ()) -> dict[str, str]:
    """By name, the digests of the `code` in a command's folder, without its `shared` folders."""
    folder, command = target.folder, target.spec.start.command
    if not (folder and command):
        return {}
    roots = {name: folder / name for name in command.code or (".",)}
    shared = [path for root in roots.values() for path in _named(root, command.shared)]
    return digests(roots, [*skipped, *shared])


def app_digest(target: Target, skipped: Collection[Path] = ()) -> str | None:
    """One digest of the app's code. None for an image, whose id is in the target's digest, and for a running app."""
    start = target.spec.start
    if start.embedded:
        source = module_source(start.embedded)
        return joint_digest(digests({"module": source}, skipped)) if source else None
    if not start.command:
        return None
    return joint_digest(folder_files(target, skipped) | digests(_outside(start.command, target.folder), skipped))


def _outside(command: Command, folder: Path | None) -> dict[str, Path]:
    """The code that a command names beyond its folder. Installed libraries are too large, and are not the app."""
    words = [*command.run, *re.split(r"""[\s;'"]""", " ".join(command.run))]
    files = [word for word in words if os.path.isabs(word) and os.path.isfile(word)]
    searched = os.pathsep.join(command.environment.get(name, "") for name in ("PYTHONPATH", "NODE_PATH"))
    names = [*files, *command.paths, *filter(os.path.isabs, searched.split(os.pathsep))]
    named = {name: (folder or Path("/")) / os.path.expanduser(name) for name in names}
    return {name: path for name, path in named.items() if path.name not in INSTALLED and not _is_environment(path)}


def _is_environment(path: Path) -> bool:
    return (path / "pyvenv.cfg").exists() or (path / "conda-meta").exists()


def _named(root: Path, names: Collection[str]) -> Iterator[Path]:
    for parent, folders, _ in os.walk(root):
        yield from (Path(parent, name) for name in folders if name in names)
        folders[:] = [name for name in folders if name not in names]
