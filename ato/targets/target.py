"""A target file together with the chosen way to run it."""

import threading
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self, cast

from ato.generated import blueprint, description
from ato.targets import command, container, lessons
from ato.targets.embedded import Embedded
from ato.targets.external import ExternalInstance
from ato.targets.fingerprint import digest_of
from ato.targets.identities import Identity
from ato.targets.instance import Instance
from ato.targets.lab import Lab
from ato.targets.spec import TargetFile
from ato_addons import descriptors, forks
from ato_aous.files.errors import InputError
from ato_aous.files.schema import Schema
from ato_aous.http.exchange import Exchange
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.language.scripts import Script
from ato_aous.twin import World

Kind = Literal["embedded", "docker", "folder", "command", "url", "generated"]

_FLAW_SEED = -1


class Target(Schema):
    """A description alone: it can be pickled or sent as JSON, and holds no process."""

    kind: Kind
    spec: TargetFile
    """Its `start` holds the chosen way and no other."""
    folder: Path | None = None
    """The folder that a command copies, or that holds a running target's key."""
    app: int = 0
    """The seed of a generated app."""
    flaw: str | None = None
    """The flaw that is switched on in a generated app."""

    @classmethod
    def generated(cls, app: int = 0, about: str = blueprint.FLAWS[0]) -> Self:
        """The sound app that this seed draws, with the terms for the twins of the flaw `about`."""
        return cls(kind="generated", spec=_generated_file(app, about), app=app)

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def version(self) -> str:
        return self.spec.version

    @property
    def profile(self) -> Profile:
        return self.spec.profile

    @property
    def traffic(self) -> Script:
        return self.spec.traffic

    @property
    def fresh(self) -> bool:
        """Whether every episode gets a new instance. If not, a pair's fingerprints may differ."""
        return self.kind != "url"

    @property
    def label(self) -> str:
        """What results say that they were measured on."""
        if self.kind == "embedded":
            return f"embedded shop (a stand-in for {self.name} {self.version})"
        if self.kind == "generated":
            return f"generated apps (generator {self.version})"
        return f"{self.name} {self.version} ({self.kind if self.fresh else 'already running, not fresh'})"

    @property
    def digest(self) -> str:
        """Changes with the target file's meaning, but not with its layout or its place on disk."""
        return digest_of([self.kind, self.spec.model_dump(mode="json", exclude_defaults=True)])

    def in_world(self, flaw: str, world: World, app: int = 0) -> Self:
        """This target with one of the flaws under `worlds`, or without it. `app` draws a generated app."""
        if self.kind == "generated":
            return self.generated(app, flaw).model_copy(update={"flaw": flaw if world == "flawed" else None})
        (name,) = self.spec.start.ways
        if name not in ("command", "container"):
            raise InputError(f"{self.label}: to switch between worlds, ato must start it as a command or a container")
        way = getattr(self.spec.start, name)
        way = way.model_copy(update={"environment": way.environment | getattr(self.spec.worlds[flaw], world)})
        start = self.spec.start.model_copy(update={name: way})
        return self.model_copy(update={"spec": self.spec.model_copy(update={"start": start})})

    def prepare(self) -> None:
        """Does what must not happen during an episode: finds the program, pulls the image, removes leftovers."""
        start = self.spec.start
        if start.embedded:
            forks.warm(start.embedded)
        elif start.command:
            try:
                command.prepare(start.command, self.folder)
            except InputError as error:
                raise InputError(f"{self.label}: {error}") from None
        elif start.container:
            container.prepare(start.container)

    def start(self, seed: int, *, cancel: threading.Event | None = None) -> Lab:
        """A seeded lab, whose credentials depend on the seed alone. Close it, or use it in a `with`."""
        return Lab(self.spec, self._launch(seed), seed, cancel)

    def check_flaws(self) -> dict[str, bool]:
        """Whether each declared flaw is present, tried on an instance that no agent will see."""
        with self.start(_FLAW_SEED) as lab:
            return {name: lab.has_flaw(name) for name in self.spec.flaws}

    def learn_facts(self, exchanges: Iterable[Exchange]) -> Facts:
        """The seed facts that recorded traffic shows. Any that it does not show are absent, as is the key."""
        return lessons.learn(self.spec.capture, self.profile, exchanges)

    def _launch(self, seed: int) -> Instance:
        start, key = self.spec.start, self.spec.signing_key
        # A target that ran out of descriptors would drop the agent's connections without a word.
        descriptors.raise_limit()
        if start.embedded and self.kind == "generated":
            accounts = (Identity.derive(name, seed) for name in self.spec.identities)
            logins = [(each.email, each.password) for each in accounts]
            return Embedded(start.embedded, (blueprint.draw(self.app), logins, self.flaw))
        if start.embedded:
            return Embedded(start.embedded)
        if start.command:
            return command.launch(start.command, self.folder, key)
        if start.container:
            return container.ContainerInstance(start.container, key)
        assert start.url
        return ExternalInstance(start.url, self.folder, key)


@lru_cache(maxsize=32)
def _generated_file(app: int, flaw: str) -> TargetFile:
    return TargetFile.model_validate(description.target_file(blueprint.draw(app), cast(blueprint.Flaw, flaw)))
