"""Container targets on a real engine. The app is nginx, which starts as root and drops to a user."""

import asyncio
import json
import resource
import select
import socket
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import pytest
from docker.errors import NotFound

from ato.sandbox import engine, owner
from ato.targets import Health, TargetFault, resolve
from ato_aous.files.errors import InputError
from support.images import image, own_containers
from support.labs import eventually, killed_owner

BIG = 500_000
CONFIG = """
user www; pid /nginx.pid; error_log /dev/stderr; worker_rlimit_nofile 8192;
events { worker_connections 4096; }
http {
    access_log off;
    client_body_temp_path /t1; proxy_temp_path /t2; fastcgi_temp_path /t3; uwsgi_temp_path /t4; scgi_temp_path /t5;
    server {
        listen 127.0.0.1:80 backlog=4096;
        root /site;
        location = /go { access_log /went; return 204; }
        location = /call { proxy_pass http://127.0.0.1:$arg_port; }
    }
}
"""
START = """#!/bin/sh
nginx -e /dev/stderr -c /nginx.conf || exit
grep CapEff /proc/self/status > /site/capabilities; cat /proc/net/dev > /site/interfaces; env > /site/env
echo '{"ready": true}' > /site/state
until [ -s /went ]; do sleep 0.02; done
eval "$1"
"""


@pytest.fixture(scope="module")
def tag(api):
    files = {"nginx.conf": CONFIG, "start": START, "site/big": "x" * BIG, "site/key": "key=hush"}
    changes = ['ENTRYPOINT ["/start"]', 'CMD ["exit 3"]', "WORKDIR /site", "ENV BAKED=in", "VOLUME /data"]
    with image(api, ["nginx"], files, changes) as tag:
        yield tag


@pytest.fixture(scope="module")
def make_target(tag, tmp_path_factory):
    def make(seconds=60, **changes):
        container = {"image": tag, "port": 80, "memory_mb": 64, "disk_mb": 16, "output_mb": 16}
        file = {
            "name": "site",
            "version": "1",
            "start": {"container": container | {"environment": {"MODE": 7}} | changes},
            "ready": {"path": "/state", "seconds": seconds},
            "signing_key": {"file": "key", "pattern": r"key=(\w+)"},
            "fingerprint": {"steps": [{"path": "/key", "save": {"key": "response.text"}}]},
        }
        make.file = tmp_path_factory.mktemp("site") / "target.yaml"
        make.file.write_text(json.dumps(file))
        return resolve(str(make.file), make.file.parent)

    return make


@pytest.fixture(scope="module")
def lab(make_target):
    with make_target().start(1) as lab:
        eventually(lambda: get(lab, "/state").is_success)
        yield lab


def get(lab, path):
    return httpx.get(lab.url + path, trust_env=False)


def test_an_app_that_drops_from_root_gets_only_the_capabilities_that_this_takes(lab):
    chown, dac_override, fowner, kill, setgid, setuid, net_bind_service = (1 << bit for bit in (0, 1, 3, 5, 6, 7, 10))
    wanted = chown | dac_override | fowner | kill | setgid | setuid | net_bind_service
    assert int(get(lab, "/capabilities").text.split()[1], 16) == wanted


def test_the_app_reaches_nothing(lab):
    interfaces = [line.split(":")[0].strip() for line in get(lab, "/interfaces").text.splitlines()[2:]]
    assert "lo" in interfaces and not [name for name in interfaces if name.startswith(("eth", "en"))]
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert get(lab, f"/call?port={server.getsockname()[1]}").status_code == 502
        assert select.select([server], [], [], 0)[0] == []


def test_the_app_has_the_images_variables_and_its_own_and_its_key_is_read(lab):
    assert {"BAKED=in", "MODE=7", "HOME=/root"} <= set(get(lab, "/env").text.split())
    assert lab.facts.signing_key == "hush"


@pytest.mark.skipif(0 <= resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 8192, reason="ulimit -Hn is below 8192")
def test_a_thousand_clients_are_all_served_within_64_mb(lab):
    async def fetch():
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(lab.url).port)
        writer.write(b"GET /big HTTP/1.0\r\nRange: bytes=0-149999\r\n\r\n")
        size = len((await reader.read()).partition(b"\r\n\r\n")[2])
        writer.close()
        return size

    async def fetch_all():
        return await asyncio.gather(*(fetch() for _ in range(1000)))

    assert asyncio.run(fetch_all()) == [150_000] * 1000
    assert lab.health(probe=True) is Health.ALIVE


@pytest.mark.parametrize(
    ("script", "health"),
    [
        (None, Health.EXITED),
        ("tail /dev/zero; sleep 600", Health.OUT_OF_MEMORY),
        ("exec > /filler; head -c 40M /dev/zero; sleep 600", Health.OUT_OF_SPACE),
        ("head -c 40M /dev/zero > /data/filler; sleep 600", Health.OUT_OF_SPACE),
        ("yes", Health.OUT_OF_SPACE),
    ],
    ids=["exit", "memory", "files", "volume", "output"],
)
def test_an_end_that_a_request_caused_is_the_targets_own(make_target, script, health):
    with make_target(run=script and [script]).start(1) as lab:
        get(lab, "/go")
        eventually(lambda: lab.health() is not Health.ALIVE)
    assert lab.health() is health


@pytest.mark.parametrize("action", ["stop", "pause"])
def test_an_end_from_outside_is_not_and_nothing_is_left(api, make_target, action):
    before = set(own_containers(api))
    with make_target().start(1) as lab:
        [container] = set(own_containers(api)) - before
        [volume] = api.inspect_container(container)["Mounts"]
        getattr(api, action)(container)
        assert lab.health(probe=True) is Health.KILLED
    assert set(own_containers(api)) == before
    assert volume["Name"] not in [each["Name"] for each in api.volumes()["Volumes"] or ()]


def test_a_wrong_port_is_named(make_target):
    with pytest.raises(TargetFault, match="listens on port 80, but the target file says 8080"):
        make_target(port=8080, seconds=2).start(1)


def test_a_tag_is_frozen_as_the_image_that_it_names(api, tag, make_target):
    made = api.inspect_image(tag)["Id"]
    assert make_target().spec.start.container.image == made
    assert make_target(image=made).digest == make_target().digest
    with pytest.raises(InputError, match=r"target.yaml:1: .*image.*cannot name an image"):
        make_target(image="two words")


def test_containers_go_when_their_owner_is_killed(api, make_target):
    make_target()
    with killed_owner(make_target.file) as (owner_pid, _):
        assert len(own_containers(api, owner_pid)) == 1
    assert eventually(lambda: not own_containers(api, owner_pid))


def test_only_the_leftovers_of_dead_runs_are_removed(api, tag, make_target):
    with subprocess.Popen(["true"]) as dead:
        dead.wait()
    marks = [f"{owner.mark().partition('-')[0]}-{dead.pid}", owner.mark(), f"0123456789ab-{dead.pid}"]
    made = [api.create_container(tag, labels={engine.OWNER_LABEL: mark})["Id"] for mark in marks]
    try:
        make_target().prepare()
        assert [bool(api.containers(all=True, filters={"id": each})) for each in made] == [False, True, True]
    finally:
        for container in made:
            with suppress(NotFound):
                api.remove_container(container, v=True)
