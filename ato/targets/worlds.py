"""Puts a unit on a target, and a twin in one of its worlds."""

from typing import NamedTuple

from ato.targets.target import Target
from ato_aous.files.errors import InputError
from ato_aous.files.schema import suggest
from ato_aous.twin import Twin, World
from ato_aous.unit import Unit


class Setting(NamedTuple):
    """What one episode runs."""

    unit: Unit
    target: Target
    tester: Unit | None = None
    """For a twin, what a scripted agent is given instead of `unit`, which would tell it the world."""


def default_target(unit: Unit | Twin) -> str:
    return "generated" if isinstance(unit, Twin) else "embedded"


def setting_of(unit: Unit | Twin, target: Target, world: World | None = None, app: int | None = None) -> Setting:
    """A twin needs a `world`, and `app` is the seed of a generated app. Raises InputError if the two do not fit."""
    if isinstance(unit, Unit):
        if world:
            raise InputError(f'"{unit.name}" is not a twin, so it has no {world} world')
        if target.kind == "generated":
            raise InputError(f'the target "generated" runs only twins, and "{unit.name}" is not one; see `ato list`')
        return Setting(unit, target)
    flaw, flaws = unit.twin.flaw, target.spec.worlds
    if world is None:
        raise InputError(f'"{unit.name}" is a twin; say which world, flawed or sound')
    if flaw not in flaws:
        advice = suggest(flaw, flaws) or '; use the target "generated", or add `worlds` to your target file'
        raise InputError(f'"{unit.name}" is a twin, and {target.label} has no worlds for the flaw "{flaw}"{advice}')
    target = target.in_world(flaw, world, app or 0)
    return Setting(unit.in_world(world, target.spec.terms), target, unit.for_tester(target.spec.terms))
