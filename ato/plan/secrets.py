"""The secrets of a campaign's agents, for redacting records after they were stored."""

import os
from collections.abc import Iterable

from ato.agents.secret_forms import secrets_in, speaks_of_secret
from ato.agents.secrets import secrets_of
from ato.agents.spec import AgentSpec
from ato.records.attempt import Attempt
from ato_aous.files.errors import InputError


def known_secrets(agents: Iterable[AgentSpec]) -> set[str]:
    """Those in this environment, and those under `env` in a plan from before such names were refused."""
    secrets: set[str] = set()
    for agent in agents:
        secrets |= secrets_of(agent)
        for name, value in agent.env.items():
            # A placeholder, such as {key}, is no secret.
            secrets |= {value} if speaks_of_secret(name) and "{" not in value else secrets_in(value)
    return secrets


def require_secrets(agent: AgentSpec, attempt: Attempt) -> None:
    """Raises InputError if the attempt's log may hold a value of `pass_env` that is not known here."""
    unset = [name for name in agent.pass_env if name not in os.environ]
    if unset and attempt.redaction == "unchecked":
        raise InputError(
            f'the log of attempt {attempt.id} was stored without a search for secrets, and agent "{agent.name}" had '
            f"{unset[0]}; set that variable to the value that it had then, or to nothing if it was no secret"
        )
