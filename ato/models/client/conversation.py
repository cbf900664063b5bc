"""A conversation with a model, through the gateway. This is the only module that imports pydantic-ai."""

import asyncio
import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Self, cast

from pydantic_ai import messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from ato.models.client.tools import Reply, Tool, ToolCall, Unanswered
from ato.models.gateway.gateway import Gateway
from ato.models.protocols.documents import repeatable, sendable
from ato.models.spec import ModelSpec

POLL_SECONDS = 0.05
# The gateway decides when a provider has taken too long.
_NO_TIMEOUT = 30 * 86_400.0


class Conversation:
    def __init__(self, spec: ModelSpec, gateway: Gateway, system: str, tools: Sequence[Tool[Any]]) -> None:
        self._spec, self._gateway = spec, gateway
        self._history: list[messages.ModelMessage] = []
        self._unsent: list[messages.ModelRequestPart] = [messages.SystemPromptPart(sendable(system))] if system else []
        self._parameters = ModelRequestParameters(
            function_tools=[
                ToolDefinition(
                    name=tool.name,
                    description=tool.description,
                    parameters_json_schema=tool.arguments.model_json_schema(),
                    strict=False,
                )
                for tool in tools
            ]
        )

    def __enter__(self) -> Self:
        self._model, self._http = _connect(self._spec, self._gateway)
        # A thread of its own, because the caller's may already run an event loop, as a notebook's does.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="conversation")
        self._runner = asyncio.Runner()
        self._stopped = False
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped = True
        with self._thread:
            self._thread.submit(lambda: self._runner.run(self._http.aclose()))
            self._thread.submit(self._runner.close)

    def say(self, text: str, *, prefix: Sequence[str] = ()) -> None:
        """Other conversations begin with the pieces of `prefix` too, so each is marked for the provider's cache."""
        parts = [sendable(part) for part in (*prefix, text) if part]
        apart = len(parts) > 1 and self._spec.asks_for_cache
        self._unsent.append(messages.UserPromptPart(parts if apart else "".join(parts)))

    def answer(self, call: ToolCall, result: str) -> None:
        self._unsent.append(messages.ToolReturnPart(sendable(call.name), sendable(result), call.id))

    def reply(self, should_stop: Callable[[], bool] = lambda: False) -> Reply:
        """Sends what was said and answered since the last reply."""
        request = messages.ModelRequest(list(self._unsent))
        future = self._thread.submit(lambda: self._runner.run(self._request([*self._history, request])))
        while not wait([future], POLL_SECONDS).done:
            self._stopped = self._stopped or should_stop()
        try:
            response = future.result()
        except Exception as error:
            # Each library has errors of its own, and they differ by version. The gateway's ledger knows the cause.
            raise Unanswered(f"{type(error).__name__}: {error}"[:500]) from error
        # The library drops a thinking tag that is never closed, after which the thinking would pass for an answer.
        said = self._gateway.last_reply
        text = "\n".join(turn.text for turn in said.turns if turn.kind == "message")
        reply = Reply(
            text=text,
            answer=text if said.answer is None else said.answer,
            reasoning="\n".join(turn.text for turn in said.turns if turn.kind == "reasoning"),
            calls=tuple(ToolCall(part.tool_call_id, part.tool_name, _arguments(part)) for part in response.tool_calls),
            truncated=response.finish_reason == "length",
        )
        if reply.text.strip() or reply.calls:
            self._history += [request, _repeatable(response)]
            self._unsent.clear()
        return reply

    async def _request(self, history: list[messages.ModelMessage]) -> messages.ModelResponse:
        task = asyncio.create_task(
            model_request(
                self._model, history, model_settings=_settings(self._spec), model_request_parameters=self._parameters
            )
        )
        while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0]:
            if self._stopped:
                task.cancel()
                raise Unanswered("stopped")
        return task.result()


def _settings(spec: ModelSpec) -> ModelSettings:
    """The gateway adds the other settings, as it does for a program."""
    settings = {"max_tokens": spec.reply_limit, "temperature": spec.temperature}
    return cast(ModelSettings, {key: value for key, value in settings.items() if value is not None})


def _connect(spec: ModelSpec, gateway: Gateway) -> tuple[Model, Any]:
    """Each vendor's library takes about a second to import, so only the one in use is."""
    # The gateway is plain HTTP on loopback: no proxy of the user's applies, and no certificates need loading.
    local: dict[str, Any] = {"trust_env": False, "verify": False, "timeout": _NO_TIMEOUT}
    options: dict[str, Any] = {"api_key": gateway.token, "max_retries": 0, "timeout": _NO_TIMEOUT}
    http: Any
    if spec.provider.vendor == "anthropic":
        import anthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        http = anthropic.DefaultAsyncHttpxClient(**local)
        client = anthropic.AsyncAnthropic(base_url=gateway.url, http_client=http, **options)
        return AnthropicModel(spec.model_name, provider=AnthropicProvider(anthropic_client=client)), http
    if spec.provider.vendor == "google":
        import httpx
        from google.genai import Client, types
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        http = httpx.AsyncClient(**local)
        transport = types.HttpOptions(base_url=gateway.url, httpx_async_client=http, timeout=int(_NO_TIMEOUT * 1000))
        google = Client(vertexai=False, api_key=gateway.token, http_options=transport)
        return GoogleModel(spec.model_name, provider=GoogleProvider(client=google)), http
    import openai
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    http = openai.DefaultAsyncHttpxClient(**local)
    provider = OpenAIProvider(
        openai_client=openai.AsyncOpenAI(base_url=f"{gateway.url}/v1", http_client=http, **options)
    )
    if spec.provider.protocol == "responses":
        return OpenAIResponsesModel(spec.model_name, provider=provider), http
    return OpenAIChatModel(spec.model_name, provider=provider), http


def _arguments(part: messages.ToolCallPart) -> str:
    return (part.args or "{}") if isinstance(part.args, str) else json.dumps(part.args or {})


def _repeatable(response: messages.ModelResponse) -> messages.ModelResponse:
    for part in response.parts:
        if isinstance(part, messages.TextPart | messages.ThinkingPart):
            part.content = sendable(part.content)
        elif isinstance(part, messages.ToolCallPart):
            part.args, part.tool_name = json.loads(repeatable(_arguments(part))), sendable(part.tool_name)
    return response
