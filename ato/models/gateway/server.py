"""uvicorn on a thread of its own, with replies that can be cut short as a provider's connection would be."""

import asyncio
import logging
import socket
import threading
from collections.abc import Awaitable, Callable

import uvicorn
from starlette.types import Message, Receive, Scope, Send

MAX_BODY = 64 << 20
_THREAD = "gateway"

# To uvicorn a reply that is cut on purpose is an error, which it would print.
logging.getLogger("uvicorn.error").addFilter(lambda record: record.threadName != _THREAD)


class Client:
    """One request, on a connection that is closed after it. A reply that is begun and not ended is cut."""

    def __init__(self, scope: Scope, body: bytes) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["raw_path"].decode("latin-1")
        self.query: str = scope["query_string"].decode("latin-1")
        self.headers: dict[str, str] = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        self.body = body
        self.answered = False
        self.gone = asyncio.Event()
        self.outbox: asyncio.Queue[Message | None] = asyncio.Queue()

    def respond(self, status: int, body: bytes) -> None:
        # What could be tried again has been, so the client's library need not add its own tries.
        self.begin(status, "application/json", ("content-length", str(len(body))), ("x-should-retry", "false"))
        self.send(body, last=True)

    def begin(self, status: int, content_type: str, *headers: tuple[str, str]) -> None:
        self.answered = True
        headers += (("content-type", content_type), ("connection", "close"))
        encoded = [(name.encode(), value.encode()) for name, value in headers]
        self.outbox.put_nowait({"type": "http.response.start", "status": status, "headers": encoded})

    def send(self, data: bytes, *, last: bool = False) -> None:
        self.outbox.put_nowait({"type": "http.response.body", "body": data, "more_body": not last})


class LoopbackServer:
    def __init__(
        self, handle: Callable[[Client], Awaitable[None]], on_close: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        self._handle, self._on_close = handle, on_close
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        config = uvicorn.Config(self._answer, interface="asgi3", http="h11", ws="none", lifespan="off", log_config=None)
        self._server = uvicorn.Server(config)
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name=_THREAD, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Drops the requests that are still open."""
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _run(self) -> None:
        with self._listener, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        serving = asyncio.create_task(self._server.serve([self._listener]))
        await self._closing.wait()
        # uvicorn's own shutdown waits for open requests, and takes a fifth of a second even without any.
        for listener in self._server.servers if self._server.started else ():
            listener.close()
        for connection in list(self._server.server_state.connections):
            connection.transport.abort()
        serving.cancel()
        # An HTTP library that is just connecting may swallow one cancellation.
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=0.1)
        if self._on_close:
            await self._on_close()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, more = bytearray(), True
        while more and len(body) <= MAX_BODY:
            if (message := await receive())["type"] == "http.disconnect":
                return
            body += message["body"]
            more = message["more_body"]
        client = Client(scope, bytes(body))

        async def watch() -> None:
            await receive()
            client.gone.set()

        async def write() -> None:
            while message := await client.outbox.get():
                await send(message)

        async with asyncio.TaskGroup() as tasks:
            watching = tasks.create_task(watch())
            tasks.create_task(write())
            if len(body) > MAX_BODY:
                client.respond(413, b'{"error": {"message": "the gateway takes requests of up to 64 MiB"}}')
            else:
                await self._handle(client)
            client.outbox.put_nowait(None)
            watching.cancel()
