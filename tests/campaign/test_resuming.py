"""Old results never pass for new, and what may change does not stop a campaign."""

import csv
import shutil
from pathlib import Path

import pytest

import ato
from ato.campaign.verify import verify
from ato.results import load
from support.campaigns import SCRIPTED, without_admission

PARCEL_LOCKER = Path(__file__).parents[2] / "examples" / "parcel-locker"
SHELL = {"name": "mine", "command": ["sh", "agent.sh"], "paths": ["lib"], "sandbox": "none"}
needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def start(*, pilot=False, replace=False, **settings):
        campaign = {"target": "embedded", "units": ["proof-oracle"], "pairs": 1, "agents": SCRIPTED[:1]} | settings
        with without_admission():
            return ato.run(campaign, out="out", pairs=campaign["pairs"], pilot=pilot, replace=replace)

    return start


def attempts(folder="out"):
    with load(folder) as campaign:
        return [attempt for _, tried in campaign.attempts() for attempt in tried]


def table(folder):
    with Path(folder, "episodes.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_an_edited_script_or_file_under_its_paths_is_named_though_all_has_run(run):
    Path("lib").mkdir()
    for name in ("agent.sh", "lib/words.txt"):
        Path(name).write_text("echo hello\n")
    run(agents=[SHELL])
    for name in ("agent.sh", "lib/words.txt"):
        Path(name).write_text("echo other\n")
        with pytest.raises(ato.InputError, match=f'agent "mine": {name} has changed'):
            run(agents=[SHELL])
        Path(name).write_text("echo hello\n")
    run(agents=[SHELL])
    assert len(attempts()) == 2


def test_a_changed_pilot_is_refused_until_it_is_replaced_and_the_old_one_is_kept(run):
    run(pilot=True)
    with pytest.raises(ato.InputError, match=r"seed was 1 and is now 2\..*--replace"):
        run(pilot=True, seed=2)
    run(pilot=True, replace=True, seed=2)
    with load("out/pilot") as new, load("out/pilot-1") as old:
        assert (new.plan.seed, old.plan.seed, len(old.rows)) == (2, 1, 2)
    with pytest.raises(ato.InputError, match="goes with --pilot"):
        run(replace=True)


def test_a_pilot_whose_agent_always_crashes_fails(run):
    with pytest.raises(ato.RunFailed, match='"dead" crashed in every episode') as failure:
        run(pilot=True, agents=[{"name": "dead", "command": ["false"], "sandbox": "none"}])
    assert list(failure.value.results.units) == ["proof-oracle"]


def test_an_edited_app_is_named(run):
    shutil.copytree(PARCEL_LOCKER, "locker")
    settings = {"target": "locker/target.yaml", "units": ["locker/lost-parcel.yaml"]}
    run(**settings)
    with Path("locker/app/app.py").open("a") as app:
        app.write("FIXED = True\n")
    for pairs in (1, 2):
        with pytest.raises(ato.InputError, match=r"the target's app\.py has changed"):
            run(**settings, pairs=pairs)
    assert len(attempts()) == 2


def test_an_app_that_starts_from_another_state_is_refused_with_the_field(run, tmp_path, monkeypatch):
    shutil.copytree(PARCEL_LOCKER, "locker")
    app, file = tmp_path / "locker/app/app.py", Path("locker/target.yaml")
    # Outside any folder of the target's, so that only its fingerprint can show the change.
    file.write_text(file.read_text().replace("app.py]", f"{app}]").replace("    folder: app\n", ""))
    settings = {"target": file, "units": ["locker/lost-parcel.yaml"]}
    run(**settings)
    app.write_text(app.read_text().replace('"parcels": [', '"parcels": 2 * ['))
    with pytest.raises(ato.InputError, match=r"fingerprint differs from that of the stored episodes, in parcels\."):
        run(**settings, pairs=2)
    assert len(attempts()) == 2

    # Release 0.1.0 went on here, and such folders exist.
    monkeypatch.setattr("ato.campaign.target_state.state_changes", lambda *_: [])
    run(**settings, pairs=2)
    assert verify(Path("out")).problems == [
        "attempts p000001.1 and p000002.1 ran on targets with different fingerprints"
    ]


def test_only_the_pairs_of_an_added_agent_unit_or_arm_run(run):
    run()
    first = attempts()
    grown = {"agents": SCRIPTED[:2], "units": ["proof-oracle", "ownership-mirror"]}
    run(**grown)
    run(**grown, pairs=2, arms=[{"name": "noise", "control": "native", "units": ["proof-oracle"]}])
    assert attempts()[:2] == first
    assert len(attempts()) == 2 * 2 * 2 * 3
    assert {(row["agent"], row["unit"], row["arm"]) for row in table("out") if row["added"] == "false"} == {
        ("careful", "proof-oracle", "main")
    }
    assert verify(Path("out")).problems == []
    ato.export_campaign("out", format="bundle", out="bundle")
    assert table("bundle") == table("out")


def test_a_campaign_of_the_first_release_verifies_with_its_digest_and_its_values(first_release):
    folder = first_release / "campaign"
    assert verify(folder).problems == []
    with load(folder) as campaign:
        assert campaign.plan.digest == "f1bd9df7091be15f2ce294ea39b7d5901a81f8cc39550fb9fcd8a5485085e750"


@needs_sandbox
def test_a_campaign_of_the_first_release_grows_with_what_it_froze(first_release):
    file, folder = first_release / "campaign.yaml", first_release / "campaign"
    old_rows = table(folder)
    with load(folder) as campaign:
        frozen = campaign.plan
    file.write_text(file.read_text() + "  - {name: silent, scripted: silent}\n")
    ato.run(file, out=folder, pairs=2)
    new_rows = table(folder)
    assert [{key: new[key] for key in old} for old, new in zip(old_rows, new_rows, strict=False)] == old_rows
    with load(folder) as campaign:
        assert (campaign.plan.variants, campaign.plan.tools_version) == (frozen.variants, 1)
        assert len(campaign.rows) == 24
        assert not any('"method"' in episode.prompt for episode in campaign.episodes())
    assert verify(folder).problems == []
    (first_release / "agent.sh").write_text("echo other\n")
    with pytest.raises(ato.InputError, match=r"agent\.sh has changed"):
        ato.run(file, out=folder, pairs=2)


def test_the_built_in_agent_does_not_join_a_campaign_that_froze_other_tools(first_release):
    file = first_release / "campaign.yaml"
    file.write_text(file.read_text() + '  - {name: model, model: "openai:local", base_url: "http://127.0.0.1:1/v1"}\n')
    with pytest.raises(ato.InputError, match=r"began with ato 0\.1\.0.*new folder.*pool the two"):
        ato.run(file, out=first_release / "campaign")
