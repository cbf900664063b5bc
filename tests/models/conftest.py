import pytest

from support.provider_agents import use_dummy_keys


@pytest.fixture(autouse=True)
def dummy_keys(monkeypatch):
    use_dummy_keys(monkeypatch)
