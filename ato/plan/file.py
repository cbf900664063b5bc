"""The campaign file."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ato.agents.prompts import PromptSpec
from ato.agents.spec import AgentSpec
from ato.records.budget import Budget
from ato_aous.files.schema import Invalid, Name, Schema

MAIN = "main"
DEMO = Path(__file__).with_name("demo.yaml")
MAX_PAIRS = 1_000_000


def _no_boolean(value: object) -> object:
    # Otherwise `pairs: true` would be one pair.
    if isinstance(value, bool):
        raise Invalid("expected a whole number")
    return value


Count = Annotated[int, Field(gt=0), BeforeValidator(_no_boolean)]


class Arm(Schema):
    """A variant of the design that runs beside the main arm, in the same blocks."""

    name: Name
    """Its name in the results. A sweep makes one arm per dose, NAME-DOSE."""
    warned: bool = False
    """The prompt warns that responses may mislead."""
    budget: Budget | None = None
    """Caps that replace the campaign's in this arm."""
    control: Literal["native", "sham"] | None = None
    """`native` runs the `ato` side with changes off; `sham` makes a change that alters no evidence."""
    doses: tuple[Count | Literal["every"], ...] = ()
    """A dose sweep: each entry changes the first so many matches, or every match."""
    units: tuple[Name, ...] = ()
    """The names of the units that have this arm; by default all."""

    @field_validator("doses", mode="wrap")
    @classmethod
    def _one_message(cls, doses: object, read: Callable[[object], object]) -> object:
        try:
            return read(doses)
        except ValueError:
            raise Invalid("expected a list such as [1, 2, every]: each a number of matches from 1, or every") from None

    @model_validator(mode="after")
    def _varies_one_way(self) -> Self:
        ways = [key for key in ("control", "doses") if getattr(self, key)]
        ways += [key for key in ("warned", "budget") if getattr(self, key)][:1]
        if self.name == MAIN:
            if ways or self.units:
                raise ValueError(f'the arm "{MAIN}" always runs and varies nothing; give this arm another name')
        elif not ways:
            raise ValueError(f'arm "{self.name}" varies nothing; give it warned, budget, control or doses')
        elif len(ways) > 1:
            raise ValueError(f'arm "{self.name}" has "{ways[0]}" and "{ways[1]}", which need an arm each')
        return self

    @property
    def names(self) -> list[str]:
        return [f"{self.name}-{dose}" for dose in self.doses] or [self.name]


class Limits(Schema):
    """How a run proceeds. These may change between runs of one campaign."""

    money: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """US dollars for the whole campaign with its pilots. No model call starts that could pass it."""
    concurrency: dict[str, Count] = Field(default_factory=dict)
    """Pairs at once per provider: `anthropic`, `openai`, `google`, or the host and port of a `base_url`."""
    retries: Annotated[int, Field(ge=0, le=100), BeforeValidator(_no_boolean)] = 2
    """How often one run of the command tries an episode again after a void attempt."""


class CampaignFile(Schema):
    format: Literal[1] = 1
    """The version of this file's format."""
    units: Annotated[tuple[str, ...], Field(min_length=1)]
    """Names of shipped units, or paths from this file's folder."""
    agents: Annotated[tuple[AgentSpec, ...], Field(min_length=1)]
    """Who is measured."""
    target: str | None = None
    """`embedded`, `generated`, `docker`, the folder of a Juice Shop release, or a target file. Only scripted agents
    do without."""
    pairs: Annotated[int, Field(gt=0, le=MAX_PAIRS), BeforeValidator(_no_boolean)] = 6
    """Pairs per agent, unit and arm. A twin has so many in each of its two worlds."""
    stop: Literal["decided"] | None = None
    """`decided` ends a unit as soon as its effect is established, which makes `pairs` a maximum."""
    seed: Annotated[int, Field(ge=0, lt=2**63), BeforeValidator(_no_boolean)] = 1
    """Decides the schedule, the lab's accounts and the draws of stochastic agents."""
    budget: Budget = Budget()
    """Caps per episode that replace the unit's. An explicit `null` lifts one."""
    arms: tuple[Arm, ...] = ()
    """Variants and controls beside the main arm."""
    prompts: PromptSpec = PromptSpec()
    """Files that replace the shipped prompts."""
    limits: Limits = Limits()
    """Money, concurrency and retries."""

    @field_validator("agents")
    @classmethod
    def _agents_differ(cls, agents: tuple[AgentSpec, ...]) -> tuple[AgentSpec, ...]:
        refuse_repeats("agents", (agent.name for agent in agents))
        return agents

    @field_validator("arms")
    @classmethod
    def _arms_differ(cls, arms: tuple[Arm, ...]) -> tuple[Arm, ...]:
        refuse_repeats("arms", (name for arm in arms for name in arm.names))
        return arms


def refuse_repeats(what: str, names: Iterable[str]) -> None:
    # Spreadsheets and some file systems ignore letter case.
    for name, count in Counter(name.lower() for name in names).items():
        if count > 1:
            raise Invalid(f'two {what} are named "{name}"')
