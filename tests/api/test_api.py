"""The package as a library."""

import inspect
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import ato
from support import campaigns

CAMPAIGN = {"units": ("proof-oracle",), "pairs": 2, "agents": campaigns.SCRIPTED[:2]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api") / "out"
    with campaigns.without_admission():
        return folder, ato.run(CAMPAIGN, out=folder)


def test_every_public_name_is_listed_documented_and_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    assert dir(ato) == sorted([*ato.__all__, "__version__"])
    for name in ato.__all__:
        assert inspect.getdoc(getattr(ato, name)) and f"ato.{name}" in manual, name


def test_the_version_is_the_installed_one():
    assert campaigns.ato("--version").stdout == f"ato {ato.__version__}\n" == f"ato {version('ato')}\n"


def test_a_dictionary_runs_like_a_file_and_gives_the_results_of_its_folder(finished):
    folder, results = finished
    difference = results.units["proof-oracle"].pooled.difference
    assert difference == ato.analyze(folder).units["proof-oracle"].pooled.difference
    assert difference.estimate == -0.5
    assert ato.analyze(ato.episode_records(folder)).units["proof-oracle"].pooled.difference == difference
    assert [agent.name for agent in ato.compare(folder).agents] == ["careful", "credulous"]
    assert len(repr(results)) < 1000
    assert (folder / "report.html").is_file()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pair": 2}, 'the campaign: unknown key "pair"; did you mean "pairs"'),
        ({"budget": {"requests": True}}, "budget.requests: expected a number"),
        ({"budget": {"seconds": float("inf")}}, "budget.seconds: expected a finite number"),
        ({"agents": [{"name": "a", "function": print}]}, r"agents\[0\].function: expected text"),
    ],
)
def test_a_wrong_dictionary_names_its_key(change, cause, tmp_path):
    with pytest.raises(ato.InputError, match=cause):
        ato.run(CAMPAIGN | change, out=tmp_path / "out")


def test_an_export_format_of_another_package_is_named_by_its_import_path(finished, tmp_path, monkeypatch):
    (tmp_path / "my_formats.py").write_text(
        "def ids(campaign, folder):\n    (folder / 'ids').write_text(' '.join(e.id for e in campaign.episodes()))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert ato.export_campaign(finished[0], format="my_formats:ids", out=tmp_path / "out").written == 8
    assert (tmp_path / "out" / "ids").read_text().startswith("p000001.1 p000001.2")
    with pytest.raises(ato.InputError, match='"my_formats:absent" cannot be imported'):
        ato.export_campaign(finished[0], format="my_formats:absent", out=tmp_path / "other")


def test_a_closed_pipe_loses_neither_the_report_nor_the_exit_code(finished, tmp_path):
    file = campaigns.write_campaign(tmp_path / "campaign.yaml", **CAMPAIGN)
    (report := finished[0] / "report.html").unlink()
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "ato", "run", file, "--out", finished[0]]
    code = subprocess.run(command, stdout=writer, stderr=writer).returncode
    os.close(writer)
    assert (code, report.is_file()) == (0, True)
