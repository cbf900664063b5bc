"""The secrets that an agent could print or send."""

import os
import re
from urllib.parse import unquote

from ato.agents.spec import AgentSpec, speaks_of_secret
from ato.redaction import SHORTEST_SECRET

_SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)$", re.IGNORECASE)
# An unrelated DB_PASSWORD=password must not take that word out of every report.
_SHORTEST_GUESS = 16
_PARTS = (
    re.compile(r"://[^\s/:]*:(?P<part>[^\s]*?)@(?=[^\s/@]*(?:[\s/]|$))"),
    # A token may stand in the place of the user.
    re.compile(r"://(?P<part>[^\s/:@]{16,})[:@]\S*?(?<=@)"),
    re.compile(r"(?i)^(?:bearer|basic|token) +(?P<part>\S+)$"),
)
_SETTING = re.compile(r"""([\w.-]+) *= *['"]?([^\s&;'"]+)""")


def secrets_of(spec: AgentSpec) -> set[str]:
    """What the agent was handed, and what it could find if it ran without a sandbox."""
    keys = [name for model in spec.model_specs for name in (*model.secret_variables, *model.provider.key_variables)]
    known = (*spec.pass_env, *keys)
    shortest = dict.fromkeys(filter(_SECRET_NAME.search, os.environ), _SHORTEST_GUESS)
    shortest |= dict.fromkeys(known, SHORTEST_SECRET)
    whole = {value for name, size in shortest.items() if len(value := os.environ.get(name, "").strip()) >= size}
    return whole.union(*map(secrets_in, whole))


def secrets_in(value: str) -> set[str]:
    """The parts of a URL, a connection string or a header's value that are secrets by themselves."""
    parts = {match["part"] for pattern in _PARTS for match in pattern.finditer(value)}
    parts |= {text for name, text in _SETTING.findall(value) if speaks_of_secret(name) or name.lower() == "pwd"}
    # A password such as "postgres", which is also the URL's scheme or user, is an ordinary word of reports.
    parts = {part for part in parts if not (part.isalpha() and (value.count(part) > 1 or part.lower() == "password"))}
    return parts | set(map(unquote, parts))
