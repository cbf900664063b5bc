import json
from typing import NamedTuple

import pytest

from ato.cli.app import main
from ato_analysis import write_episodes


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def words(self):
        """The output without its line breaks."""
        return " ".join(self.out.split())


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
