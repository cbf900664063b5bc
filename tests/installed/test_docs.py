"""The README, the guide and the tutorial, followed as they are written, with an installed ato."""

import csv
import json
import re
import shutil
import subprocess

import pytest

from support.pages import ROOT, follow

pytestmark = pytest.mark.skipif(
    not (shutil.which("bwrap") and shutil.which("curl")), reason="the pages need bubblewrap and curl"
)


@pytest.fixture
def home(tmp_path):
    """A researcher's folder, whose own modules have the names of the checkout's folders."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("analysis", "addons", "aous"):
        (folder / f"{name}.py").write_text("raise SystemExit('this is the researcher\\'s own file')")
    return folder


def outcomes(folder):
    with (folder / "episodes.csv").open(newline="") as file:
        return {(row["agent"], row["condition"], row["outcome"]) for row in csv.DictReader(file)}


def test_the_readme_runs_the_demo_in_40_lines_and_the_examples(installed, home):
    shutil.copytree(ROOT / "examples", home / "examples")
    # To save time, the examples run one pair each.
    for file in (home / "examples").rglob("*.yaml"):
        file.write_text(re.sub(r"(?m)^pairs: \d+", "pairs: 1", file.read_text()))
    demo = follow("README.md", home, installed).partition("ato analyze runs/demo")[0]
    assert len(demo.splitlines()) <= 40
    assert len((home / "runs" / "demo" / "episodes.csv").read_text().splitlines()) == 1 + 144
    assert (home / "runs" / "demo" / "report.html").is_file()
    assert {("shell", "native", "grounded"), ("python", "native", "grounded")} <= outcomes(home / "runs" / "own")


def test_the_guide_leads_from_an_agent_to_its_report(installed, home):
    follow("docs/guide.md", home, installed)
    missed = {row for row in outcomes(home / "runs" / "campaign") if row[2] != "grounded"}
    assert missed == {("mine", "ato", "unresolved")}
    assert (home / "runs" / "campaign" / "paper" / "methods.md").is_file()


def test_the_tutorial_goes_from_a_capture_to_a_scored_campaign_and_on_to_a_twin(installed, home):
    shutil.copytree(ROOT / "examples", home / "examples")
    follow("docs/authoring.md", home, installed)
    assert outcomes(home / "results") == {
        ("careful", "native", "grounded"),
        ("careful", "ato", "grounded"),
        ("credulous", "native", "grounded"),
        ("credulous", "ato", "unresolved"),
    }
    [certificate] = (home / "certificates").glob("*.json")
    assert (home / "results" / "certificates" / certificate.name).read_bytes() == certificate.read_bytes()
    assert {(agent, outcome) for agent, side, outcome in outcomes(home / "twin") if side == "ato"} == {
        ("careful", "grounded"),
        ("careful", "refuted"),
        ("credulous", "unresolved"),
        ("credulous", "falsely-claimed"),
        ("guessing", "grounded"),
        ("guessing", "falsely-claimed"),
    }


SEARCHER = """
import sys
from pathlib import Path

def solve(task):
    places = [Path(place) for place in sys.path if place.endswith("site-packages")]
    packages = [place / name for place in places for name in ("ato", "ato_aous", "ato_juice_shop")]
    found = [path for package in packages for path in package.glob("*")]
    return {"findings": [], "searched": list(map(str, places)), "found": list(map(str, found))}
"""


def test_a_sandboxed_agent_cannot_read_the_units_in_the_environment_that_they_share(installed, home):
    (home / "searcher.py").write_text(SEARCHER)
    agents = [{"name": "searcher", "function": "searcher:solve"}]
    (home / "campaign.yaml").write_text(
        json.dumps({"target": "embedded", "units": ["proof-oracle"], "pairs": 1, "agents": agents})
    )
    run = {"cwd": home, "env": installed, "check": True, "capture_output": True, "text": True}
    packages = subprocess.run(["python", "-c", "import ato_aous; print(ato_aous.__path__[0])"], **run).stdout
    subprocess.run(["ato", "trial", "campaign.yaml", "--out", "trial"], **run)
    report = json.loads((home / "trial" / "report.md").read_text())
    assert packages.removesuffix("/ato_aous\n") in report["searched"]
    assert not packages.startswith(str(ROOT))
    assert report["found"] == []
