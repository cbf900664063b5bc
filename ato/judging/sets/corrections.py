"""Reads stored logs again: by today's rules, and by corrected units that would have shown the agents the same."""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ato.labels.episode import observed
from ato.labels.score import current_profile
from ato.plan.frozen import Plan, Variant
from ato.records.labels import RULES
from ato.results import Episode
from ato.results.episode import OBSERVATION
from ato.targets.worlds import setting_of
from ato_aous import catalog
from ato_aous.files.errors import InputError
from ato_aous.twin import WORLDS, Twin
from ato_aous.unit import Unit

UnitFile = str | Path | Unit

_logger = logging.getLogger(__name__)


def load_corrections(plan: Plan, files: Iterable[UnitFile]) -> dict[str, Unit | Twin]:
    """By the name of the unit that each corrects. Raises InputError if an agent could have seen a difference."""
    corrected: dict[str, Unit | Twin] = {}
    mains = [variant for variant in plan.variants if variant.kind == "main"]
    for file in files:
        unit = file if isinstance(file, Unit) else catalog.load(file)
        source = unit.name if isinstance(file, Unit) else file
        differences = {main.name: list(_visible_differences(plan, main, unit)) for main in mains}
        parent = next(iter(unit.extends), None) if isinstance(unit.extends, tuple) else unit.extends
        named = [name for name in (unit.name, Path(parent or "").stem) if name in differences][:1]
        names = named or [name for name, found in differences.items() if not found] or list(differences)
        if len(names) > 1:
            raise InputError(f"{source}: it is not clear which unit it corrects; name it {' or '.join(names)}")
        if found := differences[names[0]]:
            raise InputError(
                f'{source} cannot relabel the episodes of "{names[0]}", since their agents could have seen something '
                f"else with it: it differs in {', '.join(found[:5])}. Correct only findings and predicates, "
                "or run it anew"
            )
        if names[0] in corrected:
            raise InputError(f'{source}: "{names[0]}" is corrected by two files')
        # These are paths of this machine, and decide nothing.
        paths = {"extends": None} | ({} if isinstance(unit, Twin) else {"fixtures": ()})
        corrected[names[0]] = unit.model_copy(update={**paths, "description": ""})
    return corrected


def read_again(episode: Episode) -> Episode:
    """The episode with the observation that today's rules make of its log, which is then among its details."""
    stored = episode.attempt.observation
    if episode.correction is None and stored and stored.rules == RULES:
        return episode
    try:
        log, profile = episode.exchanges, current_profile(episode.profile)
        seen = observed(episode.unit, profile, episode.facts, log, episode.transcript, damaged=bool(log.verify()))
    except Exception as error:
        # As in a campaign, one log on which a predicate fails must not stop the others.
        _logger.warning("the evidence of episode %s is unavailable: %s", episode.id, error)
        seen = None
    return replace(episode, details={"observation": OBSERVATION.dump_python(seen, mode="json")})


def _visible_differences(plan: Plan, ran: Variant, unit: Unit | Twin) -> Iterator[str]:
    if isinstance(unit, Unit) and ran.twin is None:
        before, after = _visible(ran.unit), _visible(unit)
    elif isinstance(unit, Twin) and ran.twin and ran.twin.twin == unit.twin:
        before, after = (_visible_in_worlds(plan, twin) for twin in (ran.twin, unit))
    else:
        yield "twin"
        return
    # A cap that the campaign set itself was the same for any unit.
    overridden = {f"budget.{name}" for name, cap in ran.unit.budget if getattr(ran.budget, name) != cap}
    yield from (key for key in before | after if before.get(key) != after.get(key) and key not in overridden)


def _visible_in_worlds(plan: Plan, twin: Twin) -> dict[str, str]:
    flawed, sound = (_visible(setting_of(twin, plan.target, world).unit) for world in WORLDS)
    return {key: flawed.get(key, "") + sound.get(key, "") for key in flawed | sound}


def _visible(unit: Unit) -> dict[str, str]:
    """All of a unit that reaches the prompt or the responses, by its place in the file."""
    # Stored and read back like the unit that ran, which turns a default of 1600 into 1600.0.
    unit = Unit.model_validate_json(unit.model_dump_json())
    data = unit.model_dump(mode="json")
    parts: dict[str, Any] = {
        key: data[key] for key in ("direction", "focus", "dose", "tables", "remember", "shadow", "sham")
    }
    parts |= {f"budget.{name}": cap for name, cap in unit.budget}
    parts["the list of rules"] = [rule.name for rule in unit.rules]
    for rule in data["rules"]:
        parts |= {f"rules.{rule['name']}.{key}": rule[key] for key in ("selector", "transform", "dose")}
    if re.search(r"\bfamily\b", json.dumps(list(parts.values()))):
        parts["families"] = data["families"]
    # The order of a selector's conditions means nothing, but that of a body's keys is seen.
    return {key: json.dumps(value, sort_keys=key.endswith(".selector")) for key, value in parts.items()}
