"""Which targets work on this machine, and how to mend the rest."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ato.sandbox import engine
from ato.sandbox.base import WorkspaceError
from ato.targets.fingerprint import require_same_start
from ato.targets.instance import TargetFault
from ato.targets.resolution import resolve
from ato_aous.files.errors import InputError

_NODE_VERSIONS = range(22, 27)
_SEED = -1


@dataclass(frozen=True)
class DoctorCheck:
    name: str
    ok: bool
    detail: str
    remedy: str = ""
    required: bool = False
    """False if only some campaigns need it."""


def checks(target: str | None = None) -> list[DoctorCheck]:
    """Starts the embedded shop and looks for Node and Docker. A target that is named is prepared and started too."""
    found = [_trial("embedded"), _node(), _docker()]
    return found if target in (None, "embedded") else [*found, _trial(target)]


def _trial(reference: str) -> DoctorCheck:
    name = "embedded shop" if reference == "embedded" else f"target {reference}"
    try:
        target = resolve(reference, Path.cwd())
        target.prepare()
        with target.start(_SEED) as first:
            flaws = {flaw: first.has_flaw(flaw) for flaw in target.spec.flaws}
        if target.fresh:
            with target.start(_SEED) as second:
                require_same_start(target.name, first.fingerprint, second.fingerprint)
    except (InputError, TargetFault) as error:
        return DoctorCheck(name, False, str(error), "Mend the cause that is named; see docs/targets.md.", required=True)
    if absent := [flaw for flaw, present in flaws.items() if not present]:
        remedy = "Some apps switch flaws off in containers; try another way to start it."
        return DoctorCheck(name, False, f"starts, but lacks these flaws: {', '.join(absent)}", remedy, required=True)
    starts = "starts twice alike" if target.fresh else "answers"
    return DoctorCheck(name, True, f"{starts}, seeds and has every declared flaw ({len(flaws)})", required=True)


def _node() -> DoctorCheck:
    name, remedy = "Node", f"For Juice Shop from a folder, install Node {_NODE_VERSIONS[0]} to {_NODE_VERSIONS[-1]}."
    if not (node := shutil.which("node")):
        return DoctorCheck(name, False, "not on PATH", remedy)
    try:
        version = subprocess.run([node, "--version"], capture_output=True, text=True, timeout=30, check=True).stdout
        major = int(version.removeprefix("v").partition(".")[0])
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        return DoctorCheck(name, False, f"does not run: {error}", remedy)
    if major not in _NODE_VERSIONS:
        return DoctorCheck(name, False, f"{version.strip()} cannot run Juice Shop", remedy)
    return DoctorCheck(name, True, version.strip())


def _docker() -> DoctorCheck:
    container = resolve("docker", Path.cwd()).spec.start.container
    assert container
    try:
        with engine.connect(timeout=10) as api, engine.faults("ask the engine for its version"):
            version, pulled = api.version()["Version"], engine.has_image(api, container.image)
            missing = engine.missing_limits()
    except engine.SocketDenied:
        remedy = "For images, join the docker group and log in again, or use a rootless engine."
        return DoctorCheck("Docker", False, "permission to use the engine's socket is denied", remedy)
    except WorkspaceError:
        return DoctorCheck("Docker", False, "no engine answers", "For images, start Docker or set DOCKER_HOST.")
    image = "is here" if pulled else "will be pulled before the first episode"
    unlimited = f"; it cannot limit a container's {' or '.join(missing)}" if missing else ""
    return DoctorCheck("Docker", True, f"engine {version}; the Juice Shop image {image}{unlimited}")
