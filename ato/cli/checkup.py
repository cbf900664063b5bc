"""The checks of `ato doctor`."""

import platform
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from ato.agents import preflight
from ato.agents.base import AgentResult
from ato.agents.build import kind_of
from ato.agents.presets.base import Preset
from ato.agents.presets.selftest import require_command
from ato.agents.roundtrip import round_trip, subjects
from ato.agents.spec import AgentSpec, PresetName
from ato.models.client.tools import installed
from ato.plan.freeze import LoadedCampaign, freeze
from ato.records.endings import Ending, Validity
from ato.sandbox.selftest import require_sandbox
from ato.targets import doctor
from ato.targets.doctor import DoctorCheck
from ato_aous.files.errors import InputError

_EXTRAS = {
    "models": ("model agents and judges", ("pydantic_ai", "anthropic", "openai", "google.genai")),
    "cluster": ("Dask and PostgreSQL", ("distributed", "psycopg")),
}
_LONGER_CONTEXT = "Check that the server gives it a context of 32,000 tokens or more."
_REMEDIES = {
    Ending.BAD_KEY: "Check the key, and that it may use this model.",
    Ending.NO_CREDIT: "Add credit to the account.",
    Ending.RATE_LIMITED: "Try again later, or have the account's rate limit raised.",
    Ending.PROVIDER_FAULT: "Check the model's name and base_url, and that the server is up.",
    Ending.REFUSED: "The provider declined even this harmless task; ask the provider.",
    Ending.HOST_FAULT: "Check the program's version against docs/agents.md, and the agent's args.",
}


def checkup(file: Path | None, target: str | None) -> Iterator[DoctorCheck]:
    """A wrong file is refused before the first check."""
    design = freeze(file, target=target) if file else None
    yield DoctorCheck("Python", True, f"{platform.python_version()}, ato {version('ato')}", required=True)
    yield _mitmproxy()
    yield from doctor.checks(target or (_target_of(design) if design else None))
    yield _sandbox()
    for extra, (purpose, modules) in _EXTRAS.items():
        missing = [module for module in modules if not installed(module)]
        remedy = f'For {purpose}, run pip install ".[{extra}]" in ato\'s checkout.' if missing else ""
        yield DoctorCheck(
            f"extra {extra}", not missing, f"lacks {', '.join(missing)}" if missing else "installed", remedy
        )
    if design:
        yield from _agents(design)
    else:
        yield from map(_preset, get_args(PresetName))


def _target_of(design: LoadedCampaign) -> str | None:
    reference = design.settings.target
    if reference is None or reference.lower() in ("embedded", "generated", "docker") or "://" in reference:
        return reference
    return str(design.base / Path(reference).expanduser())


def _mitmproxy() -> DoctorCheck:
    # In a process of its own, as in an episode: it is an import that a clash of versions breaks.
    imported = subprocess.run([sys.executable, "-P", "-c", "import mitmproxy.addons.proxyserver"], capture_output=True)
    if imported.returncode == 0:
        return DoctorCheck("mitmproxy", True, version("mitmproxy"), required=True)
    cause = imported.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return DoctorCheck("mitmproxy", False, cause, "Install again with --constraint requirements.lock.", required=True)


def _sandbox() -> DoctorCheck:
    try:
        require_sandbox()
    except InputError as error:
        return DoctorCheck("sandbox", False, str(error))
    return DoctorCheck("sandbox", True, "bubblewrap hides a test file and a test listener, and reaches its endpoint")


def _preset(name: PresetName) -> DoctorCheck:
    """Tries the program that is on PATH."""
    kind = kind_of(AgentSpec.model_construct(name=name, preset=name))
    assert issubclass(kind, Preset)
    spec = AgentSpec(name=name, preset=name, model=kind.trial_model)
    try:
        found = preflight.provenance(spec, Path.cwd())
        require_command(spec, Path.cwd())
    except InputError as error:
        return DoctorCheck(f"preset {name}", False, str(error).removeprefix(f'agent "{name}": '))
    return DoctorCheck(f"preset {name}", True, f"ran a command in the sandbox ({found['version']})")


def _agents(design: LoadedCampaign) -> Iterator[DoctorCheck]:
    budgets = [variant.budget for variant in design.plan.variants]
    tried: list[AgentSpec] = []
    for spec in (spec for spec in design.plan.agents if not spec.is_scripted):
        try:
            found = preflight.check(spec, design.base, budgets, design.private_paths())
            if spec.preset:
                require_command(spec, design.base)
        except InputError as error:
            yield DoctorCheck(
                f"agent {spec.name}", False, str(error).removeprefix(f'agent "{spec.name}": '), required=True
            )
            continue
        where = "" if not spec.runs_programs else f" in {spec.image or 'the sandbox'}"
        where = where if spec.sandboxed else ", with no sandbox"
        program = f" ({found['version']})" if "version" in found else ""
        did = "ran a command" if spec.preset else "can start"
        yield DoctorCheck(f"agent {spec.name}", True, f"{did}{where}{program}", required=True)
        for trial in subjects(spec):
            if trial not in tried:
                tried.append(trial)
                yield check_model(trial, design.base)


def check_model(spec: AgentSpec, base: Path) -> DoctorCheck:
    """Makes a few paid calls."""
    name = f"model {spec.model}" + (f" in {spec.preset}" if spec.preset else "")
    try:
        reported, result = round_trip(spec, base)
    except InputError as error:
        return DoctorCheck(name, False, str(error), required=True)
    usage = result.usage
    if reported != (True, True):
        return DoctorCheck(name, False, *_diagnosis(reported, result), required=True)
    cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}"
    if usage.input_tokens is None:
        cost += ", and no usage, so a cap on tokens or money cannot be kept"
    answered = f"{' and '.join(usage.models)} " if usage.models else ""
    detail = f"{answered}made two tool calls and read their results in {usage.seconds:.1f} s, {cost}"
    return DoctorCheck(name, True, detail, required=True)


def _diagnosis(reported: tuple[bool, ...], result: AgentResult) -> tuple[str, str]:
    """What went wrong in a round trip, and the remedy."""
    ending, calls = result.ending, result.usage.tool_calls
    if ending is Ending.CONTEXT_FULL:
        return f"its context does not hold two tool results: {result.detail}", _LONGER_CONTEXT
    if ending.validity is not Validity.VALID:
        remedy = _REMEDIES.get(ending, "")
        if reported and ending in (Ending.UNKNOWN_ERROR, Ending.PROVIDER_FAULT):
            remedy = "Its first call worked. Check the server's context, and that no router drops the reasoning state."
        return f"{ending}: {result.detail}", remedy
    if ending is Ending.SECONDS_CAP:
        remedy = "Use a faster server, or lower the agent's max_tokens."
        return f"ran out of time after {result.usage.seconds:.0f} s", remedy
    if not calls:
        remedy = "Use a model that can call tools; a local server may need that switched on."
        return f"answered, but called no tool ({ending})", remedy
    if reported == (False, True):
        return f"reported the second result but not the first, which it may have lost ({ending})", _LONGER_CONTEXT
    done = "did not report their results" if len(reported) == 2 else f"fetched {len(reported)} of the two pages"
    return f"called tools, but {done} ({ending})", f"Use a model that can follow two steps. {_LONGER_CONTEXT}"
