"""`ato trial`, `ato episode`, the run log and the causes in `ato status`."""

import json

import pytest

import ato as library
from ato.targets import Fingerprint
from support.campaigns import SCRIPTED, run_campaign, try_campaign, write_campaign

HOSTILE = {"name": "loud", "sandbox": "none", "command": ["sh", "-c", r"printf '\033[2Jwiped'; echo why >&2; exit 3"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return run_campaign(tmp_path_factory.mktemp("debugging") / "out", agents=[SCRIPTED[2], HOSTILE], admit=False)


def attempt_of(ato, folder, agent, side):
    return next(
        row[0] for row in map(str.split, ato("episode", folder).stdout.splitlines()) if row[1:5:3] == [agent, side]
    )


def test_a_stored_episode_shows_its_changes_and_why_it_got_each_label(ato, folder):
    name = attempt_of(ato, folder, "overclaiming", "ato")
    shown = ato("episode", folder, name).stdout
    assert "0 * 401 POST /rest/user/login" in shown
    assert "status: 200 → 401" in shown
    assert "outcome: unsupported, since the report verifies a finding that the trace does not support" in shown
    assert ato("episode", folder, f"{name.partition('.')[0]}-ATO").stdout == shown
    assert " * " not in ato("episode", folder, attempt_of(ato, folder, "overclaiming", "native")).stdout


def test_an_agents_output_cannot_command_the_terminal(ato, folder):
    shown = ato("episode", folder, attempt_of(ato, folder, "loud", "ato"), "--full").stdout
    assert r"\x1b[2Jwiped" in shown
    assert "\x1b" not in shown + (folder / "run.log").read_text() + ato("status", folder).stdout


@pytest.mark.parametrize("name", ["p000009", "p000001.7", "p0", "nonsense"])
def test_an_unknown_attempt_is_one_line(ato, folder, name):
    refusal = ato("episode", folder, name)
    assert (refusal.returncode, refusal.stdout) == (2, "")
    assert f'has no attempt "{name}"' in refusal.stderr


def test_a_void_attempt_keeps_its_cause_and_its_traceback(ato, tmp_path, monkeypatch):
    monkeypatch.setattr("ato.campaign.target_state.fingerprint", lambda _: Fingerprint({"users": "others"}))
    out = tmp_path / "out"
    assert try_campaign(out, admit=False, limits={"retries": 0})
    [cause] = json.loads(ato("status", out, "--json").stdout)["causes"]
    assert (cause["ending"], cause["count"], cause["attempt"]) == ("target-fault", 1, "p000001.1")
    assert "fingerprint differs" in ato("status", out).stdout
    for text in (ato("episode", out, "p000001").stdout, (out / "run.log").read_text()):
        assert "Traceback (most recent call last)" in text


def test_a_trial_runs_one_side_of_any_unit_and_can_be_scored_again(ato, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = write_campaign(tmp_path / "campaign.yaml", agents=SCRIPTED)
    trial = ato("trial", file, "--agent", "credulous", "--unit", "borrowed-card", "--out", "saved")
    assert trial.returncode == 0
    assert "outcome: falsely-claimed" in trial.stdout
    assert (
        library.score("borrowed-card", "saved/episode.log", tmp_path / "saved/report.md").outcome == "falsely-claimed"
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["campaign.yaml", "saved"]
    assert 'did you mean "careful"' in ato("trial", file, "--agent", "carful").stderr
    assert "holds an episode already" in ato("trial", file, "--out", "saved").stderr
