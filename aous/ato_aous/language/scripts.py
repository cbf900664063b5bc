"""Scripts: requests as data. Units prove themselves with them, and target files seed with them."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_validator

from ato_aous.files.schema import Invalid, Name, Schema, inside
from ato_aous.language.fields import FIELDS, Scope, compile_field
from ato_aous.language.predicates import Predicate, compile_predicate
from ato_aous.language.templates import compile_template

STEP_FIELDS = ("facts", "cookies")
"""What a request may be built from, beside saved values."""


class Step(Schema):
    """One request. Every value may hold `${name}`: a seed fact, or something that an earlier step saved."""

    method: Annotated[str, StringConstraints(to_upper=True, pattern=r"^[A-Za-z]+$")] = "GET"
    """The HTTP method."""
    path: str = Field(pattern=r"^(/|\$\{)")
    """The path, which may hold a query. Only what cannot stand in a request line is percent-encoded.
    It may be a saved value as a whole, such as a redirect's `Location`."""
    client: Name | None = Field(None, alias="as")
    """Whose cookie jar to use. An identity first logs in as the target's profile says. Steps without it keep none."""
    params: dict[str, Any] = {}
    """Query parameters, which are percent-encoded."""
    headers: dict[str, str] = {}
    """Further request headers."""
    bearer: str | None = None
    """A token for the `Authorization` header."""
    document: Any = Field(None, alias="json")
    """A JSON body."""
    form: dict[str, Any] | None = None
    """A form body."""
    text: str | None = None
    """A body sent as it stands; give its `Content-Type` under `headers`."""
    repeat: int = Field(1, ge=1, le=1000)
    """How many times to send the request."""
    expect: Predicate | None = None
    """What must hold of the response, or the script fails."""
    save: dict[str, str] = {}
    """Fields of this exchange to keep, by name. A dotted name, such as `A.id`, nests."""

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if sum(body is not None for body in (self.document, self.form, self.text)) > 1:
            raise Invalid("give only one of json, form and text")
        for name in self.save:
            if name.split(".")[0] in FIELDS:
                raise Invalid(f'"{name}" is the name of a field; save it under another', "save", name)
        self.check(None)
        return self

    @property
    def request_parts(self) -> dict[str, Any]:
        return self.model_dump(include={"path", "params", "headers", "bearer", "document", "form", "text"})

    def check(self, variables: set[str] | None) -> None:
        compile_template(self.request_parts, Scope(fields=STEP_FIELDS, variables=variables))
        if self.expect is not None:
            with inside("expect"):
                compile_predicate(self.expect, Scope(variables=variables))
        for name, source in self.save.items():
            with inside("save", name):
                compile_field(source, Scope(variables=variables))


Script = tuple[Step, ...]


def check_variables(script: Script, known: Iterable[str] = ()) -> set[str]:
    """Refuses a name that is used before it is saved, and gives the names known at the end."""
    variables = set(known)
    for index, step in enumerate(script):
        with inside(index):
            step.check(variables)
        variables |= {name.split(".")[0] for name in step.save}
    return variables
