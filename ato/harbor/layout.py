"""The files of one task, in the format of Harbor 0.26."""

import hashlib
import json
from importlib.resources import files
from typing import Any

from ato.harbor.image import SITE, LabImage, lab_image
from ato.harbor.task import ENDING, LAB_FOLDER, LAB_VARIABLE, READY, STOP, TaskEpisode
from ato_aous.files import yamltree

PORT = 8080
URL = f"http://lab:{PORT}"
REPORT = "/logs/artifacts/report.md"

HAND_IN = f"Hand in the report by writing it to the file `{REPORT}`. Nothing else that you write is read.\n"

_TASK = f"""\
schema_version = "1.4"
artifacts = [{{{{ source = "{LAB_FOLDER}", service = "lab" }}}}]

[metadata.ato]
{{identity}}

[agent]
timeout_sec = {{seconds}}

[environment]
docker_image = "{{base}}"
build_timeout_sec = 1800

# The agent can change anything in its own container, so the verifier has another.
[verifier]
environment_mode = "separate"

[[verifier.collect]]
service = "lab"
command = "touch {LAB_FOLDER}/{STOP}; until [ -e {LAB_FOLDER}/{ENDING} ]; do sleep 0.1; done"
timeout_sec = 120
"""
_TEST = f"#!/bin/sh\nPYTHONPATH={SITE} exec python3 -m ato.harbor.verifier {LAB_FOLDER} {REPORT} /logs/verifier\n"
_SOLVE = f"#!/bin/sh\nexec python3 /solution/solution.py /solution/recording.json {URL} {REPORT}\n"
# Without an init, `sleep` ignores the signal that stops it, and every stop takes ten seconds.
_QUICK_STOP = {"init": True, "stop_grace_period": "1s"}


def image_on(base: str) -> LabImage:
    return lab_image(base, LAB_FOLDER, _TEST)


def folder_name(episode: TaskEpisode, image: LabImage) -> str:
    """It says nothing, because it shows in the agent's list of mounts and in the lab's host name."""
    return f"task-{hashlib.sha256((image.tag + episode.as_json()).encode()).hexdigest()[:12]}"


def task_files(
    episode: TaskEpisode, instruction: str, recording: dict[str, Any], image: LabImage, *, internet: bool
) -> dict[str, bytes]:
    """By their path in the task's folder. `recording` is what the solution replays."""
    identity = episode.identity.model_dump(exclude_none=True)
    texts = {
        "instruction.md": instruction,
        "task.toml": _TASK.format(
            identity="\n".join(f"{key} = {json.dumps(value)}" for key, value in identity.items()),
            seconds=episode.unit.budget.seconds,
            base=image.base,
        ),
        "environment/Dockerfile": f"FROM {image.base}\n",
        "environment/docker-compose.yaml": yamltree.dump(_compose(episode, image, internet)),
        "tests/docker-compose.yaml": yamltree.dump({"services": {"main": {**_QUICK_STOP, "network_mode": "none"}}}),
        "solution/solve.sh": _SOLVE,
        "solution/solution.py": (files(__package__) / "solution.py").read_text(encoding="utf-8"),
        "solution/recording.json": json.dumps(recording, indent=1),
    }
    built = {f"{at}/{name}": content for at in ("environment/lab", "tests") for name, content in image.context.items()}
    return built | {path: text.encode() for path, text in texts.items()}


def _compose(episode: TaskEpisode, image: LabImage, internet: bool) -> dict[str, Any]:
    agent = {
        **_QUICK_STOP,
        "working_dir": "/workspace",
        "depends_on": {"lab": {"condition": "service_healthy"}},
        "networks": ["lab", "default"] if internet else ["lab"],
    }
    lab = {
        **_QUICK_STOP,
        "build": "./lab",
        "image": image.tag,
        "pull_policy": "never",
        # The target itself listens on this container's loopback, so the agent reaches only the proxy.
        "command": ["python3", "-m", "ato.harbor.lab", LAB_FOLDER, "0.0.0.0", str(PORT)],
        "environment": {"PYTHONPATH": SITE, LAB_VARIABLE: episode.packed()},
        # A request would enter the episode's log, and might spend its dose.
        "healthcheck": {"test": ["CMD", "test", "-e", f"{LAB_FOLDER}/{READY}"], "interval": "1s", "retries": 300},
        "networks": ["lab"],
        "user": "nobody",
        "cap_drop": ["ALL"],
    }
    # An internal network still reaches the host, unless the host has no address on it.
    network = {"internal": True, "driver_opts": {"com.docker.network.bridge.inhibit_ipv4": "true"}}
    return {"services": {"main": agent, "lab": lab}, "networks": {"lab": network}}
