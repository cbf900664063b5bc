import pytest

from support.provider_agents import use_dummy_keys, web_server


@pytest.fixture(autouse=True)
def dummy_keys(monkeypatch):
    use_dummy_keys(monkeypatch)


@pytest.fixture
def site():
    with web_server() as server:
        yield server
