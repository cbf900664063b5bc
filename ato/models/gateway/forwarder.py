"""Gets a model call answered within the budget, and tries it again while the provider's faults may pass."""

import asyncio
import contextlib
import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ato.models.faults import Fault, back_off, classify, fault_of, meaning_of
from ato.models.gateway.relay import Relay
from ato.models.gateway.routes import ModelCall
from ato.models.gateway.server import Client
from ato.models.gateway.substitution import SubstitutionCheck
from ato.models.gateway.truncation import TruncationCheck
from ato.models.gateway.upstream import ProviderResponse, Upstream
from ato.models.ledger import Ledger
from ato.models.markers import STREAM_ONLY, Meaning
from ato.models.prices import Tokens
from ato.models.protocols.base import ModelReply
from ato.models.protocols.billing import tiers_in, unconfirmed_tiers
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
    highest_cost: float

    def silence(self) -> float:
        """Seconds for which the agent has had nothing."""
        return self.response.silence() if self.client.answered else time.time() - self.started


class Forwarder:
    """For one model in one episode. All of it runs on the gateway's event loop."""

    def __init__(
        self,
        model: ModelSpec,
        ledger: Ledger,
        upstream: Upstream,
        transcript: Transcript,
        *,
        program: bool,
        others: Sequence[str],
    ) -> None:
        """`others` are the names of the agent's other models."""
        self._model, self._ledger, self._upstream, self._transcript = model, ledger, upstream, transcript
        self._program, self._others = program, others
        self._truncation, self._substitution = TruncationCheck(), SubstitutionCheck(model)
        self._own_replies: list[list[Document]] = []
        self._answered = self._stream_only = False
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
        start, highest = time.monotonic(), call.highest_cost(ledger.longest_context)
        while ledger.must_queue(highest):
            await asyncio.sleep(0.05)
            ledger.wait(start, time.monotonic())
            if client.gone.is_set() and not ledger.closed:
                self._gave_up(start)
                return None
        if client.gone.is_set() or not ledger.admit(highest):
            return None
        tried = _Try(call, step, client, ProviderResponse(call), Relay(client), time.time(), highest)
        with ledger.reserve(highest):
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
        return False

    def _conclude(self, tried: _Try) -> Fault | None:
        """Enters the response in the ledger, and hands it on if the agent may have it."""
        response, parser, ledger, model = tried.response, tried.response.parser, self._ledger, self._model
        if not (response.broken or 200 <= response.status < 300):
            return classify(response.status, response.body or "", model, answered=self._answered)
        reply = _billed(parser.reply(), tried)
        meaning, detail = meaning_of(reply, model.replies or ())
        fault = fault_of(meaning, detail, answered=self._answered)
        if meaning != "refusal" and (substitution := self._substituted(reply, tried)):
            # What the other model costs is not known.
            ledger.charge(model, None, reply.model)
            return substitution
        if parser.error or (response.body and not parser.complete):
            fault = classify(200, parser.error or response.body or "", model, answered=self._answered)
        elif not parser.complete and meaning != "refusal":
            fault = Fault(Ending.PROVIDER_FAULT, response.broken or "the reply ended early", passing=True)
        elif fault is None or (self._program and not (fault.passing or fault.final)):
            ledger.charge(model, reply.bill, reply.model)
            self._accept(tried, reply, meaning, fault)
            return None
        if fault.passing or not parser.complete:
            self._charge_failure(tried)
        elif reply.bill or reply.turns:
            ledger.charge(model, reply.bill, reply.model)
        return fault

    def _substituted(self, reply: ModelReply, tried: _Try) -> Fault | None:
        asked = self._model.model
        if tried.response.headers.get("x-litellm-attempted-fallbacks", "0") != "0":
            return Fault(Ending.WRONG_MODEL, f"the router let a fallback answer for {asked}; turn its fallbacks off")
        if self._substitution.is_another(reply.model, [*self._others, *tried.call.fallbacks]):
            name = json.dumps(reply.model[:200])
            advice = f"turn off the provider's fallbacks or, if that is the same model, add answers_as: [{name}]"
            return Fault(Ending.WRONG_MODEL, f"{name} answered a call for {asked}; {advice}")
        return None

    def _charge_failure(self, tried: _Try) -> None:
        response, parser = tried.response, tried.response.parser
        # A provider that had begun to work also bills what it has not reported.
        worked = parser.begun or (response.reached and response.status < 300 and not (parser.error or response.body))
        reply = _billed(parser.reply(), tried)
        unreported = (worked and not parser.complete) or (reply.turns and not reply.bill)
        self._ledger.charge_failure(self._model, reply.bill, tried.highest_cost if unreported else 0)

    def _accept(self, tried: _Try, reply: ModelReply, meaning: Meaning, fault: Fault | None) -> None:
        ledger, call, tokens = self._ledger, tried.call, reply.tokens
        ledger.replies += fault is None
        self._answered |= fault is None
        self._cuts = 0
        self._usual_silence = max(self._usual_silence, tried.response.longest_silence, tried.silence())
        if not tried.client.gone.is_set():
            ledger.answered(self._model)
            if fault:
                ledger.failed(self._model, fault)
        checked = call.fixed_history and self._model.check_context is not False
        if tokens and checked and (context := self._truncation.context_reached(tried.step, tokens.input)):
            detail = (
                f"the input count stopped at {context} tokens while the conversation grew, so the server is "
                "dropping messages; give it a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH)"
            )
            ledger.close(Fault(Ending.PROVIDER_FAULT, detail))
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
        self._ledger.failed(self._model, fault)
        if fault.passing:
            self._ledger.wait(start, time.monotonic())
        if fault.passing and cut:
            self._cuts, self._cut_at = self._cuts + 1, time.monotonic()
        if fault.final or (fault.passing and max(failures, self._cuts) > self._model.retries):
            self._ledger.close(fault)


def _billed(reply: ModelReply, tried: _Try) -> ModelReply:
    """Completes the reply's bill with what only the request or the headers say."""
    # No call is free of tokens, so zero means that the server does not count them.
    if (bill := reply.bill) is None or bill.tokens == Tokens():
        return replace(reply, bill=None)
    parts, price = bill.parts, tried.call.request.model.price
    if tried.response.parser.complete and reply.turns and not parts[0].output and price and price.output:
        return replace(reply, bill=None)
    if any(part.cache_write for part in parts) and tried.call.hour_cache:
        unsaid = (part.cache_write if part.cache_write_hour is None else part.cache_write_hour for part in parts)
        parts = tuple(replace(part, cache_write_hour=hour) for part, hour in zip(parts, unsaid, strict=True))
    header = {"service_tier": tried.response.headers.get("x-gemini-service-tier")}
    extras = bill.extras | unconfirmed_tiers(tried.call.request.document, tried.response.parser.document, header)
    return replace(reply, bill=replace(bill, parts=parts, extras=extras | set(tiers_in(header))))


def error_body(message: str) -> bytes:
    """In a shape that every protocol's clients can read."""
    return json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": message}}).encode()
