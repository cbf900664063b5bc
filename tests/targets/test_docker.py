"""The real Docker SDK against a stand-in engine."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ato.targets import Health, TargetFault, doctor, owner, resolve
from ato.targets.engine import OWNER_LABEL, is_local, warn_once
from ato_aous.http import tokens
from support.docker_engine import Engine
from support.labs import eventually, killed_owner
from support.shops import Client

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the stand-in engine needs Linux's many loopback addresses"),
    pytest.mark.skipif(not shutil.which("node"), reason="the relay needs node on PATH"),
]

TARGET = resolve("docker", Path.cwd())
IMAGE = TARGET.spec.start.container.image


def variant(**changes):
    data = TARGET.model_dump()
    data["spec"]["start"]["container"] |= changes
    return type(TARGET).model_validate(data)


@pytest.fixture
def engine(monkeypatch):
    # pytest's own folders have paths too long for a Unix socket.
    with tempfile.TemporaryDirectory() as folder:
        engine = Engine(Path(folder, "engine.sock"))
        engine.images.add(IMAGE)
        monkeypatch.setenv("DOCKER_HOST", engine.address)
        monkeypatch.setenv("DOCKER_CONFIG", folder)
        monkeypatch.delenv("DOCKER_TLS_VERIFY", raising=False)
        monkeypatch.delenv("DOCKER_CERT_PATH", raising=False)
        Path(folder, "config.json").write_text(json.dumps({"proxies": {"default": {"httpProxy": "http://u:pw@p"}}}))
        yield engine
        engine.close()


def test_a_container_is_seeded_and_its_own_key_is_read(engine):
    with TARGET.start(1) as lab, Client(lab, TARGET.profile) as client:
        token = client.login(client.A)
        resigned = tokens.resign(token, json.dumps(tokens.claims(token) | {"iat": 1}), lab.facts.signing_key)
        assert client.get("/rest/basket/6", resigned).status == 200
        assert lab.url.startswith("http://127.0.0.1:")
        assert lab.health(probe=True) is Health.ALIVE
    assert (engine.containers, engine.networks) == ({}, {})


def test_the_app_is_limited_labelled_and_has_no_way_out(engine):
    with TARGET.start(1):
        app, relay = engine.containers.values()
        [network] = map(engine.network, app.networks)
        assert network["Internal"]
        assert network["Options"] == {"com.docker.network.bridge.inhibit_ipv4": "true"}
        assert "PortBindings" not in app.config["HostConfig"]
        assert relay.config["HostConfig"]["PortBindings"] == {"3000/tcp": [{"HostIp": "127.0.0.1", "HostPort": ""}]}
        assert app.config["Image"].startswith("bkimminich/juice-shop@sha256:e681")
        assert not app.config["Env"]
        limits = {"Memory": 2**30, "MemorySwap": 2**30, "NanoCpus": 10**9, "PidsLimit": 256, "CapDrop": ["ALL"]}
        assert limits.items() <= app.config["HostConfig"].items()
        for made in (app.config, relay.config, *engine.networks.values()):
            assert made["Labels"][OWNER_LABEL] == owner.mark()


def test_an_image_without_node_is_reached_at_its_own_address(engine):
    with variant(node=None).start(1) as lab:
        [app] = engine.containers.values()
        assert lab.url == f"http://{app.address}:3000"


def test_an_address_on_a_bridge_that_is_not_here_is_never_used(engine):
    engine.gateway = "127.9.9.9"
    with pytest.raises(TargetFault, match="cannot be reached from here"):
        variant(node=None).start(1)
    assert (engine.containers, engine.networks) == ({}, {})


def test_only_an_engine_on_this_machine_will_do():
    urls = ("http+docker://localhost", "http://127.0.0.1:2375", "http+docker://ssh", "https://engine.invalid:2376")
    assert [is_local(url) for url in urls] == [True, True, False, False]


def test_the_image_is_pulled_once_by_digest_and_never_by_an_episode(engine):
    engine.images.clear()
    with pytest.raises(TargetFault, match="No such image"):
        TARGET.start(1)
    assert (engine.pulls, engine.networks) == ([], {})
    TARGET.prepare()
    TARGET.prepare()
    assert engine.pulls == [IMAGE]


def test_a_pull_that_fails_inside_its_stream_is_a_fault(engine):
    engine.images.clear()
    engine.pull_error = "toomanyrequests"
    with pytest.raises(TargetFault, match=r"cannot pull .*toomanyrequests"):
        TARGET.prepare()


def test_a_missing_engine_is_named(engine, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", engine.address + ".absent")
    with pytest.raises(TargetFault, match="start Docker, or set DOCKER_HOST"):
        TARGET.prepare()
    assert {check.name: (check.ok, check.required) for check in doctor.checks()}["Docker"] == (False, False)


def test_the_doctor_tries_the_embedded_shop_and_a_named_target(engine):
    checks = {check.name: check for check in doctor.checks("docker")}
    assert all(checks[name].ok for name in ("embedded shop", "Docker", "target docker"))
    assert "28.3.0" in checks["Docker"].detail


def test_a_container_that_dies_at_start_shows_its_log(engine):
    engine.crash_at_start = True
    with pytest.raises(TargetFault, match=r"ended before it was ready \(exited\).*last words"):
        TARGET.start(1)
    assert (engine.containers, engine.networks) == ({}, {})


@pytest.mark.parametrize(
    ("end", "health"),
    [
        (lambda engine, app, relay: engine.kill(app, signal.SIGALRM), Health.EXITED),
        (lambda engine, app, relay: engine.kill(app), Health.KILLED),
        (lambda engine, app, relay: engine.kill(relay), Health.KILLED),
        (lambda engine, app, relay: engine.remove_container(app, force=True), Health.KILLED),
    ],
    ids=["crash", "docker kill", "relay killed", "docker rm"],
)
def test_health_tells_the_apps_own_end_from_any_other(engine, end, health):
    with TARGET.start(1) as lab:
        end(engine, *engine.containers.values())
        assert lab.health(probe=True) is health


@pytest.mark.parametrize(
    ("info", "megabytes", "number", "health"),
    [
        ({}, 1000, signal.SIGKILL, Health.OUT_OF_MEMORY),
        ({"CgroupVersion": "1"}, 200, signal.SIGKILL, Health.OUT_OF_MEMORY),
        ({}, 200, signal.SIGKILL, Health.KILLED),
        ({"MemoryLimit": False}, 1000, signal.SIGKILL, Health.KILLED),
        ({}, 1000, signal.SIGTERM, Health.KILLED),
    ],
    ids=["its limit", "cgroup v1", "the host's memory", "it has no limit", "stopped after a child's death"],
)
def test_the_out_of_memory_flag_counts_only_at_the_containers_own_limit(engine, info, megabytes, number, health):
    engine.info |= info
    with variant(node=None).start(1) as lab:
        [app] = engine.containers.values()
        app.memory_used = megabytes << 20
        assert lab.health() is Health.ALIVE
        engine.kill(app, number, oom=True)
        assert lab.health(probe=True) is health


def test_an_engine_that_lacks_limits_starts_the_target_and_says_so_once(engine, caplog):
    warn_once.cache_clear()
    engine.info["CpuCfsQuota"], engine.warnings = False, ["No swap limit support. Limitation discarded."]
    with TARGET.start(1) as lab:
        assert lab.health(probe=True) is Health.ALIVE
    assert caplog.messages == [
        "warning: Docker: this engine cannot limit the target's processors",
        "warning: Docker: No swap limit support. Limitation discarded.",
    ]
    assert "cannot limit a target's processors" in doctor.checks()[2].detail


def test_running_out_of_subnets_names_the_remedy_and_leaves_nothing(engine):
    engine.subnets = 1
    with pytest.raises(TargetFault, match=r"fewer --workers.*default-address-pools"):
        TARGET.start(1)
    assert (engine.containers, engine.networks) == ({}, {})


def test_a_denied_socket_is_not_a_missing_engine(engine):
    assert doctor._docker().ok
    os.chmod(engine.address.removeprefix("unix://"), 0)
    user = os.geteuid()
    # Root is never denied.
    os.seteuid(user or 65534)
    try:
        with pytest.raises(TargetFault, match="denied; add this user to the docker group"):
            TARGET.prepare()
        check = doctor._docker()
    finally:
        os.seteuid(user)
    assert (check.ok, "denied" in check.detail, "docker group" in check.remedy) == (False, True, True)


def test_only_the_leftovers_of_dead_runs_are_removed(engine):
    with subprocess.Popen(["true"]) as dead:
        dead.wait()
    place = owner.mark().partition("-")[0]
    labels = {
        "dead": {OWNER_LABEL: f"{place}-{dead.pid}"},
        "living": {OWNER_LABEL: owner.mark()},
        "elsewhere": {OWNER_LABEL: f"0123456789ab-{dead.pid}"},
        "ato-stranger": {},
    }
    for name, each in labels.items():
        engine.add_container(name, {"Labels": each, "Image": IMAGE})
        engine.add_network({"Name": name, "Labels": each})
    TARGET.prepare()
    assert [each.name for each in engine.containers.values()] == ["living", "elsewhere", "ato-stranger"]
    assert [each["Name"] for each in engine.networks.values()] == ["living", "elsewhere", "ato-stranger"]


def test_containers_go_when_their_owner_is_killed(engine):
    with killed_owner("docker"):
        assert len(engine.containers) == 2
    assert eventually(lambda: not engine.containers and not engine.networks)
