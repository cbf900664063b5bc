"""The proxy's process: mitmproxy's server with our addon, and nothing else."""

# mypy: allow-untyped-calls

import asyncio
import contextlib
import logging
import os
import resource
import signal
from collections.abc import Callable
from pathlib import Path

from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.master import Master
from mitmproxy.options import Options

from ato_addons.addon import OPTIONS, Addon
from ato_addons.recorder import Recorder
from ato_addons.settings import Settings
from ato_addons.status import Status

_DESCRIPTORS = 10240


class FailOnError(logging.Handler):
    """mitmproxy and asyncio only log their own crashes, after which a connection hangs."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(logging.ERROR)
        self.recorder = recorder

    def emit(self, record: logging.LogRecord) -> None:
        detail = f" ({record.exc_info[1]!r})" if record.exc_info else ""
        self.recorder.fail(record.getMessage() + detail)


def serve(payload: tuple[Settings, int, Path], ready: Callable[[int], None]) -> None:
    settings, port, status = payload
    # Each connection takes two descriptors, and macOS starts a process with 256.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _DESCRIPTORS)), hard))
    recorder = Recorder(settings, Status(status))
    asyncio.new_event_loop().run_until_complete(_serve(settings.upstream, port, recorder, ready))


async def _serve(upstream: str, port: int, recorder: Recorder, ready: Callable[[int], None]) -> None:
    master = Master(Options())
    logging.root.handlers[:] = [FailOnError(recorder)]
    server, addon = Proxyserver(), Addon(recorder)
    master.addons.add(server, addon)
    master.options.update(mode=[f"reverse:{upstream}"], listen_host="127.0.0.1", listen_port=port, **OPTIONS)
    if not await server.setup_servers():
        raise OSError(f"cannot listen on port {port}")
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    await master.running()
    ready(server.listen_addrs()[0][1])
    await stop.wait()
    addon.done()
    # The log is complete, and the kernel closes connections faster than mitmproxy does.
    os._exit(0)
