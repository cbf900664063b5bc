"""What a campaign knows beyond its valid episodes: the schedule, every attempt, and what each judge said."""

from collections.abc import Sequence
from dataclasses import dataclass

from ato_analysis.episodes.endings import Validity
from ato_analysis.episodes.rows import MAIN, ArmKind, Condition, Direction, Matches, World


@dataclass(frozen=True, slots=True)
class ScheduledPair:
    """A pair of the plan, whether or not it has run."""

    pair: str
    agent: str
    unit: str
    arm: str = MAIN
    arm_kind: ArmKind = "main"
    dose: int | None = None
    direction: Direction = "hide"
    scripted: bool = False
    extension: bool = False
    added: bool = False
    varied: str | None = None
    main_dose: Matches | None = None
    world: World | None = None
    app: int | None = None
    block: int | None = None
    most_pairs: int | None = None


@dataclass(frozen=True, slots=True)
class AttemptRow:
    """One try at one side of a scheduled pair."""

    pair: str
    condition: Condition
    validity: Validity
    ending: str


@dataclass(frozen=True, slots=True)
class Flow:
    """Every scheduled pair and every attempt, valid ones included. Pair ids are unique here."""

    scheduled: Sequence[ScheduledPair]
    attempts: Sequence[AttemptRow]


@dataclass(frozen=True, slots=True)
class Rating:
    """Two raters' words on one label of one episode. None is unavailable."""

    pair: str
    raters: str
    """Who is compared, such as "judge 1 and judge 2"."""
    label: str
    """What was rated, such as "closure"."""
    first: str | bool | None
    second: str | bool | None
    finding: str | None = None
    """The finding that was rated; None for a label of the whole episode."""
    condition: Condition | None = None
