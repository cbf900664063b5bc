"""Made-up episodes that the fork server runs once, before any real one.

They fill the caches of Python, pydantic, OpenSSL and mitmproxy, which each proxy would otherwise fill again.
"""

import asyncio
import contextlib
import json
import pickle
import tempfile
from pathlib import Path

from ato_addons.process import core, listening
from ato_addons.recorder import Recorder
from ato_addons.settings import ProxySettings
from ato_addons.status import ProxyStatus
from ato_aous.catalog import PUBLISHED, load_unit
from ato_aous.http import tokens
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.rules import Rule

# Python specialises a function's bytecode after its eighth call.
_ROUNDS = 10
_RULE = {
    "name": "rehearsal",
    "selector": {"method": "POST", "body": {"matches": "token"}, "response.json.id": 1},
    "transform": {"set": {"id": 2}, "token": {"at": "token", "remove": ["a"]}},
    "identity": {"token": "response.json.token|sha256"},
    "dose": "every",
}
_BODY = json.dumps({"id": 1, "token": "eyJhbGciOiJSUzI1NiJ9.eyJhIjoxfQ.AA"}).encode()
_FRAMING = b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(_BODY), _BODY)
_REQUEST = b"POST /a?b=c HTTP/1.1\r\nHost: rehearsal\r\nConnection: close\r\n" + _FRAMING
_RESPONSE = b'HTTP/1.1 200 OK\r\nETag: "a"\r\n' + _FRAMING


def rehearse() -> None:
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        loop.run_until_complete(asyncio.wait_for(_rehearse(), 60))


async def _rehearse() -> None:
    # Loading a unit compiles its patterns, and those are kept.
    units = [load_unit(name) for name in PUBLISHED]
    unit = units[0].model_copy(update={"rules": (Rule.model_validate(_RULE),)})
    facts = Facts({}, tokens.throwaway_key())
    async with await asyncio.start_server(_answer, "127.0.0.1", 0) as target:
        upstream = f"http://127.0.0.1:{target.sockets[0].getsockname()[1]}"
        for _ in range(_ROUNDS):
            # The log is removed as soon as it is open, since the server may be ended at any moment.
            with tempfile.TemporaryDirectory(prefix="ato-") as folder:
                settings = ProxySettings(unit, Profile(etag="express"), facts, "ato", upstream, Path(folder, "log"))
                recorder = Recorder(pickle.loads(pickle.dumps(settings)), ProxyStatus())
            with contextlib.closing(recorder):
                async with listening(upstream, ("127.0.0.1", 0), recorder) as (_, port):
                    shown = await _ask(port)
                    while core()[1].connections:
                        await asyncio.sleep(0)
            assert b'"id":2' in shown


async def _ask(port: int) -> bytes:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with contextlib.closing(writer):
        writer.write(_REQUEST)
        return await reader.read()


async def _answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer):
        await reader.readuntil(_BODY)
        writer.write(_RESPONSE)
