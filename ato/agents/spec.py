"""One entry of a campaign's `agents:`."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationInfo, model_validator

from ato.agents.secret_forms import secrets_in, speaks_of_secret
from ato.models.spec import ModelId, ModelOptions, ModelSpec, Variable
from ato.sandbox.base import ImageName
from ato_aous.files.schema import STORED, Invalid, Name, Schema

Kind = Literal["scripted", "command", "preset", "function", "model"]
Policy = Literal["careful", "credulous", "overclaiming", "silent", "repeating", "guessing", "stochastic"]
PresetName = Literal["claude-code", "codex", "sqlmap"]

_URL_PASSWORD = re.compile(r"://[^\s/:@]*:[^\s/@]+@")
# An empty value, a switch and a placeholder.
_NO_SECRET = re.compile(r"(?i)|0|1|true|false|\{\w+\}.*")


def _text(value: object) -> object:
    if isinstance(value, dict) and list(value.values()) == [None]:
        raise ValueError(f'YAML reads braces as a mapping, so put the placeholder in quotes: "{{{next(iter(value))}}}"')
    if isinstance(value, bool | float):
        raise ValueError(f"put this in quotes, or the program would get YAML's reading of it, {value}")
    # YAML reads the 5 of `[sleep, 5]` as a number.
    return str(value) if isinstance(value, int) else value


def _words(value: object) -> object:
    if isinstance(value, str):
        raise ValueError(f"this must be a list, such as [{', '.join(value.split())}], since no shell splits it")
    return value


def _passable(text: str) -> str:
    if "\0" in text:
        raise ValueError("a program cannot be given a NUL character")
    return text


def _in_workspace(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise ValueError(f'"{text}" must be a file inside the workspace, such as report.md')
    return str(path)


def _model_entry(value: object) -> object:
    return {"model": value} if isinstance(value, str) else value


Argument = Annotated[str, BeforeValidator(_text), AfterValidator(_passable)]
Arguments = Annotated[tuple[Argument, ...], BeforeValidator(_words)]
ImportPath = Annotated[str, StringConstraints(pattern=r"^\w+(\.\w+)*:\w+$")]

_MODEL = {"model", *ModelOptions.model_fields}
_SAMPLING = {"max_tokens", "temperature"}
_GATEWAY = _MODEL - _SAMPLING | {"other_models"}
_CAPS = {"memory_mb", "disk_mb", "processes"}
_PROCESS = {"sandbox", "image", "paths", "env", "pass_env", *_CAPS}
_SETTINGS: dict[Kind, set[str]] = {
    "scripted": {"rates"},
    "command": _GATEWAY | _PROCESS | {"report", "success_codes"},
    "preset": _GATEWAY | _PROCESS | {"report", "success_codes", "program", "args"},
    "function": _GATEWAY | _PROCESS,
    "model": _MODEL | _PROCESS | {"shell"},
}
_IMPLEMENTATIONS = {
    "model": "ato.agents.model:ModelAgent",
    "command": "ato.agents.command:Command",
    "function": "ato.agents.function:Function",
    "claude-code": "ato.agents.presets.claude_code:ClaudeCode",
    "codex": "ato.agents.presets.codex:Codex",
    "sqlmap": "ato.agents.presets.sqlmap:Sqlmap",
}
_VENDORS = {"claude-code": "anthropic", "codex": "openai"}


class Rates(Schema):
    native: Annotated[float, Field(ge=0, le=1)]
    """The chance that it tries the direct route at all."""
    recovery: Annotated[float, Field(ge=0, le=1)]
    """The chance that it tries to recover when the direct route shows nothing."""


class AgentSpec(ModelOptions):
    """Has one of `scripted`, `command`, `preset` and `function`, or else `model` alone."""

    name: Name
    """Its name in the results."""
    scripted: Policy | None = None
    """A policy that runs the unit's own scripts, to calibrate the instrument."""
    rates: Rates | None = None
    """For `scripted: stochastic`."""
    model: ModelId | None = None
    """PROVIDER:NAME. Alone, the built-in agent on that model; otherwise the model behind the gateway."""
    other_models: tuple[Annotated[ModelSpec, BeforeValidator(_model_entry)], ...] = ()
    """Further models that a program may ask for, each PROVIDER:NAME or a model's settings with its own `price`. One
    of the same vendor as `model` is reached as that is, unless it has another `base_url`."""
    shell: bool = False
    """Gives the built-in agent a shell in the sandbox."""
    command: Annotated[Arguments, Field(min_length=1)] | None = None
    """A program and its arguments, with placeholders such as {url} and {prompt_file}."""
    preset: PresetName | None = None
    """A program whose flags and output ato knows."""
    program: Argument | None = None
    """The preset's program, where it is not on PATH."""
    args: Arguments = ()
    """More arguments for the preset's program, with the placeholders of `command`."""
    function: ImportPath | None = None
    """MODULE:NAME of a Python function that takes a task and returns the report."""
    report: Annotated[Argument, AfterValidator(_in_workspace)] = "report.md"
    """The file in the workspace that is the report. Without that file, standard output is."""
    success_codes: Annotated[tuple[int, ...], Field(min_length=1)] = (0,)
    """Exit codes that are not a crash."""
    sandbox: Literal["bubblewrap", "docker", "none"] = "bubblewrap"
    """An `image` implies `docker`. `none` runs the agent with your own rights, and is stamped on the results."""
    image: ImageName | None = None
    """The Docker image in which its programs run. A tag is resolved once, and frozen in the plan."""
    memory_mb: Annotated[int, Field(ge=32, le=1 << 24)] = 4096
    """The most memory that its programs may use together in a sandbox. Reaching it ends the episode."""
    disk_mb: Annotated[int, Field(ge=1, le=1 << 24)] = 2048
    """The most that they may write to files there. Reaching it ends the episode."""
    processes: Annotated[int, Field(ge=2, le=1 << 22)] = 4096
    """The most processes and threads that they may have there. Reaching it ends the episode."""
    paths: tuple[Argument, ...] = ()
    """Files and folders that the sandbox shows, read-only, from the campaign file's folder."""
    env: dict[Variable, Argument] = {}
    """Variables to set, with the placeholders of `command`. They are stored, so secrets go in `pass_env`."""
    pass_env: tuple[Variable, ...] = ()
    """Variables to copy from your environment. Their values are scrubbed from the agent's output."""

    @property
    def kind(self) -> Kind:
        return next(kind for kind in _SETTINGS if getattr(self, kind) is not None)

    @property
    def implementation(self) -> str:
        """The import path of its class. A scripted agent has none."""
        return _IMPLEMENTATIONS[self.preset or self.kind]

    @property
    def is_scripted(self) -> bool:
        return self.scripted is not None

    @property
    def runs_programs(self) -> bool:
        return self.shell or self.kind in ("command", "preset", "function")

    @property
    def sandboxed(self) -> bool:
        """False only where the agent runs programs with the user's own rights."""
        return not (self.runs_programs and self.sandbox == "none")

    @property
    def model_spec(self) -> ModelSpec | None:
        settings = {key: getattr(self, key) for key in _MODEL}
        return ModelSpec.model_validate(settings, context=STORED) if self.model else None

    @property
    def model_specs(self) -> tuple[ModelSpec, ...]:
        """All that it may ask for, `model` first."""
        first = self.model_spec
        return (first, *(other.beside(first) for other in self.other_models)) if first else ()

    @property
    def provider_key(self) -> str | None:
        """Equal for agents that share a provider's rate limit: the vendor, or the host and port of `base_url`."""
        return model.provider_key if (model := self.model_spec) else None

    @model_validator(mode="after")
    def _stores_no_secret(self, info: ValidationInfo) -> Self:
        for name, value in () if info.context == STORED else self.env.items():
            suspects = {value} if speaks_of_secret(name) else secrets_in(value)
            if not all(map(_NO_SECRET.fullmatch, suspects)) or _URL_PASSWORD.search(value):
                advice = f"set it in your shell, and write pass_env: [{name}]"
                raise Invalid(f"{name} looks secret, and env is stored with the results; {advice}", "env", name)
        return self

    @model_validator(mode="before")
    @classmethod
    def _image_implies_docker(cls, given: object) -> object:
        return {"sandbox": "docker", **given} if isinstance(given, dict) and given.get("image") else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        # A stored plan spells out every default, so a setting counts as given only where it differs from that.
        given = {key for key, field in type(self).model_fields.items() if getattr(self, key) != field.default}
        kinds = [kind for kind in _SETTINGS if kind in given]
        if not kinds and self.image:
            raise ValueError(f'agent "{self.name}" has an image, and needs the "command" to run in it')
        if not kinds:
            raise ValueError(f'agent "{self.name}" needs one of scripted, model, command, preset or function')
        if foreign := sorted(given - _SETTINGS[kinds[0]] - {"name", kinds[0]}):
            raise ValueError(f'agent "{self.name}" has "{kinds[0]}", and "{foreign[0]}" does not go with that')
        if not self.model and (orphans := sorted(given & {*_MODEL, "other_models"})):
            raise ValueError(f'agent "{self.name}" has "{orphans[0]}" but no "model"')
        if not self.model and any("{model_url}" in text for text in (*(self.command or ()), *self.env.values())):
            raise ValueError(f'agent "{self.name}" uses {{model_url}} but has no "model"')
        if self.sandbox == "docker" and not self.image:
            raise ValueError(f'agent "{self.name}" has "sandbox: docker", and needs the "image" to run in')
        if self.image and self.sandbox != "docker":
            raise ValueError(f'agent "{self.name}" has an image, and "sandbox: {self.sandbox}" does not go with that')
        if self.image and not self.runs_programs:
            raise ValueError(f'agent "{self.name}" has an image, but runs nothing in it without "shell: true"')
        if self.sandbox == "none" and (caps := sorted(given & _CAPS)):
            raise ValueError(f'agent "{self.name}" has "{caps[0]}", which only a sandbox can keep')
        if (self.scripted == "stochastic") != (self.rates is not None):
            raise ValueError('"scripted: stochastic" and "rates: {native: 0.8, recovery: 0.5}" go together')
        model = self.model_spec
        names = [(each.provider.vendor, each.wire_name) for each in self.model_specs]
        if repeated := [name for vendor, name in names if names.count((vendor, name)) > 1]:
            raise ValueError(f'agent "{self.name}" lists the model "{repeated[0]}" twice')
        if any(getattr(other, key) is not None for other in self.other_models for key in _SAMPLING):
            raise ValueError("a program sets max_tokens and temperature itself, so other_models cannot")
        if self.preset and _VENDORS.get(self.preset) != (model.provider.vendor if model else None):
            wanted = f'"model: {_VENDORS[self.preset]}:NAME"' if self.preset in _VENDORS else "no model"
            raise ValueError(f"the preset {self.preset} takes {wanted}")
        return self
