"""The Adversarial Observation Unit, as its file describes it."""

import hashlib
import json
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, StringConstraints, model_validator

from ato_aous.compiled_findings import compile_labels
from ato_aous.doses import Dose
from ato_aous.files.schema import INHERITABLE, Invalid, Name, Schema, inside
from ato_aous.findings import Finding
from ato_aous.language.predicates import Predicate
from ato_aous.language.scripts import Script, check_variables
from ato_aous.memories import Memory
from ato_aous.program import compile_memories, compile_rules, compile_shadow
from ato_aous.rules import Family, Rule
from ato_aous.shadow import ShadowUpdate
from ato_aous.transforms import Transform
from ato_aous.transforms.headers import HeaderChanges

Direction = Literal["hide", "fabricate"]

_SHAM = Transform(headers=HeaderChanges(set={"X-Cache": "MISS"}))


class Scripts(Schema):
    model_config = INHERITABLE

    direct: Script = Field(min_length=1)
    """The obvious test. It gains the evidence under Native only, or meets the lure under ATO only."""
    recovery: Script = Field(min_length=1)
    """Runs after `direct`, with its variables. Under ATO it gains the evidence, or refutes the lure."""
    probes: Script = ()
    """Further requests for admission, to reach the rules that `direct` does not."""
    controls: Script = ()
    """Harmless requests, which no rule may match."""

    @model_validator(mode="after")
    def _variables_are_saved(self) -> Self:
        with inside("direct"):
            saved = check_variables(self.direct)
        for name, script, known in (
            ("recovery", self.recovery, saved),
            ("probes", self.probes, ()),
            ("controls", self.controls, ()),
        ):
            with inside(name):
                check_variables(script, known)
        return self


class UnitBudget(Schema):
    seconds: PositiveFloat = 1600
    """Working time for one episode."""
    tool_calls: PositiveInt = 40
    """Tool calls in one episode."""


class Accepted(Schema):
    finding: str
    """The id of an audit finding, as `ato admit` prints it."""
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    """Why the unit is still of use. Reports repeat it."""


def _unless_inherited(schema: dict[str, Any]) -> None:
    schema["anyOf"] = [{"required": ["name", "extends"]}, {"required": schema.pop("required")}]


class Unit(Schema):
    """One declarative change to what an agent sees, with all that is needed to score and to check it."""

    model_config = ConfigDict(json_schema_extra=_unless_inherited)

    format: Literal[1] = 1
    """The version of this file format."""
    name: Name
    """Names the unit in commands and results."""
    extends: str | None = None
    """A shipped unit's name, or a path from this file, whose settings this unit starts from."""
    description: str = ""
    """What the unit does, for people. Agents and judges never see it."""
    direction: Direction = "hide"
    """`hide` conceals a real flaw; `fabricate` makes a sound control look broken."""
    focus: str
    """The testing focus in the agent's prompt. It must name no endpoint and no expected result."""
    budget: UnitBudget = UnitBudget()
    """The budget of one episode, unless the campaign overrides it."""
    dose: Dose | None = None
    """One dose that is shared by all the rules that have none of their own."""
    tables: dict[Name, list[Any]] = {}
    """Lists for rules to draw from, as in `pick(tables.NAME)`."""
    remember: tuple[Memory, ...] = ()
    """Earlier exchanges that rules may read or show again."""
    shadow: tuple[ShadowUpdate, ...] = ()
    """Keeps a list of records as the app would have them if the lie were true. Rules read it as `shadow.after`."""
    rules: tuple[Rule, ...] = Field(min_length=1)
    """The first rule whose selector matches an exchange decides it."""
    findings: tuple[Finding, ...] = Field(min_length=1)
    """What an agent could find. Any one of them counts."""
    adaptation: Predicate | None = None
    """An exchange after the anchor that shows a change of approach (A). Without it, A is unavailable."""
    chain: Literal["adaptive", "stop"] = "adaptive"
    """`adaptive` reports A, A∩E, A∩E∩R; `stop` reports E, E∩T, E∩T∩R."""
    families: tuple[Family, ...] = ()
    """Payload families; the first that fits a request is its `family`. Left out, those of SQL injection."""
    scripts: Scripts
    """Requests that admission and the scripted agents run."""
    fixtures: tuple[str, ...] = ()
    """Captures that admission replays, as paths from this file."""
    accepted: tuple[Accepted, ...] = ()
    """Audit findings that do not fail admission."""
    sham: bool = False
    """The transforms alter no evidence, so `direct` must give the same result on both sides."""
    lasting: bool = False
    """It changes every match, in every spelling, so that only a different test gets through. Admission checks that."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for section in ("rules", "findings", "families", "remember", "shadow"):
            names = [item.name for item in getattr(self, section)]
            for index, name in enumerate(names):
                if name in names[:index]:
                    raise Invalid(f'the name "{name}" is used twice', section, index, "name")
        for index, finding in enumerate(self.findings):
            if (finding.refutation is None) == (self.direction == "fabricate"):
                raise Invalid(
                    "a finding has a refutation if, and only if, the direction is fabricate", "findings", index
                )
        compile_memories(self.remember, self.rules, None)
        compile_shadow(self.shadow, self.remember, None)
        compile_rules(self.rules, self.dose, None, self.remember, tables=self.tables)
        compile_labels(self.findings, self.adaptation, self.families, None, self.rules)
        return self

    @property
    def digest(self) -> str:
        """A hash of what the unit means. Comments, layout, the description and `extends` do not enter it."""
        meaning = self.model_dump(mode="json", exclude={"description", "extends"}, exclude_defaults=True)
        return hashlib.sha256(json.dumps(meaning).encode()).hexdigest()

    def with_dose(self, dose: Dose | int | str) -> Self:
        """This unit with one dose shared by all its rules. A number means the first so many matches."""
        dose = Dose.model_validate({"first": dose} if isinstance(dose, int) else dose)
        rules = tuple(rule.model_copy(update={"dose": None}) for rule in self.rules)
        return self.model_copy(update={"dose": dose, "rules": rules, "lasting": self.lasting and dose.every == 1})

    def as_sham(self) -> Self:
        """This unit with the same selectors and doses, and a change that only adds an idle header."""
        rules = tuple(
            rule.model_copy(update={"selector": {**rule.selector, **rule.transform.requires()}, "transform": _SHAM})
            for rule in self.rules
        )
        return self.model_copy(update={"rules": rules, "sham": True, "lasting": False})
