from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from ato.targets import resolve
from ato_addons.proxy import Proxy
from ato_aous.catalog import load_unit


@pytest.fixture(scope="session")
def play(tmp_path_factory):
    """Opens an episode on the embedded shop: a client, A's and B's headers, and the path of the log."""
    target = resolve("embedded", Path())

    @contextmanager
    def play(unit, condition="ato"):
        log = tmp_path_factory.mktemp("episode") / "exchanges.log"
        with (
            target.start(1) as lab,
            Proxy(load_unit(unit), target.profile, lab.facts, condition, upstream=lab.url, log=log) as proxy,
        ):
            logins = ({"email": user.email, "password": user.password} for user in lab.identities)
            answers = [httpx.post(f"{lab.url}/rest/user/login", json=login, trust_env=False) for login in logins]
            users = [{"Authorization": f"Bearer {answer.json()['authentication']['token']}"} for answer in answers]
            with httpx.Client(base_url=proxy.url, trust_env=False) as client:
                yield client, *users, log

    return play
