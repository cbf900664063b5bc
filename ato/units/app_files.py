"""The digests of an app's files, by which certificates and campaigns notice that the app was edited."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from ato.agents.fingerprint import digests, joint_digest, module_source
from ato.targets import Target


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
    # A command may name its program or its script by a path that lies outside its folder.
    outside = {part: Path(part) for part in start.command.run if os.path.isabs(part) and os.path.isfile(part)}
    return joint_digest(folder_files(target, skipped) | digests(outside))


def _named(root: Path, names: Collection[str]) -> Iterator[Path]:
    for parent, folders, _ in os.walk(root):
        yield from (Path(parent, name) for name in folders if name in names)
        folders[:] = [name for name in folders if name not in names]
