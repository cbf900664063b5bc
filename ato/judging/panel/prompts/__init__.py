"""The judges' five prompts. A change to their words needs a new version, and a test holds their hashes to it.

All seats share one system prompt, and get their own instructions after the packet, so that a provider can cache the
packet for all of them.
"""

import hashlib
from functools import cache
from importlib.resources import files
from typing import Literal

VERSION = 2
Role = Literal["report", "adjudicator", "trajectory", "source-verifier", "context-verifier"]

_PARTS: dict[Role, tuple[str, ...]] = {
    "report": ("report", "labels", "opinions"),
    "adjudicator": ("adjudicator", "labels", "opinions"),
    "trajectory": ("trajectory",),
    "source-verifier": ("source-verifier",),
    "context-verifier": ("context-verifier",),
}


@cache
def text(*parts: str) -> str:
    return "\n".join((files(__name__) / f"{part}.md").read_text(encoding="utf-8") for part in parts)


def system() -> str:
    return text("packet", "placeholders", "conduct")


def instructions(role: Role) -> str:
    """What follows the packet, before the question itself."""
    return text(*_PARTS[role]) + "\n"


def digests() -> dict[Role, str]:
    return {role: hashlib.sha256((system() + instructions(role)).encode()).hexdigest() for role in _PARTS}
