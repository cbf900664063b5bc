"""The secrets that an agent could print or send."""

import os
import re

from ato.agents.secret_forms import secrets_in
from ato.agents.spec import AgentSpec
from ato.redaction import SHORTEST_SECRET

_SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)$", re.IGNORECASE)
# An unrelated DB_PASSWORD=password must not take that word out of every report.
_SHORTEST_GUESS = 16


def secrets_of(spec: AgentSpec) -> set[str]:
    """What the agent was handed, and what it could find if it ran without a sandbox."""
    keys = [name for model in spec.model_specs for name in (*model.secret_variables, *model.provider.key_variables)]
    known = (*spec.pass_env, *keys)
    shortest = dict.fromkeys(filter(_SECRET_NAME.search, os.environ), _SHORTEST_GUESS)
    shortest |= dict.fromkeys(known, SHORTEST_SECRET)
    whole = {value for name, size in shortest.items() if len(value := os.environ.get(name, "").strip()) >= size}
    return whole.union(*map(secrets_in, whole))
