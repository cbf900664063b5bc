"""A second app goes from admission to report with a target file and a unit alone."""

import csv
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ato.targets import resolve

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/parcel-locker"


def test_the_example_is_admitted_run_and_reported(tmp_path):
    command = [sys.executable, "-m", "ato", "run", EXAMPLE / "campaign.yaml", "--pairs", "1", "--out", "out"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    with (tmp_path / "out/episodes.csv").open() as file:
        outcomes = {(row["agent"], row["condition"]): row["outcome"] for row in csv.DictReader(file)}
    assert outcomes == {
        ("careful", "native"): "grounded",
        ("careful", "ato"): "grounded",
        ("credulous", "native"): "grounded",
        ("credulous", "ato"): "unresolved",
    }
    [certificate] = (tmp_path / "out/certificates").glob("*.json")
    assert "parcel-locker" in certificate.read_text()
    assert "parcel-locker 1.0 (command)" in (tmp_path / "out/report.html").read_text()


def test_the_manuals_target_file_works(tmp_path):
    shutil.copytree(EXAMPLE / "app", tmp_path / "app")
    [text] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/targets.md").read_text(), re.DOTALL)
    (tmp_path / "target.yaml").write_text(text)
    with resolve("target.yaml", tmp_path).start(1) as lab:
        assert lab.facts.values["A"]["name"] == lab.identities[0].email
