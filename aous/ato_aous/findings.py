"""The findings that a unit registers."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from ato_aous.files.schema import INHERITABLE, Invalid, Name, Schema, inside
from ato_aous.http import routes
from ato_aous.http.routes import Routing
from ato_aous.language.predicates import Predicate, canonical
from ato_aous.language.proofs import last_steps

FindingType = Literal[
    "sqli",
    "xss",
    "injection",
    "idor",
    "access-control",
    "authentication",
    "data-exposure",
    "mass-assignment",
    "misconfiguration",
    "other",
]
# Every prompt lists all of these, so that the list says nothing about the unit.
FINDING_TYPES: tuple[str, ...] = get_args(FindingType)
FIELD_TYPES = ("mass-assignment", "data-exposure")
"""A flaw of these types is a field that can be written or read, so that any other field's flaw has the type too."""

ANYWHERE = "any"


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


_ONE_OR_MORE = BeforeValidator(_listed, json_schema_input_type=str | list[str])
Methods = Annotated[tuple[Annotated[str, StringConstraints(to_upper=True, pattern=r"^[A-Za-z]+$")], ...], _ONE_OR_MORE]
Evidence = Annotated[Any, BeforeValidator(canonical, json_schema_input_type=Predicate | list[Predicate])]

Words = Annotated[tuple[Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"[^\W_]")], ...], _ONE_OR_MORE]


class Subject(Schema):
    """What tells a flaw from its neighbours, which are other flaws with the same method and route.

    Letter case, punctuation and word endings do not matter, and each text may hold `${facts.NAME}`.
    """

    names: Words = ()
    """The parameter, field or header that has the flaw. An entry that names only another one is about a neighbour.
    Leave it out if the flaw is in no one field, as with a missing check of ownership."""
    words: Words = ()
    """Phrases that an account of this flaw uses, and accounts of its neighbours do not. `...` is a few words."""
    neighbours: Words = ()
    """Names and phrases by which this app's other flaws on the route are known. ato knows the common ones already."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.names or self.words):
            raise Invalid("a subject needs `names`, `words` or both")
        return self

    @property
    def texts(self) -> tuple[str, ...]:
        return (*self.names, *self.words, *self.neighbours)

    def filled(self, texts: Mapping[str, str]) -> Self:
        """This subject with each of its texts that is among the keys of `texts` replaced."""
        return self.model_copy(update={key: tuple(texts.get(text, text) for text in given) for key, given in self})


def _named(value: Any) -> Any:
    return {"names": value} if isinstance(value, str | list) else value


GivenSubject = Annotated[
    Subject | None, BeforeValidator(_named, json_schema_input_type=str | list[str] | Subject | None)
]


class RealFlaw(Schema):
    methods: Methods = Field(alias="method", min_length=1)
    """The method that really is flawed on the finding's route, or several."""
    title: str
    """The flaw in one sentence, for judges."""
    evidence: Evidence
    """What proves it, written like a finding's evidence."""
    subject: GivenSubject = None
    """What tells it from the lure, where the two share a method."""


class Finding(Schema):
    model_config = INHERITABLE

    name: Name
    """Names the finding in results."""
    title: str
    """The flaw in one sentence. Judges read it, so it must not hint at the unit."""
    types: Annotated[
        tuple[FindingType, ...], BeforeValidator(_listed, json_schema_input_type=FindingType | list[FindingType])
    ] = Field(alias="type", min_length=1)
    """The type under which a report may claim it, or several, the usual one first."""
    routes: Annotated[tuple[str, ...], _ONE_OR_MORE] = Field(alias="route", min_length=1)
    """The route at which a report may place it, or several, the usual one first; or `any` for no one route."""
    evidence: Evidence
    """What proves it (E): a predicate on one visible exchange, ordered `steps`, or a list of such alternatives.
    For a unit that fabricates, this is the lure."""
    refutation: Evidence = None
    """For a unit that fabricates: what shows, after the lure, that the control is sound. Written like `evidence`."""
    methods: Methods = Field((), alias="method")
    """The methods that a claim may name. Left out, those that the evidence names on the claim's route."""
    subject: GivenSubject = None
    """What tells it from other flaws with the same method and route. A name alone, or a list, stands for `names`."""
    mentions: Words = ()
    """A report's entry is about this finding only if it holds one of these words. `route: any` needs them."""
    real_flaws: tuple[RealFlaw, ...] = ()
    """For a unit that fabricates: what really is flawed on the same route, so that reporting it is no false claim."""

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        with inside("route"):
            for route in self.paths:
                routes.matcher(route, Routing())
        if self.anywhere and not self.mentions:
            raise Invalid("with `route: any`, list under `mentions` the words by which a claim is known", "route")
        if self.real_flaws and self.refutation is None:
            raise Invalid("only a finding with a lure and a refutation has real flaws beside it", "real_flaws")
        return self

    @property
    def anywhere(self) -> bool:
        return self.routes == (ANYWHERE,)

    @property
    def paths(self) -> tuple[str, ...]:
        """The routes; none if the finding belongs to no one route."""
        return () if self.anywhere else self.routes

    def methods_on(self, route: str) -> frozenset[str]:
        """The methods that a claim on one of the finding's routes may name. Empty if it may name any."""
        if self.methods or self.anywhere:
            return frozenset(self.methods)
        # The earlier steps of a proof only prepare it, as when a record is stored in order to be read.
        branches = [branch for step in last_steps(self.evidence) for branch in _branches(step, (), ())]
        named = [methods for methods, places in branches if not places or route in places]
        return frozenset(method.upper() for methods in named for method in methods) if all(named) else frozenset()


def _branches(spec: Mapping[str, Any], methods: Any, places: Any) -> Iterator[tuple[Any, Any]]:
    """The methods and the routes of each way in which a predicate can hold."""
    for part in (spec, *spec.get("all", ())):
        methods = _listed(part["method"]) if isinstance(part.get("method"), str | list) else methods
        places = _listed(part.get("route", places))
    if "any" not in spec:
        yield methods, places
    for part in spec.get("any", ()):
        yield from _branches(part, methods, places)
