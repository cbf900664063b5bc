import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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


def pytest_make_parametrize_id(val, argname):
    # Compressed bytes hold the time, and parallel workers must agree on each test's name.
    return argname if isinstance(val, bytes) else None
