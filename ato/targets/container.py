"""A target that is a container, alone on an internal network.

An internal network has no route out, and therefore no published ports either. So a second container from the same
image joins that network and an ordinary one, and relays one loopback port of this machine to the app.
"""

import contextlib
import io
import os
import posixpath
import secrets
import tarfile
import time
from typing import Any

import psutil

from ato.targets import engine, owner
from ato.targets.instance import Health, TargetFault
from ato.targets.ways import Container, SigningKey

_LAB_LABEL = "ato.target.lab"
_RELAY_MEMORY_MB = 128
_SIGKILL_CODE = 137
_NEAR_ITS_LIMIT = 0.75
_RELAY = """
const net = require('net'), [host, port] = process.argv.slice(1), options = { noDelay: true, allowHalfOpen: true }
net.createServer(options, (client) => {
  const app = net.connect({ host, port, ...options })
  for (const [from, to] of [[client, app], [app, client]]) from.on('error', () => to.destroy()).pipe(to)
}).listen(port)
"""


class ContainerInstance:
    pid: int | None = None

    def __init__(self, container: Container, key: SigningKey | None) -> None:
        self._container = container
        self._key = key
        self._name = f"ato-{secrets.token_hex(6)}"
        self._labels = {engine.OWNER_LABEL: owner.mark(), _LAB_LABEL: self._name}
        self._relay: str | None = None
        self._memory_used = 0
        self._api = engine.connect()
        engine.watch_over(os.getpid(), os.environ.get("DOCKER_HOST"))
        try:
            with engine.faults(f"start {container.image}"):
                self._url = self._start()
        except BaseException:
            self.stop()
            raise

    def urls(self) -> list[str]:
        return [self._url] if self._url else []

    def health(self, wait: float = 0) -> Health:
        deadline = time.monotonic() + wait
        while (health := self._health_now()) is Health.ALIVE and time.monotonic() < deadline:
            time.sleep(0.1)
        return health

    def signing_key(self) -> str | None:
        if self._key is None:
            return None
        with engine.faults(f"read the signing key from {self._key.file}"):
            folder = self._api.inspect_container(self._app)["Config"]["WorkingDir"] or "/"
            chunks, _ = self._api.get_archive(self._app, posixpath.join(folder, self._key.file))
            content = io.BytesIO(b"".join(chunks))
        with tarfile.open(fileobj=content) as archive:
            file = next((archive.extractfile(member) for member in archive if member.isfile()), None)
            return self._key.find(file.read() if file else b"")

    def output(self) -> str:
        with contextlib.suppress(TargetFault), engine.faults("read the log"):
            return str(self._api.logs(self._app, tail=20).decode(errors="replace"))
        return ""

    def stop(self) -> None:
        # The episode is over, so an engine that has gone must not cost it. The next run removes what is left.
        with contextlib.suppress(TargetFault), engine.faults("remove the containers"):
            engine.remove(self._api, f"{_LAB_LABEL}={self._name}")
        self._api.close()

    def _start(self) -> str | None:
        container, inner = self._container, f"{self._name}-inner"
        self._info = self._api.info()
        if missing := engine.missing_limits(self._info):
            engine.warn_once(f"this engine cannot limit the target's {' or '.join(missing)}")
        # Without an address on the bridge, the host's own services are out of the app's reach as well.
        options = {"com.docker.network.bridge.inhibit_ipv4": "true"} if container.node else {}
        self._api.create_network(inner, driver="bridge", internal=True, options=options, labels=self._labels)
        self._app = self._create(
            self._name,
            self._limits(container.memory_mb, network_mode=inner),
            command=container.run and list(container.run),
            environment=container.environment,
        )
        self._api.start(self._app)
        place = self._api.inspect_container(self._app)["NetworkSettings"]["Networks"][inner]
        if not place["IPAddress"]:
            # It has ended already, and `health` says how.
            return None
        if container.node:
            return self._start_relay(container.node, inner, place["IPAddress"])
        self._require_local_bridge(inner)
        return f"http://{place['IPAddress']}:{container.port}"

    def _start_relay(self, node: str, inner: str, address: str) -> str | None:
        port, outer = self._container.port, f"{self._name}-outer"
        self._api.create_network(outer, driver="bridge", labels=self._labels)
        self._relay = self._create(
            f"{self._name}-relay",
            self._limits(_RELAY_MEMORY_MB, network_mode=outer, port_bindings={port: ("127.0.0.1", None)}),
            entrypoint=[node],
            command=["-e", _RELAY, address, str(port)],
            ports=[port],
        )
        self._api.connect_container_to_network(self._relay, inner)
        self._api.start(self._relay)
        # Docker Desktop fills in the published port a moment after the start.
        for _ in range(100):
            if published := self._api.port(self._relay, port):
                return f"http://127.0.0.1:{published[0]['HostPort']}"
            if self.health(0.1) is not Health.ALIVE:
                break
        raise TargetFault(f"Docker: the relay published no port; is Node at {node} in the image?")

    def _require_local_bridge(self, network: str) -> None:
        """Elsewhere the container's address would name some other machine, which must never get an agent's probes."""
        gateways = {each.get("Gateway") for each in self._api.inspect_network(network)["IPAM"]["Config"]}
        if not gateways & {each.address for addresses in psutil.net_if_addrs().values() for each in addresses}:
            raise TargetFault(
                "Docker: this engine's networks cannot be reached from here (Docker Desktop, or rootless); "
                "set start.container.node in the target file, or use a native Linux engine"
            )

    def _limits(self, memory_mb: int, **network: Any) -> Any:
        # The engine refuses a limit above its number of processors, and any limit if it lacks the controller.
        cpus = 0 if "processors" in engine.missing_limits(self._info) else min(self._container.cpus, self._info["NCPU"])
        return self._api.create_host_config(
            mem_limit=memory_mb * 2**20,
            memswap_limit=memory_mb * 2**20,
            nano_cpus=int(cpus * 1e9),
            pids_limit=self._container.processes,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            # Under an init, a signal from outside shows in the exit code.
            init=True,
            **network,
        )

    def _create(self, name: str, limits: Any, **settings: Any) -> str:
        # By default the SDK hands the user's proxy settings, passwords included, to the container.
        created = self._api.create_container(
            self._container.image,
            name=name,
            labels=self._labels,
            host_config=limits,
            use_config_proxy=False,
            **settings,
        )
        for warning in created.get("Warnings") or ():
            engine.warn_once(warning)
        return str(created["Id"])

    def _health_now(self) -> Health:
        try:
            with engine.faults("inspect the container"):
                state = self._api.inspect_container(self._app)["State"]
                relayed = self._relay is None or self._api.inspect_container(self._relay)["State"]["Running"]
        except TargetFault:
            return Health.KILLED
        if not relayed or state["Paused"]:
            return Health.KILLED
        if state["Running"]:
            self._note_memory()
            return Health.ALIVE
        # 255 is what a container shows after its engine or its machine went down.
        if state["ExitCode"] == 255:
            return Health.KILLED
        # The flag stays set after a child's death, so it explains only an end by SIGKILL.
        if state["OOMKilled"] and state["ExitCode"] == _SIGKILL_CODE and self._reached_its_limit():
            return Health.OUT_OF_MEMORY
        return Health.after_exit(state["ExitCode"])

    def _note_memory(self) -> None:
        """A container's figures go with it, so they are read while it runs."""
        if self._info.get("CgroupVersion") == "2":
            with contextlib.suppress(TargetFault), engine.faults("read the container's memory"):
                figures = self._api.stats(self._app, stream=False, one_shot=True)
                self._memory_used = figures.get("memory_stats", {}).get("usage") or self._memory_used

    def _reached_its_limit(self) -> bool:
        """Under cgroup v2, `OOMKilled` is set also when it was the host that ran out of memory."""
        if "memory" in engine.missing_limits(self._info):
            return False
        limit = self._container.memory_mb * 2**20
        return self._info.get("CgroupVersion") != "2" or self._memory_used >= _NEAR_ITS_LIMIT * limit
