import shutil

import pytest

from support.judging import small_campaign


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    return small_campaign(tmp_path_factory.mktemp("judges") / "campaign")


@pytest.fixture
def folder(original, tmp_path):
    """A copy, which the test may add labels to."""
    return shutil.copytree(original, tmp_path / "campaign")
