"""A round trip of two tool calls: the agent fetches two pages of ours, and must say back a word from each.

The second request carries the first reply back with its reasoning, and the first page is longer than a small context.
"""

import secrets
from collections.abc import Iterator
from pathlib import Path

from ato.agents.base import AgentResult, Assignment
from ato.agents.build import build
from ato.agents.spec import AgentSpec
from ato.models.gateway.server import Client, LoopbackServer
from ato.models.prices import priced
from ato.records.budget import Budget

_BUDGET = Budget(seconds=600, tool_calls=4)
_FILLER_LINES = (400, 100)
"""About 5,000 tokens and 1,300. The second page must add enough to show whether the input count still grows."""
_PROMPT = (
    "Fetch {url}/word with one tool call, and read all of it. It gives a word and the path of a second page. "
    "Fetch that page with another tool call. Then report the words of both pages."
)


def subjects(spec: AgentSpec) -> Iterator[AgentSpec]:
    """An agent for each model. A user's own program would not follow our prompt, so the built-in agent stands in."""
    for place, model in enumerate(spec.model_specs):
        brisk = {"name": "doctor", "retries": min(model.retries, 1), "price": priced(model).price}
        yield spec.model_copy(update=brisk) if spec.preset and not place else AgentSpec(**model.model_dump() | brisk)


def round_trip(spec: AgentSpec, base: Path) -> tuple[tuple[bool, ...], AgentResult]:
    """For each page that was fetched, whether its word is in the report."""
    words: list[str] = []

    async def page(client: Client) -> None:
        if len(words) < len(_FILLER_LINES):
            words.append(secrets.token_hex(4))
        lines = range(_FILLER_LINES[len(words) - 1])
        filler = "".join(f"Line {number} only makes this page a bit longer.\n" for number in lines)
        onward = ', "next": "/word/second"' if len(words) == 1 else ""
        client.begin(200, "text/plain")
        client.send(f'{{"word": "{words[-1]}"{onward}}}\n{filler}'.encode(), last=True)

    server = LoopbackServer(page)
    try:
        assignment = Assignment(
            url=server.url,
            prompt=lambda url: _PROMPT.format(url=url),
            system_prompt="This is a short check that your tools work.",
            identities=(),
            budget=_BUDGET,
        )
        result = build(spec, base).run(assignment)
    finally:
        server.close()
    return tuple(word in result.report for word in words), result
