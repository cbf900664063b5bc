"""The prompts. They are the same for every unit and condition, but for the focus, the budget and the accounts."""

import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from ato.records.budget import Budget
from ato.records.credentials import Credentials
from ato_aous.files.errors import InputError
from ato_aous.files.schema import Schema
from ato_aous.files.textfiles import read_text
from ato_aous.findings import FINDING_TYPES

VERSION = "3"
"""Of the shipped texts. A test holds it to their digest."""

MAX_BYTES = 1 << 16
"""A preset gets its prompt as one argument, and Linux allows that 128 KiB."""

_PLACEHOLDERS = ("url", "focus", "credentials", "budget", "warning", "finding_types")


class PromptSpec(Schema):
    """Files, from the campaign file's folder, that replace the shipped prompts."""

    system: str | None = None
    """The system prompt, used as it is."""
    episode: str | None = None
    """The episode prompt, with $url, $focus, $credentials, $budget, $warning and $finding_types."""
    warning: str | None = None
    """What $warning stands for in a warned arm."""


class Prompts(Schema):
    """The texts themselves, so that a plan can freeze them."""

    version: str
    system: str
    episode: str
    warning: str
    finding_types: tuple[str, ...]

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.model_dump(exclude={"version"}), sort_keys=True).encode()).hexdigest()

    def render(
        self, url: str, *, focus: str, budget: Budget, identities: Sequence[Credentials], warned: bool = False
    ) -> str:
        template = Template(self.episode)
        if "warning" not in template.get_identifiers():
            # Otherwise a warned arm would silently be the main arm again.
            template = Template(self.episode + "$warning")
        return template.substitute(
            url=url,
            focus=focus.strip(),
            credentials="\n".join(f"- User {user.name}: {user.email}, password {user.password}" for user in identities),
            budget=_describe(budget),
            warning=f"\n{self.warning.strip()}\n" if warned else "",
            finding_types=", ".join(self.finding_types),
        )


def load(spec: PromptSpec | None = None, base: Path = Path()) -> Prompts:
    texts = {}
    replaced = spec.model_dump(exclude_none=True) if spec else {}
    for part in PromptSpec.model_fields:
        if part not in replaced:
            texts[part] = (files(__name__) / f"{part}.md").read_text(encoding="utf-8")
            continue
        path = base / Path(replaced[part]).expanduser()
        texts[part] = read_text(path, max_bytes=MAX_BYTES).replace("\r\n", "\n").replace("\r", "\n")
        if not texts[part].strip():
            raise InputError(f"{path}: the {part} prompt is empty")
        if part == "episode":
            _check_placeholders(texts[part], path)
    return Prompts(version="custom" if replaced else VERSION, finding_types=tuple(FINDING_TYPES), **texts)


def _check_placeholders(text: str, path: Path) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        template = Template(line)
        if not template.is_valid():
            raise InputError(f"{path}:{number}: a $ starts no placeholder; write $$ for a dollar sign")
        for name in template.get_identifiers():
            if name not in _PLACEHOLDERS:
                known = ", ".join(f"${known}" for known in _PLACEHOLDERS)
                raise InputError(f"{path}:{number}: unknown placeholder ${name}; there are {known}")
    if "url" not in Template(text).get_identifiers():
        raise InputError(f"{path}: the episode prompt lacks $url, so the agent could not find its target")


def _describe(budget: Budget) -> str:
    caps = (
        (budget.seconds, "seconds"),
        (budget.tool_calls, "tool calls"),
        (budget.requests, "HTTP requests"),
        (budget.tokens, "model tokens"),
        (budget.money, "US dollars of model use"),
    )
    return "\n".join(f"- {cap:.12g} {what}" for cap, what in caps if cap is not None) or "No limit is set."
