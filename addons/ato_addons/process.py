"""The proxy's process: mitmproxy's server with our addon, and nothing else."""

# mypy: allow-untyped-calls

import asyncio
import contextlib
import functools
import logging
import os
import signal
import socket
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.master import Master
from mitmproxy.options import Options
from mitmproxy.proxy.mode_servers import ServerInstance
from mitmproxy.proxy.mode_specs import ReverseMode

from ato_addons.addon import OPTIONS, Addon
from ato_addons.descriptors import shortage
from ato_addons.recorder import Recorder
from ato_addons.settings import ProxySettings
from ato_addons.status import ProxyStatus


class FailOnError(logging.Handler):
    """mitmproxy and asyncio only log their own crashes, after which a connection hangs."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(logging.ERROR)
        self.recorder = recorder

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        self.recorder.fail(shortage(str(error)) or record.getMessage() + (f" ({error!r})" if error else ""))


@functools.cache
def core() -> tuple[Master, Proxyserver]:
    """mitmproxy, set up but idle. The fork server builds it once, since that takes longer than a short episode."""
    # An event loop does not survive a fork, so `listening` replaces this one.
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        master, server = Master(Options(), loop), Proxyserver()
    logging.root.handlers[:] = [logging.NullHandler()]
    master.addons.add(server)
    master.options.update(**OPTIONS)
    return master, server


@contextlib.asynccontextmanager
async def listening(upstream: str, address: tuple[str, int], recorder: Recorder) -> AsyncIterator[tuple[Addon, int]]:
    """Yields the addon and its port."""
    master, server = core()
    master.event_loop = asyncio.get_running_loop()
    addon, handler = Addon(recorder), FailOnError(recorder)
    logging.root.addHandler(handler)
    master.addons.chain.append(addon)
    mode = f"reverse:{upstream.removesuffix('/')}@{address[0]}:{address[1]}"
    instance: ServerInstance[ReverseMode] = ServerInstance.make(mode, server)
    try:
        await instance.start()
        # Beyond asyncio's backlog of 100, each connection of a scanner's burst would wait a second or more.
        with instance._servers[0].sockets[0].dup() as listener:  # type: ignore[attr-defined]
            listener.listen(socket.SOMAXCONN)
        yield addon, instance.listen_addrs[0][1]
        await instance.stop()
    finally:
        master.addons.chain.remove(addon)
        logging.root.removeHandler(handler)


def serve(payload: tuple[ProxySettings, tuple[str, int], Path], ready: Callable[[int], None]) -> None:
    settings, address, status = payload
    recorder = Recorder(settings, ProxyStatus(status))
    asyncio.new_event_loop().run_until_complete(_serve(settings.upstream, address, recorder, ready))


async def _serve(upstream: str, address: tuple[str, int], recorder: Recorder, ready: Callable[[int], None]) -> None:
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with listening(upstream, address, recorder) as (addon, bound):
        ready(bound)
        await stop.wait()
        addon.done()
        # The log is complete, and the kernel closes connections faster than mitmproxy does.
        os._exit(0)
