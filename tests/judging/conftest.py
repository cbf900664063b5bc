import shutil

import pytest

import ato
from support.judging import gullible_second, panel, small_campaign
from support.provider import Provider


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    return small_campaign(tmp_path_factory.mktemp("judges") / "campaign")


@pytest.fixture
def folder(original, tmp_path):
    """A copy, which the test may add labels to."""
    return shutil.copytree(original, tmp_path / "campaign")


@pytest.fixture(scope="session")
def judged_original(original, tmp_path_factory):
    folder = shutil.copytree(original, tmp_path_factory.mktemp("judged") / "campaign")
    with Provider(gullible_second) as provider:
        ato.judge(folder, labels="models", judges=panel(provider, reports_only=True))
    return folder


@pytest.fixture
def judged(judged_original, tmp_path):
    """A copy with the label set `models`, on one of whose packets the judges differed."""
    return shutil.copytree(judged_original, tmp_path / "judged")
