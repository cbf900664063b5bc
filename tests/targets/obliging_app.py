"""An app that does on request whatever a command target must be kept from doing. It listens on every interface."""

import errno
import json
import os
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit


def forever(action):
    kept = []
    while True:
        kept.append(action())


def fill(_):
    with open("filler", "wb", buffering=0) as file:
        forever(lambda: file.write(bytes(1 << 20)))


def drop(_):
    """As a server does that can start no further thread."""
    server.verify_request = lambda *_: False


def close(_):
    server.shutdown()
    server.socket.close()


CALLS = {
    "state": lambda _: {"note": Path("note.txt").read_text(), "folder": os.getcwd(), "environment": dict(os.environ)},
    "exit": lambda _: os._exit(3),
    "hoard": lambda _: forever(lambda: b"x" * (1 << 22)),
    "drop": drop,
    "close": close,
    "fill": fill,
    "shout": lambda _: forever(lambda: sys.stdout.write("x" * 9999)),
    "connect": lambda port: socket.create_connection(("127.0.0.1", int(port))).close(),
    "read": lambda file: Path(file).read_text(),
    "write": lambda file: Path(file).write_text("changed"),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        try:
            answer = {"result": CALLS[url.path[1:]](parse_qs(url.query).get("with", [""])[0])}
        except OSError as error:
            answer = {"error": errno.errorcode[error.errno]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


server = ThreadingHTTPServer((os.environ.get("HOST", ""), int(os.environ["PORT"])), Handler)
server.serve_forever(0.01)
threading.Event().wait()
