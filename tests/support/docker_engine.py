"""A stand-in for Docker's Engine API on a Unix socket, for the endpoints that ato uses.

A container of the shop's image is a real embedded shop on a loopback address of its own. A container whose
entry point is Node really runs its script. Nothing here isolates anything: tests read what was asked for.
"""

import io
import json
import os
import re
import secrets
import signal
import socket
import socketserver
import struct
import subprocess
import tarfile
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from ato_addons import forks
from ato_juice_shop.embedded import server

NODE = "/nodejs/bin/node"
KEY_FILE = "/juice-shop/build/lib/insecurity.js"
# Does for a Node container what publishing a port on loopback would.
PUBLISH = """{
  const { prototype } = require('net').Server, { listen } = prototype
  prototype.listen = function () { return listen.call(this, 0, '127.0.0.1', () => console.log(this.address().port)) }
};"""


def serve_shop(address, ready):
    create_server = socket.create_server
    socket.create_server = lambda *_, **__: create_server((address, 3000))
    server.serve(None, ready)


class Refusal(Exception):
    """A status and a message."""


@dataclass
class Container:
    name: str
    config: dict
    networks: list
    id: str = field(default_factory=lambda: secrets.token_hex(32))
    address: str = field(default_factory=lambda: "127." + ".".join(str(2 + secrets.randbelow(250)) for _ in range(3)))
    process: object = None
    host_port: str | None = None
    files: dict = field(default_factory=dict)
    oom_killed: bool = False
    memory_used: int = 200 << 20

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def end(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Engine:
    def __init__(self, path):
        self.address = f"unix://{path}"
        self.images, self.containers, self.networks, self.pulls = set(), {}, {}, []
        self.pull_error = None
        self.gateway = "127.0.0.1"
        self.crash_at_start = False
        self.info = {"NCPU": 1, "CgroupVersion": "2", "MemoryLimit": True, "CpuCfsQuota": True, "PidsLimit": True}
        self.warnings, self.subnets = [], 30
        self._server = socketserver.ThreadingUnixStreamServer(str(path), _Handler)
        self._server.daemon_threads, self._server.engine = True, self
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        for container in list(self.containers.values()):
            container.end()

    def answer(self, method, path, query, body):
        match method, *path.split("/"):
            case "GET", "version":
                return 200, {"Version": "28.3.0", "ApiVersion": "1.51", "MinAPIVersion": "1.24"}
            case "GET", "info":
                return 200, self.info
            case "POST", "images", "create":
                return self.pull(f"{query['fromImage']}@{query['tag']}")
            case "GET", "images", *name, "json":
                return 200, {"Id": "sha256:" + "0" * 64, "RepoDigests": [self.image("/".join(name))]}
            case "GET", "networks":
                return 200, [each for each in list(self.networks.values()) if _passes(each["Labels"], query)]
            case "POST", "networks", "create":
                if len(self.networks) >= self.subnets:
                    raise Refusal(400, "all predefined address pools have been fully subnetted")
                return 201, {"Id": self.add_network(body), "Warning": ""}
            case "GET", "networks", name:
                return 200, self.network(name)
            case "POST", "networks", name, "connect":
                self.container(body["Container"]).networks.append(self.network(name)["Name"])
                return 200, b""
            case "DELETE", "networks", name:
                return self.remove_network(self.network(name))
            case "GET", "containers", "json":
                listed = [each for each in list(self.containers.values()) if each.running or query["all"] == "1"]
                summaries = [{"Id": each.id, "Labels": each.config["Labels"]} for each in listed]
                return 200, [each for each in summaries if _passes(each["Labels"], query)]
            case "POST", "containers", "create":
                self.image(body["Image"])
                network = self.network(body["HostConfig"]["NetworkMode"])["Name"]
                if body["HostConfig"].get("NanoCpus", 0) > 1e9 * self.info["CpuCfsQuota"]:
                    raise Refusal(400, "NanoCPUs can not be set to this")
                return 201, {"Id": self.add_container(query["name"], body, [network]).id, "Warnings": self.warnings}
            case "POST", "containers", name, "start":
                return self.start(self.container(name))
            case "GET", "containers", name, "json":
                return 200, self.inspect(self.container(name))
            case "GET", "containers", name, "stats":
                container = self.container(name)
                return 200, {"memory_stats": {"usage": container.memory_used} if container.running else {}}
            case "GET", "containers", name, "archive":
                return 200, _archive(self.container(name), query["path"])
            case "GET", "containers", name, "logs":
                return 200, struct.pack(">BxxxL", 2, 10) + b"last words"
            case "DELETE", "containers", name:
                return self.remove_container(self.container(name), force=query["force"].lower() in ("1", "true"))
        raise Refusal(404, "page not found")

    def image(self, name):
        if name not in self.images:
            raise Refusal(404, f"No such image: {name}")
        return name

    def network(self, name):
        return _find([each for each in list(self.networks.values()) if name in (each["Id"], each["Name"])], "network")

    def container(self, name):
        return _find([each for each in list(self.containers.values()) if name in (each.id, each.name)], "container")

    def pull(self, image):
        self.pulls.append(image)
        last = {"status": "Downloaded"}
        if self.pull_error:
            last = {"errorDetail": {"message": self.pull_error}, "error": self.pull_error}
        else:
            self.images.add(image)
        return 200, (json.dumps(line).encode() + b"\r\n" for line in ({"status": "Pulling"}, last))

    def add_network(self, body):
        network = {"Internal": False, **body, "Id": secrets.token_hex(32)}
        self.networks[network["Id"]] = network | {"IPAM": {"Config": [{"Gateway": self.gateway}]}}
        return network["Id"]

    def add_container(self, name, config, networks=()):
        container = Container(name, config, list(networks))
        self.containers[container.id] = container
        return container

    def remove_network(self, network):
        if any(each.running and network["Name"] in each.networks for each in list(self.containers.values())):
            raise Refusal(403, "the network has active endpoints")
        self.networks.pop(network["Id"], None)
        return 204, b""

    def remove_container(self, container, force):
        if container.running and not force:
            raise Refusal(409, "the container is running")
        container.end()
        self.containers.pop(container.id, None)
        return 204, b""

    def start(self, container):
        entry = container.config.get("Entrypoint")
        if self.crash_at_start:
            container.process = subprocess.Popen(["false"])
            container.process.wait()
        elif entry == [NODE]:
            flag, script, *arguments = container.config["Cmd"]
            container.process = subprocess.Popen(["node", flag, PUBLISH + script, *arguments], stdout=subprocess.PIPE)
            with container.process.stdout as output:
                port = output.readline().decode().strip()
            # An engine publishes no port of a container that is on internal networks alone.
            if not all(self.network(name)["Internal"] for name in container.networks):
                container.host_port = port
        elif entry:
            raise Refusal(400, f"exec: {entry[0]}: no such file or directory")
        else:
            container.process = forks.spawn(f"{__name__}:serve_shop", container.address)
            key = container.process.wait_ready()["signing_key"].strip().replace("\n", "\\r\\n")
            container.files[KEY_FILE] = f"const secret = '{key}';\n".encode()
        return 204, b""

    def inspect(self, container):
        code = container.process and container.process.poll()
        running, bindings = container.running, container.config["HostConfig"].get("PortBindings") or {}
        published = [{"HostIp": "127.0.0.1", "HostPort": container.host_port}] if container.host_port else None
        state = {"Running": running, "Paused": False, "OOMKilled": container.oom_killed}
        return {
            "Id": container.id,
            "State": state | {"ExitCode": 128 - code if code and code < 0 else code or 0},
            "Config": container.config | {"WorkingDir": "/juice-shop"},
            "NetworkSettings": {
                "Ports": dict.fromkeys(bindings, published) if running else {},
                "Networks": {name: {"IPAddress": container.address if running else ""} for name in container.networks},
            },
        }

    def kill(self, container, number=signal.SIGKILL, *, oom=False):
        container.oom_killed = oom
        os.kill(container.process.pid, number)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle_call(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        path = re.sub(r"^/(v[\d.]+/)?", "", unquote(url.path))
        try:
            status, content = self.server.engine.answer(self.command, path, dict(parse_qsl(url.query)), body)
        except Refusal as refusal:
            status, content = refusal.args[0], {"message": refusal.args[1]}
        self.send_response(status)
        if isinstance(content, dict | list):
            self.send_header("Content-Type", "application/json")
            content = json.dumps(content).encode()
        if isinstance(content, bytes):
            self.send_header("Content-Length", str(len(content)))
        else:
            self.send_header("Transfer-Encoding", "chunked")
            content = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in (*content, b""))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = handle_call

    def log_message(self, *_):
        pass


def _find(matches, kind):
    if not matches:
        raise Refusal(404, f"No such {kind}")
    return matches[0]


def _passes(labels, query):
    wanted = [each.partition("=") for each in json.loads(query.get("filters", "{}")).get("label", [])]
    return all(name in labels and (not sign or labels[name] == value) for name, sign, value in wanted)


def _archive(container, path):
    if path not in container.files:
        raise Refusal(404, f"Could not find the file {path} in the container")
    member, packed = tarfile.TarInfo(path.rpartition("/")[2]), io.BytesIO()
    member.size = len(container.files[path])
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(container.files[path]))
    return packed.getvalue()
