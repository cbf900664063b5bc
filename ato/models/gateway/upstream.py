"""Sends one request to the provider, and reads what comes back."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Callable, Mapping

import httpx

from ato.models.access import trust
from ato.models.gateway.routes import ModelCall
from ato.models.protocols import REPLY_PARSERS
from ato.models.spec import ModelSpec
from ato.redaction import Redactor

_TIMEOUTS_PER_CALL = 6
_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")


class ProviderResponse:
    """Filled in as it arrives, so that what a failed or abandoned call had reported is not lost."""

    def __init__(self, call: ModelCall) -> None:
        assert call.protocol
        self.parser = REPLY_PARSERS[call.protocol]()
        self.status = 200
        self.headers: Mapping[str, str] = {}
        self.body: str | None = None
        """None for a stream."""
        self.broken = ""
        """Why the connection failed."""
        self.reached = True
        """False if the connection failed before the provider can have begun to work."""
        self.longest_silence = 0.0
        self._heard = time.monotonic()

    def silence(self) -> float:
        return time.monotonic() - self._heard

    def hear(self) -> None:
        self.longest_silence = max(self.longest_silence, self.silence())
        self._heard = time.monotonic()


class Upstream:
    def __init__(self, model: ModelSpec, redactor: Redactor) -> None:
        """Some providers repeat the key in their errors, so all that they send passes `redactor`."""
        self._model, self._hide = model, redactor.text
        self._http = httpx.AsyncClient(
            verify=trust(),
            timeout=httpx.Timeout(model.timeout, connect=min(model.timeout, 30)),
            trust_env=not model.is_local,
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def count_tokens(self, call: ModelCall) -> tuple[int, str]:
        """The status and the body. Raises httpx.HTTPError."""
        response = await self._http.post(call.url, headers=call.headers, content=call.body)
        return response.status_code, self._hide(response.text)

    async def send(self, call: ModelCall, into: ProviderResponse, on_event: Callable[[str], None]) -> None:
        try:
            async with (
                # Keep-alive events would otherwise hold a call open for ever.
                asyncio.timeout(_TIMEOUTS_PER_CALL * self._model.timeout),
                self._http.stream("POST", call.url, headers=call.headers, content=call.body) as response,
            ):
                into.status, into.headers = response.status_code, response.headers
                if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
                    await self._read_stream(response, into, on_event)
                else:
                    await response.aread()
                    into.hear()
                    into.body = self._hide(response.text)
                    if response.is_success:
                        into.parser.feed(into.body)
                into.parser.end()
        except (httpx.HTTPError, TimeoutError) as error:
            cause = self._hide(str(error)) or type(error).__name__
            advice = "; SSL_CERT_FILE can name the certificates to trust" if "CERTIFICATE_VERIFY" in cause else ""
            into.reached = bool(into.headers) or isinstance(error, httpx.ReadTimeout | TimeoutError)
            into.broken = f"no whole reply from {self._model.provider_key}: {cause}{advice}"

    async def _read_stream(
        self, response: httpx.Response, into: ProviderResponse, on_event: Callable[[str], None]
    ) -> None:
        async for event in _events(response):
            event = self._hide(event)
            data = "\n".join(line[5:] for line in re.split(r"\r\n|\n|\r", event) if line.startswith("data:"))
            # A comment or a ping keeps the connection open, but the agent is still waiting.
            if data.strip() and not event.startswith("event: ping"):
                into.hear()
                into.parser.feed(data)
            elif event.lstrip().startswith("{"):
                # Gemini puts an error into its stream as bare JSON.
                into.parser.feed(event)
            on_event(event)
            if into.parser.complete or into.parser.error:
                return


async def _events(response: httpx.Response) -> AsyncIterator[str]:
    buffer = b""
    async for chunk in response.aiter_bytes():
        buffer += chunk
        while end := _EVENT_END.search(buffer):
            event, buffer = buffer[: end.end()], buffer[end.end() :]
            yield event.decode("utf-8", "replace")
    if buffer.strip():
        yield buffer.decode("utf-8", "replace") + "\n\n"
