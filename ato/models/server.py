"""A small HTTP server on a thread of its own, which can cut a reply short as a provider's connection would."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Awaitable, Callable

import h11

MAX_BODY = 64 << 20


class Client:
    """One request, on a connection that is closed after it."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._http = h11.Connection(h11.SERVER)
        self.answered = False

    @property
    def gone(self) -> bool:
        return self._reader.at_eof() or self._writer.is_closing()

    async def read(self) -> bool:
        body = bytearray()
        while len(body) <= MAX_BODY:
            event = self._http.next_event()
            if event is h11.NEED_DATA:
                if self._http.they_are_waiting_for_100_continue:
                    self._write(h11.InformationalResponse(status_code=100, headers=[]))
                self._http.receive_data(await self._reader.read(1 << 16))
            elif isinstance(event, h11.Request):
                self.method, self.target = event.method.decode(), event.target.decode("latin-1")
                self.headers = {name.decode(): value.decode("latin-1") for name, value in event.headers}
            elif isinstance(event, h11.Data):
                body += event.data
            else:
                self.body = bytes(body)
                return isinstance(event, h11.EndOfMessage)
        return False

    def respond(self, status: int, body: bytes) -> None:
        # What could be tried again has been, so the client's library need not add its own tries.
        self.begin(
            status,
            ("content-type", "application/json"),
            ("content-length", str(len(body))),
            ("x-should-retry", "false"),
        )
        if self.method != "HEAD":
            self.send(body)
        self.end()

    def begin(self, status: int, *headers: tuple[str, str]) -> None:
        self.answered = True
        self._write(h11.Response(status_code=status, headers=[*headers, ("connection", "close")]))

    def send(self, data: bytes) -> None:
        self._write(h11.Data(data))

    def end(self) -> None:
        self._write(h11.EndOfMessage())

    def _write(self, event: h11.Event) -> None:
        if not self._writer.is_closing():
            self._writer.write(self._http.send(event) or b"")


class GatewayServer:
    def __init__(
        self, handle: Callable[[Client], Awaitable[None]], on_close: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        self._handle, self._on_close = handle, on_close
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="gateway", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Drops the requests that are still open."""
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        server = await asyncio.start_server(self._connected, sock=self._listener)
        await self._closing.wait()
        server.close()
        # An HTTP library that is just connecting may swallow one cancellation.
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=0.1)
        if self._on_close:
            await self._on_close()

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = Client(reader, writer)
        try:
            with contextlib.suppress(h11.RemoteProtocolError, ConnectionError, asyncio.CancelledError):
                if await client.read():
                    await self._handle(client)
                writer.close()
                await writer.wait_closed()
        finally:
            if not writer.is_closing() or writer.transport.get_write_buffer_size():
                writer.transport.abort()
