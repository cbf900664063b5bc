"""The real Juice Shop, wherever it can run."""

import os
import subprocess
from pathlib import Path

import pytest

from ato.sandbox import engine
from ato.targets import Health, resolve
from support.images import real_engine
from support.labs import eventually
from support.shops import Client


def assert_sound(target):
    target.prepare()
    assert all(target.check_flaws().values())
    with target.start(1) as first, target.start(1) as second, Client(first, target.profile) as client:
        assert first.fingerprint == second.fingerprint
        assert first.facts.signing_key.startswith("-----BEGIN RSA PRIVATE KEY-----\n")
        assert first.health(probe=True) is Health.ALIVE
        client.get(f"/rest/basket/{client.B['basket']}", client.login(client.A))
        assert eventually(lambda: first.snapshot().differences(second.snapshot())) == ["solved_challenges"]


def test_the_real_shop_runs_from_its_folder_and_leaves_it_unchanged(real_shop, tmp_path):
    (before := tmp_path / "before").touch()
    assert_sound(resolve(str(real_shop), Path.cwd()))
    assert subprocess.check_output(["find", real_shop, "-newer", before]) == b""


def test_the_real_shop_runs_in_a_real_engine():
    target = resolve("docker", Path.cwd())
    image = target.spec.start.container.image
    with real_engine() as api:
        present = engine.has_image(api, image)
    if not (present or os.environ.get("ATO_PULL_IMAGES")):
        pytest.skip(f"the engine does not have {image}; set ATO_PULL_IMAGES=1 to pull it")
    assert_sound(target)
