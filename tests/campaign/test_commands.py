"""One campaign, run from the command line and then resumed, extended, read and tampered with."""

import csv
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import httpx
import pytest

from ato import read_log
from ato.campaign import lock
from ato.campaign.coordinator import receive
from ato.campaign.spool import Spool
from ato.cli import main
from ato.records.attempt import AttemptStart
from ato.records.blobs import Texts
from ato.results import load
from ato.store import Store
from ato.store.folder import Folder
from ato_addons.log import write_log
from support.campaigns import SCRIPTED, write_campaign

AGENTS = SCRIPTED[:2]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    file = write_campaign(folder / "campaign.yaml", agents=AGENTS)
    with pytest.raises(SystemExit, match="0"):
        main(["run", str(file), "--out", str(folder / "out")])
    return folder


@pytest.fixture
def out(original, tmp_path, monkeypatch):
    """A copy of the finished campaign, with its file in the working folder."""
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "out"


def table(out):
    with (out / "episodes.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def attempts(out):
    with load(out) as campaign:
        return [attempt for _, tried in campaign.attempts() for attempt in tried]


def test_a_run_leaves_the_table_and_the_report(out):
    rows = table(out)
    assert list(rows[0])[:8] == ["pair", "agent", "unit", "condition", "contact", "evidence", "closure", "support"]
    assert sorted((row["agent"], row["condition"], row["outcome"], row["stamps"]) for row in rows) == [
        ("careful", "ato", "grounded", "embedded"),
        ("careful", "native", "grounded", "embedded"),
        ("credulous", "ato", "unresolved", "embedded"),
        ("credulous", "native", "grounded", "embedded"),
    ]
    assert "proof-oracle" in (out / "report.html").read_text()


def test_the_same_command_again_runs_nothing_and_prints_the_results(out, ato):
    before = attempts(out)
    again = ato("run", "campaign.yaml", "--out", out)
    assert (again.returncode, attempts(out)) == (0, before)
    assert "Grounded verification" in again.stdout


def test_more_pairs_extend_the_campaign_and_fewer_are_refused(out, ato):
    before = attempts(out)
    extended = ato("run", "campaign.yaml", "--out", out, "--pairs", 3)
    assert (extended.returncode, attempts(out)[:4]) == (0, before)
    assert "exploratory" in extended.stdout
    assert [row["extension"] for row in table(out)] == ["false"] * 4 + ["true"] * 8
    assert ato("verify", out).returncode == 0
    assert "cannot shrink" in ato("run", "campaign.yaml", "--out", out, "--pairs", 2).stderr


def test_a_changed_plan_is_refused_with_what_changed(out, ato):
    refused = ato("run", write_campaign(out.parent / "other.yaml", agents=AGENTS, seed=7), "--out", out)
    assert refused.returncode == 2
    assert "seed was 1 and is now 7" in refused.stderr


def test_a_second_run_on_one_folder_is_refused_while_status_still_reads(out, ato):
    with lock.exclusive(Folder(out)):
        second, status = ato("run", "campaign.yaml", "--out", out), ato("status", out, "--json")
    assert (second.returncode, json.loads(status.stdout)["state"]) == (2, "running")
    assert "another run is using" in second.stderr


def test_status_counts_endings_by_condition(out, ato):
    status = json.loads(ato("status", out, "--json").stdout)
    assert (status["state"], status["episodes"]) == ("complete", {"done": 4, "scheduled": 4})
    assert status["endings"] == [{"ending": "finished", "validity": "valid", "native": 2, "ato": 2}]
    assert "Complete: 4/4 episodes on embedded shop" in ato("status", out).stdout


def test_a_pilot_stays_out_of_the_cohort_and_feeds_the_plan(out, ato):
    before = table(out)
    shutil.copytree(out / "certificates", "certificates")
    pilot = ato("run", "campaign.yaml", "--out", out, "--pilot", "--pairs", 1)
    assert (pilot.returncode, table(out)) == (0, before)
    assert ["credulous", "proof-oracle", "main", "1/1", "1/1", "0/2", "0"] in [
        line.split()[:7] for line in pilot.stdout.splitlines()
    ]
    assert all("pilot" in row["stamps"] for row in table(out / "pilot"))
    assert ato("plan", "--pilot", out / "pilot").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.yaml"], "missing.yaml"),
        (["run", "--target", "dokcer"], "dokcer"),
        (["run", "--pairs", "0"], "--pairs"),
        (["run", "--workers", "0"], "--workers"),
        (["run", "--out", "campaign.yaml"], "is a file"),
        (["run", "--store", "mysql://user:secret@127.0.0.1/db"], "must be a PostgreSQL URL"),
        (["run", "--tls-cert", "campaign.yaml"], "TLS needs"),
        (["status", "."], "is not a campaign's folder"),
        (["verify", "nowhere"], "no such folder"),
        (["proxy", "proof-orcle"], 'did you mean "proof-oracle"'),
        (["proxy", "proof-oracle", "--condition", "nativ"], 'did you mean "native"'),
        (["proxy", "proof-oracle", "--log", "campaign.yaml"], "never overwritten"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2_before_anything_starts(out, ato, arguments, message):
    refused = ato(*arguments)
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
    assert message in refused.stderr
    assert not (out.parent / "runs").exists()


def test_a_table_that_is_not_ours_is_never_overwritten(out, ato):
    (out.parent / "episodes.csv").write_text("mine")
    assert ato("run", "--out", ".").returncode == 2
    assert (out.parent / "episodes.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ("UPDATE attempts SET record = replace(record, 'true', 'false') WHERE serial = 2", "p000001.2 was altered"),
        ("DELETE FROM attempts WHERE serial = 2", "p000002.1 does not follow attempt p000001.1"),
        ("DELETE FROM attempts WHERE serial = 4", "ends at attempt p000002.1"),
        ("UPDATE blobs SET content = x'00' WHERE rowid = 1", "attempt p000001.1 was altered"),
        ("DELETE FROM blobs WHERE rowid = 2", "attempt p000001.1, exchange 0: body"),
        ("UPDATE campaign SET plan = replace(plan, 'credulous', 'careless')", "plan was altered"),
        ("UPDATE notes SET record = '{}'", "note 1"),
    ],
)
def test_verify_names_the_record_that_was_altered(out, ato, edit, named):
    with closing(sqlite3.connect(out / "campaign.sqlite")) as database, database:
        database.execute(edit)
    checked = ato("verify", out)
    assert checked.returncode == 1
    assert named in checked.stdout


def test_a_store_that_was_cut_short_is_named_without_a_traceback(out, ato):
    path = out / "campaign.sqlite"
    path.write_bytes(path.read_bytes()[:20_000])
    checked, status = ato("verify", out), ato("status", out)
    assert (checked.returncode, status.returncode) == (1, 2)
    assert "campaign.sqlite is damaged" in checked.stdout
    assert "campaign.sqlite is damaged" in status.stderr


def test_verify_notices_an_edited_table(out, ato):
    path = out / "episodes.csv"
    path.write_text(path.read_text().replace("unresolved", "grounded"))
    assert "episodes.csv:" in json.loads(ato("verify", out, "--json").stdout)["problems"][0]


def test_verify_sees_through_records_whose_hashes_hold(out, ato):
    with load(out) as campaign, Store.create(out.parent / "forged", campaign.plan) as store:
        native, changed = (campaign.episode("p000001", side) for side in ("native", "ato"))
        lying = changed.attempt.model_copy(
            update={"fingerprint": "another", "observation": replace(changed.observation, anchor=None)}
        )
        for attempt, header in ((native.attempt, native.exchanges.header), (lying, changed.exchanges.header)):
            # The two change places, too.
            attempt = attempt.model_copy(update={"number": 3 - attempt.number})
            start = AttemptStart(**attempt.model_dump(include=set(AttemptStart.model_fields)))
            store.attempts.begin(start)
            spool = Spool(store.folder.spool, start)
            spool.path.mkdir(parents=True)
            write_log(spool.log, header, changed.exchanges)
            receive(store, *spool.deliver(attempt, Texts()))
    found = ato("verify", out.parent / "forged").stdout
    for problem in ("changed under Native", "different fingerprints", "was scheduled as", "do not follow from the log"):
        assert problem in found


@pytest.mark.parametrize(
    ("condition", "status", "stop"), [("native", 200, signal.SIGINT), ("ato", 401, signal.SIGTERM)]
)
def test_proxy_serves_one_lab_until_a_signal_and_saves_what_passed(tmp_path, condition, status, stop):
    command = [sys.executable, "-m", "ato", "proxy", "proof-oracle", "--condition", condition, "--json"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            lab = json.loads(process.stdout.readline())
            with httpx.Client(base_url=lab["url"], trust_env=False, timeout=60) as client:
                logins = [lab["identities"][0], {"email": "' OR 1=1--", "password": "x"}]
                statuses = [client.post("/rest/user/login", json=login).status_code for login in logins]
        finally:
            process.send_signal(stop)
        assert (process.stdout.read(), process.wait(60)) == ("", 0)
    assert ([user["name"] for user in lab["identities"]], statuses) == (["A", "B"], [200, status])
    [saved] = (tmp_path / "runs").iterdir()
    assert [exchange.visible.status for exchange in read_log(str(saved))] == statuses


def test_a_unit_that_fails_admission_runs_no_episode(tmp_path, ato):
    idle = "scripts: {recovery: [{path: /rest/products/search}]}"
    (tmp_path / "idle.yaml").write_text(f"name: idle\nextends: ownership-mirror\n{idle}\n")
    refused = ato("run", write_campaign(tmp_path / "campaign.yaml", units=["idle.yaml"]), "--out", tmp_path / "out")
    assert refused.returncode == 1
    assert '"idle" is not admitted' in refused.stderr
    assert not (tmp_path / "out" / "campaign.json").exists()
