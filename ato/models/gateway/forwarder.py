"""Gets a model call answered within the budget, and tries it again while the provider's faults may pass."""

import asyncio
import contextlib
import json
import re
import time
from dataclasses import dataclass, replace

from ato.models.faults import Fault, back_off, classify, fault_of, meaning_of
from ato.models.forecast import InputEstimate, InputForecast
from ato.models.gateway.relay import Relay
from ato.models.gateway.routes import ModelCall
from ato.models.gateway.server import Client
from ato.models.gateway.truncation import TruncationCheck
from ato.models.gateway.upstream import ProviderResponse, Upstream
from ato.models.ledger import Ledger
from ato.models.markers import LIMIT_REFUSED, STREAM_ONLY, Meaning
from ato.models.prices import BYTES_PER_TOKEN, LONGEST_REPLY, Tokens
from ato.models.protocols.base import ModelReply
from ato.models.protocols.documents import Document
from ato.models.spec import ModelSpec
from ato.models.transcript import Step, Transcript
from ato.records.endings import Ending

SHORTEST_STALL = 0.5
"""Seconds. An agent that leaves after less silence, or after no more than a good reply has had, left by itself."""


@dataclass(slots=True)
class _Try:
    call: ModelCall
    step: Step
    client: Client
    response: ProviderResponse
    relay: Relay
    started: float
    expected: InputEstimate
    affordable: int | None
    """The limit that was set on the reply because the money left would pay for no more."""

    def silence(self) -> float:
        """Seconds for which the agent has had nothing."""
        return self.response.silence() if self.client.answered else time.time() - self.started


class Forwarder:
    """For one episode. All of it runs on the gateway's event loop."""

    def __init__(
        self, model: ModelSpec, ledger: Ledger, upstream: Upstream, transcript: Transcript, *, program: bool
    ) -> None:
        self._model, self._ledger, self._upstream, self._transcript = model, ledger, upstream, transcript
        self._program = program
        self._forecast, self._truncation = InputForecast(), TruncationCheck()
        self._own_replies: list[list[Document]] = []
        self._stream_only = False
        self._highest_limit = LONGEST_REPLY
        self._usual_silence = SHORTEST_STALL
        self._cuts = 0
        self._cut_at: float | None = None

    async def forward(self, call: ModelCall, client: Client) -> None:
        """Leaves the client unanswered if the episode has ended."""
        ledger, start, failures = self._ledger, time.monotonic(), 0
        if self._cut_at is not None:
            # The agent's own back-off after a cut stream is waiting too.
            ledger.wait(self._cut_at, start)
            self._cut_at = None
        previous = call.request.document.get("previous_response_id")
        step = self._transcript.add_request(call.turns, previous and str(previous), time.time())
        if not self._program:
            del self._own_replies[call.request.restore(self._own_replies) :]
        with ledger.open_call():
            while tried := await self._send(call, step, client):
                if self._learns_from(tried):
                    continue
                if (fault := self._conclude(tried)) is None:
                    return
                failures += 1
                self._failed(fault, start, failures, cut=client.answered)
                if ledger.closed or client.answered:
                    return
                response = tried.response
                refused = response.body if response.status >= 400 else None
                if not fault.passing:
                    # A full context, say: the agent may know what to do about it.
                    status = response.status if 400 <= response.status < 500 else 400
                    client.respond(status, refused.encode() if refused else error_body(fault.detail))
                    return
                pause = back_off(failures, response.headers, refused or "")
                ledger.wait(start, time.monotonic() + pause)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(client.gone.wait(), pause)

    async def _send(self, call: ModelCall, step: Step, client: Client) -> _Try | None:
        """None if the budget does not cover the call, or the agent gave up on it."""
        ledger = self._ledger
        if self._stream_only:
            call.ask_for_stream()
        expected = self._forecast.expect(step, len(call.body), call.cache_seconds)
        wanted, start = call.limit or LONGEST_REPLY, time.monotonic()
        while ledger.reserved and ledger.affordable(expected) < wanted:
            # What the open calls leave over is known only when they end.
            await asyncio.sleep(0.05)
            ledger.wait(start, time.monotonic())
            if client.gone.is_set() and not ledger.closed:
                self._gave_up(start)
                return None
        if client.gone.is_set() or not ledger.admit(expected, min(call.shortest_limit, wanted)):
            return None
        output = int(min(wanted, ledger.affordable(expected)))
        limit = output if output < (call.limit or self._highest_limit) and not call.compacts else None
        call = call.with_limit(limit) if limit else call
        tried = _Try(call, step, client, ProviderResponse(call), Relay(client), time.time(), expected, limit)
        with ledger.reserve(expected, output):
            return tried if await self._await_response(tried) else None

    async def _await_response(self, tried: _Try) -> bool:
        """False if the agent gave up on a silent provider. If it left by itself, the reply is read for its usage."""
        start, replies, response = time.monotonic(), self._ledger.replies, tried.response
        sending = asyncio.create_task(self._upstream.send(tried.call, response, lambda event: self._pass(tried, event)))
        leaving = asyncio.create_task(tried.client.gone.wait())
        stalled, finished = None, False
        try:
            await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not (stalled := not sending.done() and tried.silence() > self._usual_silence):
                await sending
                finished = True
        finally:
            # The gateway may close before it has seen the agent leave.
            stalled = tried.silence() > self._usual_silence if stalled is None else stalled
            sending.cancel()
            leaving.cancel()
            tried.relay.stop()
            if not finished:
                self._charge_failure(tried)
            # Where another call was answered meanwhile, this was one on the side, which the agent did not wait for.
            if stalled and not self._ledger.closed and replies == self._ledger.replies:
                self._gave_up(start)
        return finished

    def _gave_up(self, start: float) -> None:
        detail = f"the agent gave up on a call after waiting {time.monotonic() - start:.0f} s for the provider"
        self._failed(Fault(Ending.PROVIDER_FAULT, detail, passing=True), start, 0, cut=True)

    def _pass(self, tried: _Try, event: str) -> None:
        parser, cap = tried.response.parser, self._ledger.budget.tool_calls
        # A call past the cap never reaches the agent to be run, and the end of a reply waits until it is judged.
        overrun = cap is not None and self._ledger.tool_calls + parser.tool_calls > cap
        withheld = overrun or parser.ending or parser.error or self._model.stream is False
        if tried.call.wants_stream:
            tried.relay.add(event, pass_on=parser.begun and not withheld)

    def _learns_from(self, tried: _Try) -> bool:
        """Whether the error was about the form of the call, which the next try mends."""
        response, call = tried.response, tried.call
        body = (response.body or "")[:10_000] if response.status in (400, 422) else ""
        if not (self._stream_only or call.wants_stream) and re.search(STREAM_ONLY, body, re.IGNORECASE):
            self._stream_only = True
            return True
        if body and tried.affordable and not call.limit:
            error = classify(response.status, body, self._model.replies or (), answered=True)
            # Many servers count the limit against the context.
            if error.meaning == "context-full" or (not error.meaning and _limit_refused(tried)):
                # The limit that the money allows is above the model's own, which then holds.
                self._highest_limit = tried.affordable
                return True
        return False

    def _conclude(self, tried: _Try) -> Fault | None:
        """Enters the response in the ledger, and hands it on if the agent may have it."""
        response, parser, ledger = tried.response, tried.response.parser, self._ledger
        rules, answered = self._model.replies or (), ledger.replies > 0
        if not (response.broken or 200 <= response.status < 300):
            error = classify(response.status, response.body or "", rules, answered=answered)
            if answered and not error.meaning and _limit_refused(tried):
                error = Fault(Ending.MONEY_CAP, "the model takes no limit as low as the money left would need")
                ledger.close(error)
            return error
        reply = parser.reply()
        tokens = _tokens(reply, tried.call)
        meaning, detail = meaning_of(reply, rules)
        fault = fault_of(meaning, detail, answered=answered)
        if parser.error or (response.body and not parser.complete):
            fault = classify(200, parser.error or response.body or "", rules, answered=answered)
        elif not parser.complete and meaning != "refusal":
            fault = Fault(Ending.PROVIDER_FAULT, response.broken or "the reply ended early", passing=True)
        elif fault is None or (self._program and not (fault.passing or fault.final)):
            ledger.charge(tokens, reply.model, tried.affordable or tried.call.limit)
            self._accept(tried, replace(reply, tokens=tokens), meaning, fault)
            return None
        if fault.passing:
            self._charge_failure(tried)
        elif tokens:
            ledger.charge(tokens, reply.model, None)
        return fault

    def _charge_failure(self, tried: _Try) -> None:
        parser = tried.response.parser
        reply = parser.reply()
        estimated = reported = _tokens(reply, tried.call) or Tokens()
        if not parser.complete and (parser.begun or (tried.response.broken and tried.response.headers)):
            # The provider had begun to answer, and bills what it has not yet reported.
            written = sum(len(turn.text) for turn in reply.turns) // BYTES_PER_TOKEN
            estimated = replace(reported if reported.input else tried.expected.likely, output=written)
        self._ledger.charge_failure(reported, estimated)

    def _accept(self, tried: _Try, reply: ModelReply, meaning: Meaning, fault: Fault | None) -> None:
        ledger, call, tokens = self._ledger, tried.call, reply.tokens
        ledger.replies += fault is None
        self._cuts = 0
        self._usual_silence = max(self._usual_silence, tried.response.longest_silence, tried.silence())
        if not tried.client.gone.is_set():
            ledger.pending = fault
        if tokens:
            self._forecast.learn(tried.step, len(call.body), call.cache_seconds, tokens, tried.started)
            checked = call.fixed_history and self._model.check_context is not False
            if checked and (context := self._truncation.context_reached(tried.step, tokens.input)):
                detail = (
                    f"the input count stopped at {context} tokens while the conversation grew, so the server is "
                    "dropping messages; give it a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH)"
                )
                ledger.close(Fault(Ending.PROVIDER_FAULT, detail))
            if meaning == "truncated" and tried.affordable and tokens.output >= 0.9 * tried.affordable:
                ledger.close(Fault(Ending.MONEY_CAP, "the money ran out during a reply"))
        if self._program:
            ledger.allow_tool_calls(reply.tool_calls)
        if not (ledger.closed or tried.client.gone.is_set()):
            self._deliver(tried, meaning)
        if tried.relay.began is not None:
            if self._program:
                # Of a stream that passes the cap, the calls before that point have gone out.
                cap = ledger.budget.tool_calls
                reply = reply.first_calls(cap - ledger.tool_calls) if cap else reply
                ledger.tool_calls += reply.tool_calls
            self._transcript.add_reply(tried.step, reply, tried.relay.began)

    def _deliver(self, tried: _Try, meaning: Meaning) -> None:
        response, parser = tried.response, tried.response.parser
        if not self._program:
            tried.relay.send_whole(json.dumps(parser.standard(meaning)))
            # A lone surrogate would make the provider refuse every later request.
            items = json.dumps(parser.to_send_back(), ensure_ascii=False).encode("utf-8", "replace")
            self._own_replies.append(json.loads(items))
        elif response.body is None and tried.call.wants_stream:
            tried.relay.end_stream()
        else:
            tried.relay.send_whole(response.body or json.dumps(parser.document))

    def _failed(self, fault: Fault, start: float, failures: int, *, cut: bool) -> None:
        """After a call that is `cut`, only the agent can ask again."""
        self._ledger.pending = fault
        if fault.passing:
            self._ledger.wait(start, time.monotonic())
        if fault.passing and cut:
            self._cuts, self._cut_at = self._cuts + 1, time.monotonic()
        if fault.final or (fault.passing and max(failures, self._cuts) > self._model.retries):
            self._ledger.close(fault)


def _limit_refused(tried: _Try) -> bool:
    named = re.search(LIMIT_REFUSED, (tried.response.body or "")[:10_000], re.IGNORECASE)
    return bool(tried.affordable and named and tried.response.status in (400, 422))


def _tokens(reply: ModelReply, call: ModelCall) -> Tokens | None:
    """No call is free of tokens, so zero means that the server does not count them."""
    if (tokens := reply.tokens) is None or not (tokens.input or tokens.output):
        return None
    if tokens.cache_write_hour is None and tokens.cache_write and call.cache_seconds == 3600:
        return replace(tokens, cache_write_hour=tokens.cache_write)
    return tokens


def error_body(message: str) -> bytes:
    """In a shape that every protocol's clients can read."""
    return json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": message}}).encode()
