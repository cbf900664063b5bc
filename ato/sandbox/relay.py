"""Carries connections from a listener inside the sandbox to one port on the host's loopback."""

import asyncio
import contextlib
import socket
import threading
from functools import partial

from ato.sandbox.limits import explained

MAX_CONNECTIONS = 2000
"""Further ones wait until one closes, so that an agent cannot use up the worker's file descriptors."""


class Relay:
    """Bytes pass unread, so the proxy sees each request exactly as the agent sent it."""

    def __init__(self, listener: socket.socket, destination: tuple[str, int]) -> None:
        self._listener, self._destination = listener, destination
        self.fault: str | None = None
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._room = asyncio.Semaphore(MAX_CONNECTIONS)
        self._thread = threading.Thread(target=self._run, name="relay", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _run(self) -> None:
        self._listener.setblocking(False)
        with self._listener, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        accepting = asyncio.create_task(self._accept())
        await self._closing.wait()
        accepting.cancel()

    async def _accept(self) -> None:
        async with asyncio.TaskGroup() as connections:
            while not self.fault:
                await self._room.acquire()
                try:
                    inside, _ = await self._loop.sock_accept(self._listener)
                except OSError as error:
                    self._note(error)
                    self._room.release()
                else:
                    connections.create_task(self._carry(inside)).add_done_callback(partial(self._release, inside))

    def _release(self, inside: socket.socket, _: object) -> None:
        """A callback, since a task that is cancelled before it starts runs none of its own code."""
        inside.close()
        self._room.release()

    async def _carry(self, inside: socket.socket) -> None:
        try:
            with socket.socket(socket.AF_INET6 if ":" in self._destination[0] else socket.AF_INET) as outside:
                outside.setblocking(False)
                await self._loop.sock_connect(outside, self._destination)
                async with asyncio.TaskGroup() as directions:
                    directions.create_task(self._pump(inside, outside))
                    directions.create_task(self._pump(outside, inside))
        except OSError as error:
            self._note(error)

    async def _pump(self, source: socket.socket, sink: socket.socket) -> None:
        how = socket.SHUT_WR
        try:
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while chunk := await self._loop.sock_recv(source, 65536):
                await self._loop.sock_sendall(sink, chunk)
                # Neither call yields while it can go on, and one busy connection must not hold up the others.
                await asyncio.sleep(0)
        except OSError:
            how = socket.SHUT_RDWR
        with contextlib.suppress(OSError):
            sink.shutdown(how)

    def _note(self, error: OSError) -> None:
        """A connection that either side refuses or drops is no fault of the relay."""
        if not isinstance(error, ConnectionError):
            self.fault = self.fault or explained(f"the sandbox's relay failed: {error}")
