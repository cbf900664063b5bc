"""One episode's dose, request count and log. It knows nothing of mitmproxy."""

import contextlib
import hashlib
import itertools
import time
from dataclasses import dataclass, replace

from ato_addons import pages
from ato_addons.log import Header, LogWriter
from ato_addons.log.records import Whole
from ato_addons.pages import Page
from ato_addons.settings import ProxySettings
from ato_addons.status import ProxyStatus
from ato_aous.engine import Engine
from ato_aous.files.errors import EngineError
from ato_aous.http.exchange import Event, Exchange
from ato_aous.http.messages import Request, Response, header
from ato_aous.state import EngineState

KEPT_BYTES = 16 << 20
"""How much of a streamed body the log keeps."""


class Tap:
    """Sees a streamed body go by, keeps its start and hashes all of it."""

    def __init__(self, head: Response) -> None:
        self._head = head
        self._kept = bytearray()
        self._size = 0
        self._hash = hashlib.sha256()

    def __call__(self, chunk: bytes) -> bytes:
        self._kept += chunk[: KEPT_BYTES - len(self._kept)]
        self._size += len(chunk)
        self._hash.update(chunk)
        return chunk

    def response(self) -> Response:
        return replace(self._head, body=bytes(self._kept))

    def whole(self) -> Whole | None:
        return Whole(self._size, self._hash.hexdigest()) if self._size > len(self._kept) else None


@dataclass(slots=True, eq=False)
class Pending:
    """A request that has arrived and whose exchange has not ended."""

    number: int
    request: Request
    started: float
    tap: Tap | None = None
    delayed: tuple[Response, Response, Event] | None = None
    """The native and the visible response and their event, while a rule holds them back."""


class Recorder:
    def __init__(self, settings: ProxySettings, status: ProxyStatus) -> None:
        self._engine = Engine(settings.unit, settings.profile, settings.facts)
        self._condition = settings.condition
        self._max_requests = settings.max_requests
        self._status = status
        self._state = EngineState()
        self._numbers = itertools.count()
        self._ended = 0
        self._failed = False
        unit, facts = settings.unit, settings.facts
        header = Header(unit.name, settings.condition, settings.profile, facts.values, facts.seed, unit.direction)
        self._log = LogWriter(settings.log, header)

    def arrive(self, request: Request, started: float) -> tuple[Pending, Page | None]:
        """Counts a request. With a page, the request must not reach the target."""
        pending = Pending(next(self._numbers), request, started)
        if self._failed:
            return pending, pages.PROXY_FAULT
        if self._max_requests is not None and pending.number >= self._max_requests:
            self._status.exhaust()
            return pending, pages.REQUEST_CAP
        self._status.count_request()
        return pending, None

    def forward(self, pending: Pending) -> None:
        """Logs a request before the target sees it, in case nothing more is ever known of it."""
        exchange = Exchange(0, pending.request, None, None, started=pending.started, error=pages.UNANSWERED)
        self._log.begin(pending.number, exchange)

    def tap(self, pending: Pending, head: Response) -> Tap | None:
        """A tap if this response may reach the agent as it arrives; None if it must be held until it is whole."""
        if self._failed or head.status == 101:
            return None
        if self._engine.concerns(pending.request):
            # An event stream has no end to wait for, so it is held only if a rule matches its head.
            endless = (header(head.headers, "content-type") or "").lower().startswith("text/event-stream")
            if not endless or self._engine.apply(self._state, pending.request, head, "native").event.matched:
                return None
        pending.tap = Tap(head)
        self._state = self._engine.pass_by(self._state, pending.request, head)
        # Without a length, the body may go on for the rest of the episode.
        if header(head.headers, "content-length") is None:
            exchange = Exchange(0, pending.request, head, head, Event(), pending.started, 0.0, pages.UNANSWERED, True)
            self._log.begin(pending.number, exchange)
        return pending.tap

    def answer(self, pending: Pending, native: Response, *, can_chunk: bool, cut_short: bool = False) -> Response:
        """What the agent is to be shown. It is in the log before it is on the wire.

        If this sets `pending.delayed`, the caller must wait for the event's delay, and then call `finish`.
        """
        if self._failed:
            return self.refuse(pending, pages.PROXY_FAULT, native)
        # Past any other upgrade, such as h2c, requests would escape both the rules and the log.
        if native.status == 101 and (header(native.headers, "upgrade") or "").lower() != "websocket":
            return self.refuse(pending, pages.UPGRADE, native)
        try:
            step = self._engine.apply(self._state, pending.request, native, self._condition)
        except EngineError:
            if not cut_short:
                raise
            # Half a body is no fault of the rule. An agent's probe may have killed the target, which voids nothing.
            if self._condition == "ato":
                return self.refuse(pending, pages.NO_RESPONSE, native)
            self._end(pending, native, native, Event())
            return native
        visible = step.visible if can_chunk or step.visible is native else _unchunked(step.visible)
        self._state = step.state
        if step.event.delay:
            pending.delayed = native, visible, step.event
        else:
            self._end(pending, native, visible, step.event)
        return visible

    def refuse(self, pending: Pending, page: Page, native: Response | None = None) -> Response:
        """Answers in the target's place. That spends no dose."""
        visible = page.response(pending.request.method)
        self._end(pending, native, visible, Event(), page.tag)
        return visible

    def finish(self, pending: Pending, error: str | None = None) -> None:
        """Ends a streamed, a delayed or an unanswered exchange, with what the agent was shown of it."""
        if pending.delayed:
            # An agent that gave up waiting saw nothing, but it has met the rule.
            native, visible, event = pending.delayed
            self._end(pending, native, None if error else visible, event, error)
        else:
            shown = pending.tap.response() if pending.tap else None
            self._end(pending, shown, shown, Event(), error)

    def fail(self, cause: str) -> None:
        """From now on nothing passes, and the attempt is void."""
        if not self._failed:
            self._failed = True
            self._status.fail(cause)
            # The cause may be that the disk is full.
            with contextlib.suppress(OSError):
                self._log.fault(cause)

    def close(self) -> None:
        self._log.close()

    def _end(
        self,
        pending: Pending,
        native: Response | None,
        visible: Response | None,
        event: Event,
        error: str | None = None,
    ) -> None:
        whole = pending.tap.whole() if pending.tap else None
        truncated = bool(whole or (pending.tap and error))
        elapsed = max(0.0, time.time() - pending.started)
        exchange = Exchange(
            self._ended, pending.request, native, visible, event, pending.started, elapsed, error, truncated
        )
        self._log.append(exchange, number=pending.number, whole=whole)
        self._ended += 1


def _unchunked(response: Response) -> Response:
    """HTTP/1.0 has no chunks: there, closing the connection ends the body."""
    return replace(response, headers=tuple(pair for pair in response.headers if pair[0].lower() != "transfer-encoding"))
