"""The target file: one lab app, described as data."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ato.targets.ways import SigningKey, Start, Text
from ato_aous.files.schema import Invalid, Name, Schema, inside, suggest
from ato_aous.http import patterns
from ato_aous.language.fields import FIELDS, Scope, compile_field
from ato_aous.language.predicates import Predicate, compile_predicate
from ato_aous.language.profile import Profile
from ato_aous.language.scripts import Script, check_variables


def saved_names(script: Script) -> list[str]:
    return list(dict.fromkeys(name.split(".")[0] for step in script for name in step.save))


class Ready(Schema):
    """How to tell that a started target serves requests."""

    path: str = Field(default="/", pattern=r"^/[!-~]*$")
    """A path whose GET changes nothing. Any status below 500 means ready."""
    seconds: float = Field(default=120, gt=0)
    """How long a start may take."""


class FingerprintSpec(Schema):
    """The state that must be equal at the start of a pair's two episodes."""

    steps: Script = Field(min_length=1)
    """Requests that change nothing. Each name that they save is one field of the fingerprint."""
    ignore: tuple[str, ...] = ()
    """Keys to leave out at any depth, such as timestamps."""
    mask: tuple[str, ...] = ()
    """RE2 patterns for the parts of any saved text that differ anyway, such as a page's CSRF token and its times."""

    @model_validator(mode="after")
    def _masks_compile(self) -> Self:
        for index, pattern in enumerate(self.mask):
            with inside("mask", index):
                patterns.compiled(pattern)
        return self


class Lesson(Schema):
    """Seed facts to take from a capture."""

    when: Predicate
    """The first exchange for which this holds is read. It may name what an earlier entry saved."""
    save: dict[str, str]
    """Fields of that exchange, by the name of the fact."""


class Worlds(Schema):
    """The environment variables that switch one flaw on and off. They are added to those under `start`."""

    flawed: dict[str, Text] = {}
    """For the app with the flaw."""
    sound: dict[str, Text] = {}
    """For the app without it."""


class TargetFile(Schema):
    format: Literal[1] = 1
    """The version of this format."""
    name: Name
    """What results call the target."""
    version: Text
    """The app's version, which certificates are bound to. Steps read it as `${target.version}`."""
    start: Start
    """The ways to run it."""
    ready: Ready = Ready()
    """How to tell that it serves requests."""
    identities: tuple[str, ...] = Field(default=("A", "B"), max_length=26)
    """The agent's accounts. Each has an `email` and a `password`, and what is saved under its name is a seed fact."""
    seed: Script = ()
    """Requests that set up a fresh instance."""
    checks: Script = ()
    """Requests that prove that the seeded instance works. They must leave no trace of a flaw."""
    facts: tuple[str, ...] = ()
    """Further saved names that are seed facts. Facts are stored with every episode, so name no secret here."""
    fingerprint: FingerprintSpec
    """The state that must be equal within a pair."""
    flaws: dict[Name, Script] = {}
    """For each flaw, requests whose `expect` holds only if it is present. They run on a throwaway instance."""
    traffic: Script = ()
    """Ordinary use of the app, which changes nothing and reads `${facts.…}`. The audit of a unit looks in it for
    false hits, for the target's own responses and for side effects."""
    capture: tuple[Lesson, ...] = ()
    """How to learn the seed facts from recorded traffic."""
    signing_key: SigningKey | None = None
    """Where the key that signs its tokens is."""
    profile: Profile = Profile()
    """How it reads requests and spells responses, and its side channels."""
    worlds: dict[Name, Worlds] = {}
    """For twins: by the name of a flaw, how to start the app with it and without it."""
    terms: dict[Name, Any] = {}
    """For twins that serve several apps: this app's routes and fields, read as `<app.NAME>` or `facts.app.NAME`."""

    @model_validator(mode="after")
    def _worlds_differ(self) -> Self:
        for flaw, worlds in self.worlds.items():
            if worlds.flawed == worlds.sound and not self.start.embedded:
                raise Invalid("`flawed` and `sound` must set different variables", "worlds", flaw)
        if self.terms and "app" in (*self.identities, *self.facts):
            raise Invalid('the terms are the seed facts under "app", so nothing else may have that name', "terms")
        return self

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        for index, name in enumerate(self.identities):
            if not name.isidentifier() or name in (*FIELDS, "target", *self.identities[:index]):
                raise Invalid(f'"{name}" cannot name an identity; use a new plain word, such as A', "identities", index)
        known = {"target", *self.identities}
        for key, script in (("seed", self.seed), ("checks", self.checks)):
            with inside(key):
                known = check_variables(script, known)
        for index, name in enumerate(self.facts):
            if name not in known:
                raise Invalid(f'no step saves "{name}"{suggest(name, sorted(known))}', "facts", index)
        with inside("fingerprint", "steps"):
            check_variables(self.fingerprint.steps, known)
            if not saved_names(self.fingerprint.steps):
                raise Invalid("these steps save nothing, so any two instances would look equal; add `save`")
        with inside("traffic"):
            check_variables(self.traffic)
        for name, script in self.flaws.items():
            with inside("flaws", name):
                check_variables(script, known)
                if not any(step.expect for step in script):
                    raise Invalid("no step has an `expect`, so this flaw would always count as present")
        return self

    @model_validator(mode="after")
    def _lessons_compile(self) -> Self:
        known: set[str] = set()
        for index, lesson in enumerate(self.capture):
            with inside("capture", index, "when"):
                compile_predicate(lesson.when, Scope(variables=known))
            for name, source in lesson.save.items():
                with inside("capture", index, "save", name):
                    compile_field(source, Scope(variables=known))
            known |= {name.split(".")[0] for name in lesson.save}
        return self
