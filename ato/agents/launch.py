"""How a program is started for one episode, and what it is told."""

import json
import re
from dataclasses import asdict, dataclass, field

from ato.agents.base import Assignment
from ato.models.spec import ModelSpec
from ato.sandbox.workspace import Workspace

# Other braces are left alone, and so are ${url} and {{url}}, since a command is often a piece of code.
_PLACEHOLDER = re.compile(r"(?<![${])\{(url|model_url|prompt_file|system_prompt_file|credentials_file)\}")


@dataclass(frozen=True, slots=True)
class Launch:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)


class LaunchContext:
    """One episode, as a program in its workspace sees it."""

    def __init__(self, assignment: Assignment, workspace: Workspace, model: ModelSpec | None) -> None:
        self.assignment, self.workspace = assignment, workspace
        self.prompt = assignment.prompt(workspace.addresses[0])
        self.values = {
            "url": workspace.addresses[0],
            "prompt": self.prompt,
            "prompt_file": f"{workspace.task}/prompt.md",
            "system_prompt_file": f"{workspace.task}/system.md",
            "credentials_file": f"{workspace.task}/credentials.json",
        }
        """Of the placeholders."""
        if model:
            self.values |= {"model": model.model_name, "model_url": self.gateway_url(model.provider.vendor)}
        self.files = {
            self.values["prompt_file"]: self.prompt,
            self.values["system_prompt_file"]: assignment.system_prompt,
            self.values["credentials_file"]: json.dumps([asdict(user) for user in assignment.identities], indent=1),
        }

    def gateway_url(self, vendor: str) -> str:
        """As that vendor's libraries take it."""
        return self.workspace.addresses[1] + ("/v1" if vendor == "openai" else "")

    def fill(self, text: str) -> str:
        # Free text replaces only a whole argument, so it can never become part of a shell's script.
        if text in ("{prompt}", "{model}"):
            return self.values.get(text[1:-1], text)
        return _PLACEHOLDER.sub(lambda match: self.values.get(match[1], match[0]), text)
