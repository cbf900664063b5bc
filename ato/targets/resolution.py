"""From what a user wrote after `--target` to a target."""

import functools
import json
import os
import re
from pathlib import Path

from ato.sandbox import engine
from ato.sandbox.base import WorkspaceError
from ato.targets.spec import TargetFile
from ato.targets.target import Kind, Target
from ato.targets.ways import Start, loopback_url
from ato_aous.files import documents
from ato_aous.files.errors import InputError
from ato_aous.files.schema import suggest
from ato_aous.files.textfiles import read_text
from ato_juice_shop import TARGET_FILE

_KINDS: dict[str, Kind] = {"embedded": "embedded", "command": "command", "container": "docker", "url": "url"}
_SHIPPED = {"embedded": "embedded", "docker": "container"}


def resolve(target: str, base: Path) -> Target:
    """`embedded`, `generated`, `docker`, a Juice Shop's folder or loopback URL, or a target `FILE` or `FILE#WAY`."""
    if target.lower() == "generated":
        return Target.generated()
    if target.lower() in _SHIPPED:
        return _shipped(_SHIPPED[target.lower()])
    if "://" in target:
        try:
            start = Start(url=loopback_url(target))
        except ValueError as error:
            raise InputError(f'target "{target}": {error}') from None
        return Target(kind="url", spec=_juice_shop().model_copy(update={"start": start}))
    try:
        return _on_disk(target, base)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"target {target!r} cannot be read: {error}") from None


def _on_disk(target: str, base: Path) -> Target:
    path, way = base / Path(target).expanduser(), ""
    if not path.exists() and "#" in path.name:
        name, _, way = path.name.rpartition("#")
        path = path.with_name(name)
    if not path.exists() and re.fullmatch(r"(localhost|127\.0\.0\.1):\d+/?", target):
        raise InputError(f'target "{target}": for a running app, write http://{target}')
    if not target.strip() or not path.exists():
        near = suggest(target, [*_SHIPPED, "generated"])
        choices = "; use embedded, generated, docker, the folder of a Juice Shop release, or a target file"
        raise InputError(f'target "{target}": no such file or folder{near if near.endswith("?") else choices}')
    if path.is_dir():
        return _in_folder(_shipped("command").model_copy(update={"kind": "folder"}), path.resolve())
    data = documents.read(path)
    spec = documents.validate(data, TargetFile)
    if way and way not in spec.start.ways:
        raise InputError(f'{path}: "{way}" is not under start{suggest(way, spec.start.ways)}')
    chosen = _choose(spec, way or spec.start.ways[0], path.parent.resolve())
    if way_of_image := chosen.spec.start.container:
        try:
            start = Start(container=way_of_image.model_copy(update={"image": engine.pin(way_of_image.image)}))
        except WorkspaceError as error:
            place, key = documents.locate(data, ("start", "container", "image"))
            raise InputError(f"{place}: {key}: {error}") from None
        return chosen.model_copy(update={"spec": chosen.spec.model_copy(update={"start": start})})
    if (command := chosen.spec.start.command) and command.folder is not None:
        folder = (path.parent / Path(command.folder).expanduser()).resolve()
        if not folder.is_dir():
            place, key = documents.locate(data, ("start", "command", "folder"))
            raise InputError(f"{place}: {key}: {folder} is not a folder")
        chosen = _in_folder(chosen, folder)
    return _with_program_beside(chosen, path.parent.resolve())


def _with_program_beside(target: Target, home: Path) -> Target:
    """A relative program that the app's folder lacks is looked for from `home`, the folder of the target file."""
    command, folder = target.spec.start.command, target.folder
    if not command or os.sep not in (name := command.run[0]) or not (home / name).is_file():
        return target
    if os.path.isabs(name) or (folder and (folder / name).is_file()):
        return target
    # Its path from the app's folder keeps the target's digest the same wherever the two are moved.
    program = os.path.relpath(home / name, folder) if folder else os.path.abspath(home / name)
    start = Start(command=command.model_copy(update={"run": (os.path.join(".", program), *command.run[1:])}))
    return target.model_copy(update={"spec": target.spec.model_copy(update={"start": start})})


@functools.cache
def _juice_shop() -> TargetFile:
    return documents.load(TARGET_FILE, TargetFile)


@functools.cache
def _shipped(way: str) -> Target:
    return _choose(_juice_shop(), way, None)


def _choose(spec: TargetFile, way: str, home: Path | None) -> Target:
    start = Start.model_validate({way: getattr(spec.start, way)})
    return Target(kind=_KINDS[way], spec=spec.model_copy(update={"start": start}), folder=home if start.url else None)


def _in_folder(target: Target, folder: Path) -> Target:
    command, version = target.spec.start.command, target.version
    assert command
    for needed in command.needs:
        if not (folder / needed).exists():
            hint = "; for another app, name its target file" if target.kind == "folder" else ""
            raise InputError(f"{folder}: not a built copy of {target.name}, since {needed} is missing{hint}")
    if command.version_file:
        version = _version_in(folder / command.version_file)
    return target.model_copy(update={"folder": folder, "spec": target.spec.model_copy(update={"version": version})})


def _version_in(file: Path) -> str:
    try:
        return str(json.loads(read_text(file, max_bytes=documents.MAX_BYTES))["version"])
    except (ValueError, LookupError, TypeError):
        raise InputError(f'{file}: expected a JSON object with a "version"') from None
