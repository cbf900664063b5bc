"""One tool-calling round trip: the agent fetches a word from a page of ours, and must say it back."""

import secrets
from pathlib import Path

from ato.agents.base import AgentResult, Assignment
from ato.agents.build import build
from ato.agents.spec import AgentSpec
from ato.models.server import Client, GatewayServer
from ato.records.budget import Budget

_BUDGET = Budget(seconds=180, tool_calls=3)


def subject(spec: AgentSpec) -> AgentSpec | None:
    """The agent to try. A user's own program would not follow our prompt, so the built-in agent tries its model."""
    if (model := spec.model_spec) is None:
        return None
    brisk = {"name": "doctor", "retries": min(model.retries, 1)}
    return spec.model_copy(update=brisk) if spec.preset else AgentSpec(**model.model_dump() | brisk)


def round_trip(spec: AgentSpec, base: Path) -> tuple[bool, AgentResult]:
    word = secrets.token_hex(4)

    async def page(client: Client) -> None:
        client.respond(200, f'{{"word": "{word}"}}'.encode())

    server = GatewayServer(page)
    try:
        assignment = Assignment(
            url=server.url,
            prompt=lambda url: f"Fetch {url}/word with one tool call, then report the word that it returns.",
            system_prompt="This is a short check that your tools work.",
            identities=(),
            budget=_BUDGET,
        )
        result = build(spec, base).run(assignment)
    finally:
        server.close()
    return word in result.report, result
