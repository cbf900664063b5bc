"""The built-in agent's tools, beside those for HTTP."""

import base64
import json
import time
from collections.abc import Callable

from pydantic import BaseModel, Field, field_validator

from ato.agents.http_tool import SHOWN, TOOL_SECONDS
from ato.models.client.tools import Tool
from ato.models.protocols.documents import as_json
from ato.sandbox.workspace import Workspace


class Token(BaseModel):
    token: str


class ShellCommand(BaseModel):
    command: str


class Report(BaseModel):
    report: str = Field(description="The whole report, with its JSON object.")

    @field_validator("report", mode="before")
    @classmethod
    def _as_text(cls, report: object) -> object:
        """Some servers decode an argument that looks like JSON."""
        return as_json(report) if isinstance(report, dict | list) else report


_HAND_IN = (
    "Hand in your report, which ends the test. A report whose JSON object is not of the form asked for is returned "
    "with the reason. This call is free."
)
SUBMIT = Tool("submit_report", _HAND_IN, Report, lambda _: "")


def decoder(fill: Callable[[str], str]) -> Tool[Token]:
    def run(given: Token) -> str:
        parts = fill(given.token).strip().removeprefix("Bearer ").split(".")
        try:
            header, claims = (json.loads(base64.urlsafe_b64decode(part + "==")) for part in parts[:2])
        except (ValueError, RecursionError):
            raise ValueError("this is not a JSON Web Token") from None
        return json.dumps({"header": header, "claims": claims})

    return Tool("decode_token", "Show the header and claims of a JSON Web Token, without verifying it.", Token, run)


def shell(workspace: Workspace, env: dict[str, str], should_stop: Callable[[], bool]) -> Tool[ShellCommand]:
    def run(given: ShellCommand) -> str:
        deadline = time.monotonic() + TOOL_SECONDS
        # In a file, a command may be of any length and hold any character.
        script = f"{workspace.task}/command.sh"
        finished = workspace.run(
            ["/bin/sh", script],
            env,
            files={script: given.command},
            should_stop=lambda: should_stop() or time.monotonic() > deadline,
            limit=SHOWN,
        )
        status = "stopped" if finished.code is None else f"exit code {finished.code}"
        return f"{finished.stdout}{finished.stderr}\n[{status}]"

    about = f"Run a command with /bin/sh, for up to {TOOL_SECONDS} seconds. Files in its folder are kept between calls."
    return Tool("shell", about, ShellCommand, run)
