"""The guide, followed as it is written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import ato as library

GUIDE = (Path(__file__).parents[2] / "docs" / "guide.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_the_guide_leads_from_an_agent_to_its_report(ato, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_agent.py").write_text(blocks("python")[0])
    Path("campaign.yaml").write_text(blocks("yaml")[0].replace("pairs: 8", "pairs: 1"))
    printed = ""
    for line in "".join(blocks("console")).splitlines():
        if not line.startswith("$ ato doctor"):
            done = ato(*shlex.split(line)[2:])
            assert done.returncode == 0, done.stderr
            printed += done.stdout
    assert [line for line in blocks("text")[0].splitlines() if line not in printed] == ["  …"]
    missed = [row for row in library.episode_records("runs/campaign") if row["outcome"] != "grounded"]
    assert [(row["agent"], row["condition"]) for row in missed] == [("mine", "ato")]
    assert Path("runs/campaign/paper/methods.md").is_file()
