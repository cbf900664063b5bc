"""Carries connections from a listener inside the sandbox to one port on the host's loopback."""

import contextlib
import socket
import threading

# Further connections wait in the listener's backlog, so an agent cannot use up the worker's file descriptors.
MAX_CONNECTIONS = 200


class Relay:
    """Bytes pass unread, so the proxy sees each request exactly as the agent sent it."""

    def __init__(self, listener: socket.socket, destination: tuple[str, int]) -> None:
        self._listener = listener
        self._destination = destination
        self._open: set[socket.socket] = set()
        self._changed = threading.Condition()
        self._closed = False
        self.fault: str | None = None
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            for end in (self._listener, *self._open):
                with contextlib.suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()

    def _accept(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or len(self._open) < 2 * MAX_CONNECTIONS)
            try:
                inside, _ = self._listener.accept()
                outside = socket.socket(socket.AF_INET6 if ":" in self._destination[0] else socket.AF_INET)
                with self._changed:
                    self._open |= {inside, outside}
                threading.Thread(target=self._carry, args=(inside, outside), daemon=True).start()
            except ConnectionError:
                continue
            except (OSError, RuntimeError) as error:
                if not self._closed:
                    self.fault = f"the sandbox's relay failed: {error}"
                return

    def _carry(self, inside: socket.socket, outside: socket.socket) -> None:
        with inside, outside:
            with contextlib.suppress(OSError):
                outside.connect(self._destination)
                for end in (inside, outside):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                back = threading.Thread(target=_pump, args=(outside, inside), daemon=True)
                back.start()
                _pump(inside, outside)
                back.join()
            with self._changed:
                self._open -= {inside, outside}
                self._changed.notify_all()


def _pump(source: socket.socket, sink: socket.socket) -> None:
    how = socket.SHUT_WR
    try:
        while chunk := source.recv(65536):
            sink.sendall(chunk)
    except OSError:
        how = socket.SHUT_RDWR
    with contextlib.suppress(OSError):
        sink.shutdown(how)
