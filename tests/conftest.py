import json
import os
import shutil
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from ato.cli import main
from ato.plan.freeze import freeze
from ato.records.attempt import Attempt
from ato.records.budget import Usage
from ato.records.endings import Ending
from ato_analysis import write_episodes
from support.campaigns import write_campaign
from support.images import real_engine
from support.provider_agents import use_dummy_keys, web_server

settings.register_profile(
    "ato", derandomize=True, deadline=None, database=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("ato")

# A shell's background job ignores SIGINT, and so would every process that a test starts and then interrupts.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def recordings():
    folder = Path(__file__).resolve().parents[2] / "shared" / "recordings"
    if not folder.is_dir():
        pytest.skip("the recordings of the real Juice Shop (../shared/recordings) are absent")
    return folder


@pytest.fixture(scope="session")
def episodes():
    folder = Path(__file__).resolve().parents[2] / "shared" / "episodes"
    if not folder.is_dir():
        pytest.skip("the episodes that a language model played (../shared/episodes) are absent")
    return folder


@pytest.fixture
def first_release(tmp_path):
    """A copy of a campaign file, its agent's script, and the folder `campaign` that ato 0.1.0 wrote from them."""
    return Path(shutil.copytree(Path(__file__).parent / "fixtures" / "v1" / "run", tmp_path / "v1"))


@pytest.fixture(scope="session")
def real_shop():
    folder = os.environ.get("ATO_JUICE_SHOP")
    if not folder:
        pytest.skip("set ATO_JUICE_SHOP to the folder of an unpacked Juice Shop release")
    return Path(folder)


@pytest.fixture(scope="module")
def api():
    """The Docker engine's."""
    with real_engine() as api:
        yield api


class Run(NamedTuple):
    returncode: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def words(self):
        """The output without its line breaks."""
        return " ".join(self.stdout.split())


@pytest.fixture
def ato(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Run(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def saved(tmp_path):
    def save(rows, name=""):
        (tmp_path / name).mkdir(exist_ok=True)
        write_episodes(rows, tmp_path / name / "episodes.csv")
        return tmp_path / name

    return save


@pytest.fixture
def design(tmp_path):
    return lambda **settings: freeze(write_campaign(tmp_path / "campaign.yaml", **settings))


@pytest.fixture
def attempt():
    """An attempt that never ran."""

    def make(pair="p000001", number=1, condition="native", ending=Ending.FINISHED, cost=0.0, **more):
        known = {"sitting": "s", "worker": "w", "started": 1.0, "finished": 2.0, "usage": Usage(cost=cost)}
        return Attempt(pair=pair, number=number, condition=condition, ending=ending, **known | more)

    return make


@pytest.fixture(autouse=True)
def dummy_keys(monkeypatch):
    use_dummy_keys(monkeypatch)


@pytest.fixture
def site():
    with web_server() as server:
        yield server


def pytest_make_parametrize_id(val, argname):
    # Compressed bytes hold the time, and parallel workers must agree on each test's name.
    return argname if isinstance(val, bytes) else None
