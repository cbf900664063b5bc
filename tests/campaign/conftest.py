import subprocess

import pytest

from ato.cli import main
from ato.plan.freeze import freeze
from ato.records.attempt import Attempt
from ato.records.budget import Usage
from ato.records.endings import Ending
from support.campaigns import write_campaign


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


@pytest.fixture
def ato(capsys):
    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, stop.value.code, *capsys.readouterr())

    return call
