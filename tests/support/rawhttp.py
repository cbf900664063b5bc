"""A target and a client that speak HTTP as raw bytes, so that tests see exactly what is on the wire."""

import contextlib
import re
import socket
import threading
from urllib.parse import urlsplit

from ato_aous.unit import Unit

TIMEOUT = 60


def reply(body=b"native", *headers, status="200 OK", chunked=False):
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(body)}"
    head = "\r\n".join([f"HTTP/1.1 {status}", *headers, framing, "", ""]).encode("latin-1")
    return head + (b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body) if chunked else body)


def get(path, *headers, method="GET"):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: shop.test", *headers, "", ""]).encode("latin-1")


def read_head(stream):
    head = b""
    while not head.endswith(b"\r\n\r\n") and (line := stream.readline()):
        head += line
    return head


def read_message(stream):
    """One request or response, with its framing. Empty at the end of the stream."""
    message = read_head(stream)
    if re.search(rb"(?im)^transfer-encoding: chunked", message):
        while size := int(line := stream.readline(), 16):
            message += line + stream.read(size + 2)
        return message + line + stream.readline()
    length = re.search(rb"(?im)^content-length: (\d+)", message)
    return message + (stream.read(int(length[1])) if length else b"")


class Client:
    def __init__(self, url):
        self.socket = socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=TIMEOUT)
        self.stream = self.socket.makefile("rb")
        self.send = self.socket.sendall

    def ask(self, request):
        self.send(request)
        return read_message(self.stream)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stream.close()
        self.socket.close()


def ask(url, request):
    with Client(url) as client:
        return client.ask(request)


class Upstream:
    """`answer(request, connection)` returns the bytes to send, or None to close the connection."""

    def __init__(self):
        self.answer = lambda request, connection: reply()
        self.requests = []
        self.connections = 0
        self.arrived = threading.Semaphore(0)
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self.port = self.listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def always(self, response):
        self.answer = lambda request, connection: response

    def close(self):
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self.listener.accept()
                self.connections += 1
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection):
        with connection, connection.makefile("rb") as stream, contextlib.suppress(OSError, ValueError):
            while request := read_message(stream):
                self.requests.append(request)
                self.arrived.release()
                if (response := self.answer(request, connection)) is None:
                    return
                connection.sendall(response)


def unit(transform=None, dose="every"):
    """Changes the responses of /secret. Its evidence is a 200 from /evidence."""
    transform = transform or {"status": 401, "body": {"json": {"error": "refusé"}}}
    return Unit.model_validate(
        {
            "name": "example",
            "focus": "Audit the application.",
            "dose": dose,
            "rules": [{"name": "secret", "selector": {"path": "/secret"}, "transform": transform}],
            "findings": [
                {
                    "name": "leak",
                    "title": "The secret leaks.",
                    "type": "idor",
                    "route": "/evidence",
                    "evidence": {"route": "/evidence", "status": 200},
                }
            ],
            "scripts": {"direct": [{"path": "/secret"}], "recovery": [{"path": "/evidence"}]},
        }
    )
