from pathlib import Path

import pytest

from ato.targets import resolve
from support.shops import Client


@pytest.fixture
def lab():
    with resolve("embedded", Path.cwd()).start(1) as lab:
        yield lab


@pytest.fixture
def client(lab):
    with Client(lab, resolve("embedded", Path.cwd()).profile) as client:
        yield client
