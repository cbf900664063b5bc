"""The owner's side of a workspace: runs programs in it, connects it, reads files from it, and ends it."""

import contextlib
import os
import queue
import signal
import socket
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from ato.sandbox import keeper, limits
from ato.sandbox.base import PATIENCE_SECONDS, Cap, Sandbox, WorkspaceError
from ato.sandbox.link import Link
from ato.sandbox.output import LIMIT, Output, decode, gap
from ato_addons.descriptors import raise_limit

PORTS = (3000, 4000)
"""Where the endpoints appear inside the sandbox: the target first, then the model gateway."""
POLL_SECONDS = 0.05
STOPPED_SECONDS = 2.0
"""For how long a program may be held stopped from outside before its run is given up."""

Origin = Literal["inside", "outside", "unknown"]
Message = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Finished:
    code: int | None
    """Negative for a signal; None if we stopped it, or a cap did."""
    stdout: str
    stderr: str
    origin: Origin = "inside"
    """Of the signal that ended the program or held it stopped. Without such a signal, `inside`."""


class Workspace:
    """Nothing that was started in it outlives it, or this process. Its methods raise WorkspaceError if it fails."""

    def __init__(self, sandbox: Sandbox, endpoints: Sequence[str] = ()) -> None:
        """`endpoints` are URLs on this machine's loopback. An isolated sandbox reaches these and nothing else."""
        self.sandbox = sandbox
        self.addresses = list(endpoints)
        """The endpoints, as programs in the workspace reach them."""
        self.reached: Cap | None = None
        """The cap that has ended its programs."""
        self._routes: dict[int, tuple[str, int]] = {}
        for index, outside in enumerate(map(urlsplit, endpoints if sandbox.isolated else ())):
            self._routes[PORTS[index]] = outside.hostname or "", outside.port or 80
            self.addresses[index] = f"http://127.0.0.1:{PORTS[index]}{outside.path}"
        self._outputs: dict[int, Callable[[bytes], None]] = {}
        self._replies, self._news = queue.SimpleQueue[Message](), queue.SimpleQueue[Message]()
        self._asking, self._closing = threading.RLock(), threading.Event()
        self._fault: str | None = None
        self._gone = False

    def __enter__(self) -> Self:
        raise_limit()
        with contextlib.ExitStack() as cleanup:
            launched = Future[Link]()
            # bubblewrap dies with the thread that started it, and the caller's may be short-lived.
            thread = threading.Thread(target=self._serve, args=(launched,), name="ato-workspace", daemon=True)
            thread.start()
            cleanup.callback(thread.join)
            cleanup.callback(self._closing.set)
            try:
                self._link = launched.result()
            except OSError as error:
                raise WorkspaceError(f"the workspace could not be made: {error}") from error
            cleanup.callback(self._link.soon, self._closing.set)
            self.sandbox.attend(self._link, self._fail)
            reply = self._ask("set_up", ports=list(self._routes), **self.sandbox.settings())
            if "error" in reply:
                raise WorkspaceError(f"the workspace could not be made: {reply['error']}")
            self.sandbox.settle_home(**reply)
            self.folder, self.home, self.task = self.sandbox.folder, self.sandbox.home, self.sandbox.task
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def environment(self, folders: Sequence[Path] = ()) -> dict[str, str]:
        """All that a program inherits. `folders` go first on PATH."""
        env = self.sandbox.environment()
        first = [str(folder) for folder in dict.fromkeys(folders) if str(folder) not in env["PATH"].split(os.pathsep)]
        return env | {"PATH": os.pathsep.join([*first, env["PATH"]])}

    def start(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        outputs: tuple[Output, Output],
        *,
        files: Mapping[str, str] | None = None,
        watch: bool = False,
    ) -> None:
        """Writes `files`, then starts the program. `news` says what becomes of it."""
        self._outputs |= {keeper.STDOUT: outputs[0].add, keeper.STDERR: outputs[1].add}
        reply = self._ask("start", argv=list(argv), env=dict(env), files=dict(files or {}), watch=watch)
        if "error" in reply and not self.reached:
            raise WorkspaceError(f"the program could not be started: {reply['error']}")

    def news(self, timeout: float) -> Message:
        """The next change in the last program: its `exit`, or whether it is `stopped`. Empty if there is none."""
        with contextlib.suppress(queue.Empty):
            if message := self._news.get(timeout=0 if self._fault or self.reached else timeout):
                return message
        if self._fault:
            raise WorkspaceError(self._fault)
        return {}

    def run(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        *,
        should_stop: Callable[[], bool],
        files: Mapping[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
        limit: int = LIMIT,
        watch: bool = False,
    ) -> Finished:
        """Writes `files`, then runs the program until it exits, or ends every process once `should_stop`.

        `watch` finds out where signals come from, and is for the last program of a workspace.
        """
        outputs = (Output(on_line, limit), Output(None, limit))
        self.start(argv, env, outputs, files=files, watch=watch)
        code, origin = self._wait(should_stop)
        return Finished(code, outputs[0].close(), outputs[1].close(), origin)

    def run_briefly(self, argv: Sequence[str], env: Mapping[str, str]) -> Finished:
        deadline = time.monotonic() + PATIENCE_SECONDS
        return self.run(argv, env, should_stop=lambda: time.monotonic() > deadline)

    def end_processes(self) -> bool:
        """Says whether a signal was holding one of them stopped."""
        return bool(self._ask("end").get("stopped"))

    def read(self, name: str, *, follow_links: bool = False) -> str | None:
        """A regular file, from the workspace's folder. Of a long one, the start and the end."""
        parts: list[bytes] = []
        with self._asking:
            self._outputs[keeper.FILE] = parts.append
            reply = self._ask("read", name=name, follow_links=follow_links, kept=LIMIT // 2)
        if "error" in reply:
            return None
        return decode(gap(reply["left_out"]).join(parts))

    def has_file(self, name: str, *, path: str = "", mode: int = os.R_OK) -> bool:
        """A name without a slash is looked for in the folders of `path`."""
        return bool(self._ask("find", name=name, path=path, mode=mode).get("found"))

    def listeners(self) -> list[tuple[str, int]]:
        """The addresses, on an isolated sandbox's own loopback, at which its programs take connections."""
        return [(host, port) for host, port in self._ask("listeners").get("listeners", ())]

    def publish(self, address: tuple[str, int]) -> int:
        """Opens a port on this machine's loopback that leads to that address inside, and returns the port."""
        listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
        self._link.soon(lambda: self._link.listen(listener, address))
        return int(listener.getsockname()[1])

    def _wait(self, should_stop: Callable[[], bool]) -> tuple[int | None, Origin]:
        memory_kills, held = limits.memory_kills(), 0.0
        stop: Message = {"stopped": False}
        disturbed = False
        while True:
            message = self.news(POLL_SECONDS)
            if self.reached:
                self.end_processes()
                return None, "inside"
            if "exit" in message:
                # Whether the program or its neighbours used up the host's memory, the kernel does not say.
                starved = message["exit"] == -signal.SIGKILL and limits.memory_kills() > memory_kills
                return message["exit"], "unknown" if starved else message["origin"]
            stop = message or stop
            disturbed |= stop["stopped"] and stop["origin"] != "inside"
            from_outside = stop["stopped"] and stop["origin"] == "outside"
            # Counted in polls, since this process may have been stopped together with the program.
            held += POLL_SECONDS * from_outside
            if should_stop() or held > STOPPED_SECONDS:
                any_stopped = self.end_processes()
                return None, stop["origin"] if stop["stopped"] else "unknown" if disturbed or any_stopped else "inside"

    def _ask(self, action: str, **arguments: object) -> Message:
        with self._asking:
            if not (self._fault or self._gone):
                self._link.soon(lambda: self._link.tell({"do": action, **arguments}))
                try:
                    if reply := self._replies.get(timeout=PATIENCE_SECONDS):
                        return reply
                except queue.Empty:
                    self._fail("the workspace does not answer")
        if self._fault:
            raise WorkspaceError(self._fault)
        return {"error": f"the workspace has ended at its cap on {self.reached}"}

    def _serve(self, launched: Future[Link]) -> None:
        with contextlib.ExitStack() as cleanup:
            try:
                stream = self.sandbox.launch(cleanup)
                writer = cleanup.enter_context(stream.dup())
                link = Link(
                    stream.fileno(),
                    writer.fileno(),
                    on_message=self._hear,
                    on_output=lambda channel, data: self._outputs[channel](data),
                    route=self._routes.__getitem__,
                    unwrap=self.sandbox.unwrap,
                )
            except BaseException as error:
                return launched.set_exception(error)
            launched.set_result(link)
            try:
                with contextlib.closing(link):
                    while not self._closing.is_set():
                        link.step(1)
            except EOFError:
                self._lose()
            except Exception as error:
                self._fail(limits.explained(f"the sandbox's relay failed: {error}"))
        return None

    def _hear(self, message: Message) -> None:
        if "reply" in message:
            if "pid" in message["reply"]:
                self._news = queue.SimpleQueue()
            self._replies.put(message["reply"])
        elif "reached" in message:
            self.reached = message["reached"]
            self._news.put({})
        elif "exit" in message or "stopped" in message:
            self._news.put(message)
        else:
            self.sandbox.hear(message)

    def _lose(self) -> None:
        cap, words = self.sandbox.post_mortem()
        self.reached, self._gone = self.reached or cap, True
        self._fail(None if cap else f"the workspace ended: {words}")

    def _fail(self, fault: str | None) -> None:
        """Also ends the link, so that nobody goes on waiting for the keeper or for a connection through it."""
        self._fault = self._fault or fault
        self._closing.set()
        self._replies.put({})
        self._news.put({})
