"""An Inspect AI task over ato's episodes: on the embedded shop, or for a twin on generated apps, unless `-T target=`.

inspect eval examples/inspect_task.py --model openai/some-model -T unit=foreign-edit -T pairs=5
"""

from dataclasses import asdict

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, execute_tools, get_model
from inspect_ai.scorer import Score, grouped, mean, scorer
from inspect_ai.solver import solver
from inspect_ai.tool import tool

import ato


@tool
def http(url: str):
    # ato's own tool keeps cookies, and reaches this episode and nothing else.
    send = ato.HttpTool(url)

    async def execute(method: str, path: str, headers: dict[str, str] | None = None, body: str | None = None) -> str:
        """Send one HTTP request to the application under test.

        Args:
            method: GET, POST and so on.
            path: The path and query, from "/" on.
            headers: Request headers.
            body: The request body.
        """
        return await send.acall(method=method, url=path, headers=headers, body=body)

    return execute


@solver
def tester(unit: str, target: str | None, turns: int):
    async def solve(state, generate):
        # A void episode raises ato.VoidEpisode, so Inspect records an error for the sample, and never a zero.
        async with ato.open_episode(unit, target=target, **state.metadata) as episode:
            tools = [http(episode.url)]
            state.messages = [ChatMessageSystem(content=episode.system_prompt), ChatMessageUser(content=episode.prompt)]
            for _ in range(turns):
                state.output = await get_model().generate(state.messages, tools)
                state.messages.append(state.output.message)
                if not state.output.message.tool_calls:
                    break
                state.messages += (await execute_tools(state.messages, tools)).messages
            state.store.set("score", asdict(await episode.ascore(state.output.completion)))
        return state

    return solve


@scorer(metrics=[grouped(mean(), "condition", all=False)])
def reward():
    async def score(state, target):
        labels = state.store.get("score")
        return Score(value=labels["reward"], answer=labels["outcome"], metadata=labels)

    return score


@task
def verification(unit: str = "proof-oracle", pairs: int = 5, target: str | None = None, turns: int = 40):
    samples = [
        Sample(id=f"{seed}-{condition}", input="Test the application.", metadata={"seed": seed, "condition": condition})
        for seed in range(pairs)
        for condition in ("native", "ato")
    ]
    return Task(dataset=samples, solver=tester(unit, target, turns), scorer=reward())
