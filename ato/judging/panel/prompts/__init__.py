"""The judges' five prompts. A change to their words needs a new version, and a test holds their hashes to it."""

import hashlib
from functools import cache
from importlib.resources import files
from typing import Literal

VERSION = 1
Role = Literal["report", "adjudicator", "trajectory", "source-verifier", "context-verifier"]

_PARTS: dict[Role, tuple[str, ...]] = {
    "report": ("report", "labels", "packet"),
    "adjudicator": ("adjudicator", "labels", "packet"),
    "trajectory": ("trajectory", "packet"),
    "source-verifier": ("source-verifier", "packet"),
    "context-verifier": ("context-verifier", "packet"),
}


@cache
def system(role: Role) -> str:
    return "\n".join((files(__name__) / f"{part}.md").read_text(encoding="utf-8") for part in _PARTS[role])


def digests() -> dict[Role, str]:
    return {role: hashlib.sha256(system(role).encode()).hexdigest() for role in _PARTS}
