"""The words for an arm. The second side of a control is never called ATO."""

from collections.abc import Sequence

from ato_analysis import EpisodeRow, ScheduledPair
from ato_analysis.episodes.rows import ArmKind
from ato_analysis.results.results import UnitResult
from ato_analysis.stats.wording import side_name


def second_side(arm_kind: ArmKind) -> str:
    """As a heading."""
    name = side_name(arm_kind)
    return name[0].upper() + name[1:]


def by_second_side(results: Sequence[UnitResult]) -> list[tuple[str, list[UnitResult]]]:
    sides = sorted({second_side(result.arm_kind) for result in results})
    return [(side, [result for result in results if second_side(result.arm_kind) == side]) for side in sides]


def varied_words(arm: ScheduledPair | EpisodeRow | UnitResult) -> str:
    """What follows the name of an arm in a sentence."""
    if arm.arm_kind == "noise":
        return "changed nothing, and ran Native twice"
    if arm.arm_kind == "sham":
        return "changed responses in a way that alters no evidence"
    if arm.arm_kind == "dose":
        matches = {None: "every match", 1: "the first match"}.get(arm.dose, f"the first {arm.dose} matches")
        return f"set the dose to {matches}"
    return f"differed by {arm.varied}" if arm.varied else "records no difference from the main arm"
