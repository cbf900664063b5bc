"""Puts a unit on a target, and a twin in one of its worlds."""

from dataclasses import dataclass

from ato.targets.target import Target
from ato_aous.files.errors import InputError
from ato_aous.files.schema import suggest
from ato_aous.language import seeded
from ato_aous.twin import WORLDS, Twin, World
from ato_aous.unit import Unit


@dataclass(frozen=True, slots=True)
class Setting:
    """What one episode runs."""

    unit: Unit
    target: Target
    twin: Twin | None = None
    world: World | None = None

    @property
    def tester(self) -> Unit | None:
        """For a twin, what a scripted agent is given instead of `unit`, which would tell it the world."""
        return self.twin.for_tester(self.target.spec.terms) if self.twin else None


def default_target(unit: Unit | Twin) -> str:
    return "generated" if isinstance(unit, Twin) else "embedded"


def setting_of(unit: Unit | Twin, target: Target, world: World | None = None, app: int | None = None) -> Setting:
    """`app` is the seed of a generated app. It also draws a twin's world, unless that is given.

    Raises InputError if the unit and the target do not fit.
    """
    if world not in (None, *WORLDS):
        raise InputError(f'the world is "{world}", but must be "flawed" or "sound"')
    if isinstance(unit, Unit):
        if world:
            raise InputError(f'"{unit.name}" is not a twin, so it has no {world} world')
        if target.kind == "generated":
            raise InputError(f'the target "generated" runs only twins, and "{unit.name}" is not one; see `ato list`')
        return Setting(unit, target)
    flaw, flaws = unit.twin.flaw, target.spec.worlds
    app = target.app if app is None else app
    # With the twin's name in the draw, what one twin shows of an app says nothing of another's world.
    world = world or seeded.pick(seeded.draw("world", unit.name, app), WORLDS)
    if flaw not in flaws:
        advice = suggest(flaw, flaws) or '; use the target "generated", or add `worlds` to your target file'
        raise InputError(f'"{unit.name}" is a twin, and {target.label} has no worlds for the flaw "{flaw}"{advice}')
    target = target.in_world(flaw, world, app)
    return Setting(unit.in_world(world, target.spec.terms), target, unit, world)
