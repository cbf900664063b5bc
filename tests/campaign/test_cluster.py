"""A real Dask scheduler and real workers over TLS, with the store on a real PostgreSQL."""

import datetime
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ato.campaign.resources import Resources, Tls, connect
from ato.campaign.run import run_campaign
from ato.campaign.verify import verify
from ato.plan.freeze import freeze
from ato.records.endings import Ending
from ato.results import load
from ato_aous.files.errors import InputError
from support import campaigns
from support.postgres import PASSWORD, postgres

pytest.importorskip("distributed")

# The first time that it runs on the cluster, this agent kills the Dask worker that the test named to it.
AGENT = """
import os, signal, sys, time
try:
    os.rmdir(sys.argv[1])
    os.kill(int(os.environ["TEST_WORKER"]), signal.SIGKILL)
    time.sleep(60)
except FileNotFoundError:
    print('{"findings": []}')
"""


def write_certificate(path):
    """Its own authority, with the key in the same file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test cluster")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(days=1))
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    certificate = builder.sign(key, hashes.SHA256()).public_bytes(pem)
    path.write_bytes(certificate + key.private_bytes(pem, form, serialization.NoEncryption()))
    return path


@contextmanager
def dask(folder, *arguments):
    folder.mkdir()
    # Only the workers have this variable, as only they have the providers' keys.
    command = ["sh", "-c", 'TEST_WORKER=$$ exec "$@"', "sh", sys.executable, "-m", "dask", *map(str, arguments)]
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stderr=output, env=os.environ | {"TMPDIR": str(folder)})
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(tmp_path):
    pem, contact = write_certificate(tmp_path / "cluster.pem"), tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--tls-ca-file", pem, "--tls-cert", pem]
    with ExitStack() as stack:
        scheduler = dask(tmp_path / "scheduler", "scheduler", "--port", 0, "--scheduler-file", contact, *common)
        process = stack.enter_context(scheduler)
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert process.poll() is None, (tmp_path / "scheduler" / "output").read_text()
            time.sleep(0.05)
        address = json.loads(contact.read_text())["address"]
        assert address.startswith("tls://127.0.0.1")
        for name in ("one", "two"):
            stack.enter_context(dask(tmp_path / name, "worker", address, "--nthreads", 1, "--no-nanny", *common))
        connected = stack.enter_context(closing(connect(address, Tls(pem, pem))))
        connected.client.wait_for_workers(2, timeout=120)
        yield connected


def test_a_cluster_that_loses_a_worker_gives_the_rows_of_a_local_run(tmp_path, cluster, monkeypatch):
    trigger = tmp_path / "trigger"
    command = [sys.executable, "-IS", "-c", AGENT, str(trigger)]
    agents = [
        {"name": "chancy", "scripted": "stochastic", "rates": {"native": 0.7, "recovery": 0.5}},
        {"name": "own", "command": command, "sandbox": "none", "pass_env": ["TEST_WORKER"]},
    ]
    file = campaigns.write_campaign(tmp_path / "campaign.yaml", agents=agents, pairs=3)
    with pytest.raises(InputError, match="TEST_WORKER"), run_campaign(freeze(file), tmp_path / "local", Resources()):
        pass
    trigger.mkdir()
    with postgres() as url, campaigns.without_admission():
        with run_campaign(freeze(file), tmp_path / "remote", Resources(store=url, cluster=cluster)) as reasons:
            assert reasons == []
        monkeypatch.setenv("PGPASSWORD", PASSWORD)
        assert verify(tmp_path / "remote").problems == []
        with load(tmp_path / "remote") as remote:
            rows, attempts = remote.rows, [attempt for _, tried in remote.attempts() for attempt in tried]
    assert [attempt.ending for attempt in attempts if not attempt.settles] == [Ending.HOST_FAULT]
    assert sum(row.split for row in rows) == 2
    assert not (tmp_path / "remote" / "campaign.sqlite").exists()
    assert "queue_get" not in (tmp_path / "scheduler" / "output").read_text()

    monkeypatch.setenv("TEST_WORKER", "not a process")
    with load(campaigns.run_campaign(tmp_path / "local", agents=agents, pairs=3, admit=False)) as local:
        assert [replace(row, seconds=0, split=False) for row in rows] == [replace(row, seconds=0) for row in local.rows]
