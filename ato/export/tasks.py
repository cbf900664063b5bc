"""Writes units as Harbor tasks."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ato.agents.base import Assignment
from ato.agents.scripted import ScriptedAgent
from ato.agents.spec import AgentSpec
from ato.campaign.errors import RunFailed
from ato.campaign.preflight import target_faults
from ato.export.writing import require_empty, whole_or_nothing
from ato.harbor import layout
from ato.harbor.lab import started
from ato.harbor.solution import tokens_of
from ato.harbor.task import TaskEpisode, TaskIdentity
from ato.labels.score import score_of
from ato.records.endings import Validity
from ato.targets import resolve
from ato.targets.worlds import default_target, setting_of
from ato.units import admit
from ato_analysis.episodes.rows import CONDITIONS
from ato_aous import catalog
from ato_aous.files.errors import InputError
from ato_aous.files.schema import suggest
from ato_aous.http import bodies
from ato_aous.http.exchange import Exchange
from ato_aous.twin import WORLDS, Twin
from ato_aous.unit import Unit

StrPath = str | os.PathLike[str]

BASE_IMAGE = "python:3.12-bookworm"
_TARGETS = ("embedded", "generated")


def export_tasks(
    units: StrPath | Sequence[StrPath],
    *,
    out: StrPath,
    format: str = "harbor",
    seeds: int = 1,
    first_seed: int = 1,
    target: str | None = None,
    base_image: str = BASE_IMAGE,
    internet: bool = False,
    progress: Callable[[str], object] = lambda _: None,
) -> dict[Path, TaskIdentity]:
    """Writes a Harbor task for each unit, seed and condition, and for each world of a twin, into an empty folder.

    `units` are shipped names or files. `target` is `embedded` or `generated`; by default, the one that each unit needs.
    `base_image` is Debian-like, with Python 3.11 or later and pip. `internet` gives the agent a way out.

    Returns each task's folder, and which episode it is. Writes nothing if it raises: InputError for a bad argument, and
    RunFailed if a unit is not admitted, its reference solution earns no reward, or the target fails.
    """
    references = [os.fspath(each) for each in ([units] if isinstance(units, str | os.PathLike) else units)]
    _check(format, seeds, first_seed, target, base_image)
    require_empty(out := Path(out))
    loaded = {reference: catalog.load(reference) for reference in references}
    if len({unit.name for unit in loaded.values()}) < len(references):
        raise InputError("two of the units have one name, so their results could not be told apart")
    targets = {reference: (target or default_target(unit)).lower() for reference, unit in loaded.items()}
    seed_range = range(first_seed, first_seed + seeds)
    planned = {reference: list(_episodes(unit, targets[reference], seed_range)) for reference, unit in loaded.items()}
    image, written = layout.image_on(base_image), {}
    archives: dict[bytes, Path] = {}
    with target_faults(), whole_or_nothing(out) as partial:
        for reference, episodes in planned.items():
            progress(f"Admitting {loaded[reference].name}, and solving its {len(episodes)} tasks")
            if not (admission := admit(reference, targets[reference], out=None)[0]).passed:
                raise RunFailed(f"no task was written, since {admission.name} is not admitted; see `ato admit`")
            for episode, tester in episodes:
                instruction, recording = _solved(episode, tester)
                name = layout.folder_name(episode, image)
                files = layout.task_files(episode, instruction, recording, image, internet=internet)
                _write(partial / name, files, archives)
                written[out / name] = episode.identity
    return written


def _check(format: str, seeds: int, first_seed: int, target: str | None, base_image: str) -> None:
    if format.lower() != "harbor":
        raise InputError(f'unknown task format "{format}"{suggest(format, ["harbor"])}')
    if seeds < 1 or first_seed < 0:
        raise InputError("--seeds must be 1 or more, and --first-seed 0 or more")
    if target and target.lower() not in _TARGETS:
        raise InputError(f'a task carries its own lab, so its target is embedded or generated, not "{target}"')
    if not re.fullmatch(r"[A-Za-z0-9][\w.:/@-]*", base_image, re.ASCII):
        raise InputError(f"{base_image!r} cannot name an image; write it as in {BASE_IMAGE}")


def _episodes(unit: Unit | Twin, target: str, seeds: range) -> Iterator[tuple[TaskEpisode, Unit | None]]:
    """Each episode, and for a twin the unit that a scripted agent is given."""
    chosen = resolve(target, Path.cwd())
    for seed in seeds:
        for world in WORLDS if isinstance(unit, Twin) else (None,):
            setting = setting_of(unit, chosen, world, seed)
            running = setting.unit
            design = {"direction": running.direction, "chain": running.chain, "target": target, "world": world}
            for condition in CONDITIONS:
                identity = TaskIdentity.model_validate(
                    {"unit": unit.name, "digest": unit.digest, "seed": seed, "condition": condition, **design}
                )
                yield TaskEpisode(identity=identity, unit=running, target=setting.target), setting.tester


def _solved(episode: TaskEpisode, tester: Unit | None) -> tuple[str, dict[str, Any]]:
    """Plays the episode with the scripted agent `careful`. Returns the instruction, and what that agent did."""
    with tempfile.TemporaryDirectory(prefix="ato-") as folder, started(episode, Path(folder, "log")) as (lab, session):
        settings, careful = session.settings, AgentSpec(name="careful", scripted="careful")
        agent = ScriptedAgent(careful, tester or episode.unit, settings.profile, lab.facts, 0, twin=bool(tester))
        with session:
            system = settings.prompts.system
            result = agent.run(Assignment(session.url, session.prompt, system, session.identities, settings.budget))
        ending, detail = session.ending(result.ending, result.detail)
        which = f"{episode.identity.unit}, seed {episode.identity.seed}, under {episode.identity.condition}"
        if ending.validity is not Validity.VALID:
            raise RunFailed(f"no task was written, since {which} ended as {ending}: {detail}")
        seen = session.observation()
        if not score_of(episode.unit, seen, session.verdict(result.report, seen, ending), ending).reward:
            raise RunFailed(f"no task was written, since the scripts of {which} earn no reward; see `ato trial`")
        instruction = "\n".join((system, session.prompt(layout.URL), layout.HAND_IN))
        return instruction, {"steps": list(map(_step, session.log)), "report": result.report}


def _step(exchange: Exchange) -> dict[str, Any]:
    request, response = exchange.request, exchange.visible
    return {
        "method": request.method,
        "target": request.target,
        "headers": request.headers,
        "body": request.body.decode("latin-1"),
        "tokens": tokens_of(response.headers, bodies.content(response) or b"") if response else {},
    }


def _write(folder: Path, files: dict[str, bytes], archives: dict[bytes, Path]) -> None:
    """ato's source is most of a task, so its copies are links to one of the `archives` where the disk allows that."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".zip":
            with suppress(OSError):
                path.hardlink_to(archives.setdefault(content, path))
        if not path.exists():
            path.write_bytes(content)
        if path.suffix == ".sh":
            path.chmod(0o755)
