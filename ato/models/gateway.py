"""The one way to a provider. It holds the key, waits out passing faults, and enters every call in the ledger."""

import asyncio
import functools
import hmac
import json
import re
import ssl
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Self

import httpx

from ato.models.faults import Fault, back_off, classify
from ato.models.ledger import Ledger
from ato.models.replies import REPLY_PARSERS, ReplyParser
from ato.models.routes import ModelCall, Rejected, route
from ato.models.server import Client, GatewayServer
from ato.models.spec import ModelSpec
from ato.records.endings import Ending
from ato.records.transcript import Turn
from ato.redaction import Redactor

_TIMEOUTS_PER_CALL = 6
_CUT = Fault(Ending.PROVIDER_FAULT, "the reply ended early", passing=True)
_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")


@functools.cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Gateway:
    def __init__(self, model: ModelSpec, ledger: Ledger, *, count_tool_calls: bool = False) -> None:
        self._model, self._ledger, self._count_tool_calls = model, ledger, count_tool_calls
        self._key = model.key()
        self._cuts = 0
        self._cut_at: float | None = None
        self.token = "lab-" + hmac.new((self._key or "").encode(), b"gateway", "sha256").hexdigest()[:32]
        """Stands in for the key. It is the same in every episode, yet the machine's other users cannot guess it."""
        self.rejection = ""
        """Why the last model call that the gateway itself turned down was not forwarded."""

    def __enter__(self) -> Self:
        self._http = httpx.AsyncClient(
            verify=_trust(),
            timeout=httpx.Timeout(self._model.timeout, connect=min(self._model.timeout, 30)),
            trust_env=not self._model.is_local,
        )
        self._server = GatewayServer(self._handle, self._http.aclose)
        self.url = self._server.url
        return self

    def __exit__(self, *_: object) -> None:
        self._server.close()

    def transcript(self) -> tuple[Turn, ...]:
        return ()

    async def _handle(self, client: Client) -> None:
        try:
            offered = (client.headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key"))
            token = self.token.encode()
            if self._key and not any(hmac.compare_digest(text.split(" ")[-1].encode(), token) for text in offered):
                raise Rejected(401, "use the key that was given in the environment")
            call = route(self._model, self._key, client.method, client.target, client.headers, client.body)
            if self._cut_at is not None:
                # The agent's own back-off after a cut stream is waiting too.
                self._ledger.wait(self._cut_at, time.monotonic())
                self._cut_at = None
            if call.protocol is None and not self._ledger.closed:
                await self._pass_on(call, client)
            elif self._ledger.admit(len(call.body)):
                with self._ledger.open_call():
                    await self._forward(call, client)
        except Rejected as rejected:
            if client.method == "POST":
                self.rejection = str(rejected)
            client.respond(rejected.status, _error(str(rejected)))
        except Exception as error:
            # A fault of ours must not pass for the agent's crash.
            self._ledger.close(Fault(Ending.HOST_FAULT, self._hide(f"the gateway failed: {error!r}")))
        if not client.answered:
            client.respond(400, _error("this session has ended"))

    async def _pass_on(self, call: ModelCall, client: Client) -> None:
        try:
            response = await self._http.post(call.url, headers=call.headers, content=call.body)
        except httpx.HTTPError:
            raise Rejected(502, "the provider did not answer") from None
        client.respond(response.status_code, self._hide(response.text).encode())

    async def _forward(self, call: ModelCall, client: Client) -> None:
        ledger, start, failures = self._ledger, time.monotonic(), 0
        while True:
            fault, response = await self._try(call, client)
            if fault is None:
                return
            fault = replace(fault, detail=self._hide(fault.detail))
            ledger.pending = fault
            failures += 1
            if fault.passing:
                ledger.wait(start, time.monotonic())
            if fault.passing and client.answered:
                # Part of it is with the agent, so only the agent can ask again.
                self._cuts, self._cut_at = self._cuts + 1, time.monotonic()
            if fault.final or (fault.passing and max(failures, self._cuts) > self._model.retries):
                ledger.close(fault)
            if ledger.closed or client.answered:
                return
            body = response.text if response is not None and response.is_error else ""
            if not fault.passing:
                # A full context, say: the agent may know what to do about it.
                status = response.status_code if response is not None and response.is_client_error else 400
                client.respond(status, self._hide(body).encode() or _error(fault.detail))
                return
            pause = back_off(failures, response.headers if response is not None else {}, body)
            ledger.wait(start, time.monotonic() + pause)
            await asyncio.sleep(pause)
            if client.gone or ledger.closed:
                return

    async def _try(self, call: ModelCall, client: Client) -> tuple[Fault | None, httpx.Response | None]:
        assert call.protocol
        reading = REPLY_PARSERS[call.protocol]()
        try:
            async with (
                # Keep-alive events would otherwise hold a call open for ever.
                asyncio.timeout(_TIMEOUTS_PER_CALL * self._model.timeout),
                self._http.stream("POST", call.url, headers=call.headers, content=call.body) as response,
            ):
                if not response.is_success:
                    await response.aread()
                    return classify(response.status_code, self._hide(response.text)), response
                if "text/event-stream" in response.headers.get("content-type", ""):
                    return await self._stream(response, reading, client), response
                await response.aread()
        except (httpx.HTTPError, TimeoutError) as error:
            detail = f"no whole reply from {self._model.provider_key}: {str(error) or type(error).__name__}"
            return reading.fault or replace(_CUT, detail=detail), None
        finally:
            if not reading.complete and reading.tokens:
                self._ledger.charge(reading.tokens)
        body = self._hide(response.text)
        reading.feed(body)
        reading.end()
        if not reading.complete:
            return reading.fault or _CUT, response
        if self._settle(reading, client):
            client.respond(200, body.encode())
        return reading.fault, response

    async def _stream(self, response: httpx.Response, reading: ReplyParser, client: Client) -> Fault | None:
        held, overrun = "", False
        async for event in _events(response):
            held += (event := self._hide(event))
            if data := [line[5:] for line in re.split(r"\r\n|\n|\r", event) if line.startswith("data:")]:
                reading.feed("\n".join(data))
            if reading.complete or (reading.fault and not reading.fault.final):
                break
            # Past the cap the rest is read for its usage, but never reaches the agent to be run.
            cap = self._ledger.budget.tool_calls if self._count_tool_calls else None
            overrun = cap is not None and self._ledger.tool_calls + reading.tool_calls > cap
            if reading.begun and not overrun and not reading.fault:
                _send(client, held)
                held = ""
        reading.end()
        # The books are made up before the last event goes out, since the agent's next call may follow at once.
        if reading.complete and self._settle(reading, client):
            _send(client, held)
            client.end()
        elif overrun and self._ledger.closed and self._ledger.budget.tool_calls:
            self._ledger.tool_calls = self._ledger.budget.tool_calls
        return reading.fault or (None if reading.complete else _CUT)

    def _settle(self, reading: ReplyParser, client: Client) -> bool:
        """Enters a complete reply, and says whether the agent may have it."""
        ledger = self._ledger
        ledger.charge(reading.tokens)
        ledger.replies += 1
        self._cuts = 0
        if reading.fault and (reading.fault.final or reading.fault.passing):
            return False
        if not client.gone:
            ledger.pending = reading.fault
        if self._count_tool_calls:
            if not ledger.allow_tool_calls(reading.tool_calls):
                return False
            ledger.tool_calls += reading.tool_calls
        return True

    def _hide(self, text: str) -> str:
        """Some providers repeat the key in their errors."""
        return Redactor([self._key or ""]).text(text)


def _send(client: Client, events: str) -> None:
    if not client.answered:
        client.begin(200, ("content-type", "text/event-stream"))
    client.send(events.encode())


async def _events(response: httpx.Response) -> AsyncIterator[str]:
    buffer = b""
    async for chunk in response.aiter_bytes():
        buffer += chunk
        while end := _EVENT_END.search(buffer):
            event, buffer = buffer[: end.end()], buffer[end.end() :]
            yield event.decode("utf-8", "replace")
    if buffer.strip():
        yield buffer.decode("utf-8", "replace") + "\n\n"


def _error(message: str) -> bytes:
    """In a shape that every protocol's clients can read."""
    return json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": message}}).encode()
