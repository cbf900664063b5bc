"""The part of a target file that says how the target is started, and where its signing key is."""

import ipaddress
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import re2
from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from ato.sandbox.base import ImageName
from ato.targets.instance import TargetFault
from ato_aous.files.schema import Schema
from ato_aous.http import patterns

_PEM = r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.+?-----END [A-Z ]*PRIVATE KEY-----"


def loopback_url(url: str) -> str:
    """The URL's origin, if it is plain HTTP on this machine. No name is looked up, since its answer can change."""
    parts = urlsplit(url)
    host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname or ""
    try:
        on_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        on_loopback = False
    if not on_loopback:
        raise ValueError("a target that ato does not start itself must be on loopback (127.0.0.1, ::1 or localhost)")
    if parts.scheme != "http" or parts.path.strip("/") or parts.query or parts.username is not None:
        raise ValueError("write a running target as http://HOST:PORT, with no path, user name or TLS")
    return f"http://{f'[{host}]' if ':' in host else host}:{parts.port or 80}"


def _as_text(value: object) -> object:
    """YAML reads an unquoted 8080 as a number and an unquoted true as a flag."""
    if isinstance(value, float):
        raise ValueError("put this value in quotes; as a number, 1.10 would be read as 1.1")
    return str(value).lower() if isinstance(value, int) else value


Text = Annotated[str, BeforeValidator(_as_text)]


class Command(Schema):
    """A program on this machine, run in a throwaway copy of its folder."""

    run: tuple[Text, ...] = Field(min_length=1)
    """The program and its arguments, without a shell. `{port}` is the port on which the app must listen: 24680, or
    0 without a sandbox. `{free_port}` is a port that was free a moment ago, and `{python}` is ato's own Python. A
    relative program is looked for from the app's folder, and then from the target file."""
    folder: str | None = None
    """The app's folder, relative to the target file. Without it, the command starts in an empty folder."""
    shared: tuple[str, ...] = ()
    """Names of large folders, at any depth, that are linked instead of copied. The sandbox shows them read-only."""
    needs: tuple[str, ...] = ()
    """Files that the folder must hold."""
    code: tuple[str, ...] = ()
    """The files and folders whose change makes it another app, on which no campaign goes on. By default, all."""
    version_file: str | None = None
    """A JSON file in the folder whose `version` replaces the target file's."""
    environment: dict[str, Text] = {}
    """Variables, with the same placeholders. The only others are PATH, LANG, HOME, TMPDIR and PORT, which
    is `{port}` if the command uses that, and otherwise 0."""
    memory_mb: int = Field(default=1024, gt=0)
    """The most resident memory that the command and its children may use together."""
    disk_mb: int = Field(default=1024, gt=0)
    """The most that it may add to its copy and its temporary folders. Without a sandbox there is no such limit."""
    output_mb: int = Field(default=256, gt=0)
    """The most that it may print."""
    sandbox: Literal["bubblewrap", "none"] = "bubblewrap"
    """`none` runs the app with your own rights and network, so that its flaws reach your files."""
    paths: tuple[str, ...] = ()
    """Further files and folders that the sandbox shows, read-only. A relative one is read from the app's folder."""


class Container(Schema):
    """An image, run by a Docker engine with no network but its own loopback."""

    image: ImageName
    """A tag such as `my-app:1`, which is resolved once and frozen in the plan, or a digest or an id."""
    port: int = Field(gt=0, lt=65536)
    """The port that the app serves inside the container, on any address."""
    run: tuple[Text, ...] | None = None
    """Replaces the image's command."""
    environment: dict[str, Text] = {}
    """Variables for the app."""
    node: str | None = None
    """Has no effect. Stored plans hold it, and their digests cover it."""
    memory_mb: int = Field(default=1024, ge=6)
    """The container's memory limit. It gets no swap."""
    cpus: float = Field(default=2, gt=0)
    """The most processors that it may use."""
    processes: int = Field(default=256, gt=0)
    """The most processes and threads that it may have."""
    disk_mb: int = Field(default=1024, gt=0)
    """The most that it may add to its image's files and volumes."""
    output_mb: int = Field(default=256, gt=0)
    """The most that it may print."""


class Start(Schema):
    """The ways to run a target. The first of these that is given is the default."""

    embedded: str | None = Field(default=None, pattern=r"^[\w.]+:\w+$")
    """A Python function, as `module:function`. The embedded shop is started in this way."""
    command: Command | None = None
    """A program on this machine."""
    container: Container | None = None
    """A Docker image."""
    url: Annotated[str, AfterValidator(loopback_url)] | None = None
    """An app that is already running on loopback. It is never reset, and results say so."""

    @property
    def ways(self) -> list[str]:
        return [name for name, way in self if way is not None]

    @model_validator(mode="after")
    def _has_a_way(self) -> Self:
        if not self.ways:
            raise ValueError("say how to start the target: give command, container or url")
        return self


class SigningKey(Schema):
    """Where the key that signs the target's tokens is. Only units that re-sign a token need it."""

    file: str
    """Relative to the app's working folder; for a `url`, to the target file."""
    pattern: str = _PEM
    """Finds the key in that file: the first group, or else the whole match. The default finds a PEM key."""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        patterns.searcher(pattern)
        return pattern

    def find(self, content: bytes) -> str:
        match = re2.search(self.pattern, content.decode(errors="replace"))
        if match is None:
            raise TargetFault(f"found no signing key in {self.file}")
        key = str(match.group(1 if match.groups() else 0))
        # In source code, a PEM key's line breaks are written as escapes.
        return key.replace("\\r", "").replace("\\n", "\n") if key.startswith("-----BEGIN") else key
