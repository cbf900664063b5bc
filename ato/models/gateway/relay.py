"""Hands a provider's reply on to the agent."""

import asyncio
import time

from ato.models.gateway.server import Client

HOLD_SECONDS = 0.3
"""A stream's first events wait this long, so that one which fails at once can be tried again unnoticed."""


class Relay:
    """For one try at a call. Once any of it has gone out, only the agent can ask again."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._held: list[str] = []
        self._ready: list[str] = []
        self._timer: asyncio.TimerHandle | None = None
        self.began: float | None = None
        """The Unix time at which the agent got the first of it."""

    def add(self, event: str, *, pass_on: bool) -> None:
        """Without `pass_on` the event waits for a later one that has it, or for the end."""
        self._held.append(event)
        if not pass_on:
            return
        self._ready += self._held
        self._held.clear()
        if self._client.answered:
            self._flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(HOLD_SECONDS, self._flush)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def end_stream(self) -> None:
        self._ready += self._held
        self._flush(last=True)

    def send_whole(self, body: str) -> None:
        self.began = time.time()
        self._client.respond(200, body.encode())

    def _flush(self, *, last: bool = False) -> None:
        if not self._client.answered:
            self.began = time.time()
            self._client.begin(200, "text/event-stream")
        self._client.send("".join(self._ready).encode(), last=last)
        self._ready.clear()
