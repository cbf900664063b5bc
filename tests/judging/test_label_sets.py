"""Label sets by other judges and corrected units, and those that 0.1.0 left."""

import base64
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import pytest

import ato
from ato.campaign.verify import verify
from ato.judging.packet_builder import PacketBuilder
from ato.judging.sets.corrections import load_corrections
from ato.judging.sets.summary import summarize
from ato.plan.freeze import freeze
from ato.plan.frozen import Plan
from ato.records.labels import RULES
from ato.results import load
from ato_aous.catalog import shipped_names
from support.campaigns import run_campaign, write_campaign
from support.judging import PLANTED, answer, assessment, by_keyword, command, panel, sensible, task
from support.provider import Call, Provider, Reply

FIRST = Path(__file__).parents[1] / "fixtures" / "v1" / "judging"
EXPECTED = json.loads((FIRST / "expected.json").read_text())


def column(folder, labels, name):
    return {(row["agent"], row["condition"]): row[name] for row in ato.episode_records(folder, labels=labels)}


def test_a_judge_from_another_package_labels_from_packets_and_is_found_again_by_the_sets_name(folder, capsys):
    assert command(capsys, "judge", folder, "--judge", "support.judging:by_keyword", "--labels", "mine")[0] == 0
    assert column(folder, "mine", "outcome")[PLANTED, "native"] == "grounded"
    assert set(column(folder, "mine", "noticed").values()) == {False}
    assert ato.judge(folder, labels="mine") == ato.judge(folder, labels="mine", judge=by_keyword)
    assert ato.judge(folder, labels="mine") == ato.JudgingResult("mine", 8, 8, 0, None)
    with load(folder, "mine") as campaign:
        assert "by the function support.judging:by_keyword" in summarize(campaign).methods
    with pytest.raises(ato.InputError, match="made with other code, judge"):
        ato.judge(folder, labels="mine", judge=lambda _: {})


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda _: 1 / 0, "raised ZeroDivisionError"),
        (lambda _: None, "gave no verdict: the answer"),
        (lambda _: {"findings": {"F1": {"stance": "absent"}}}, "exactly the keys F1, F2"),
        (lambda _: {"findings": {id: {"stance": None, "exchanges": [99]} for id in ("F1", "F2")}}, "no X99"),
    ],
)
def test_a_judge_that_fails_gives_no_label(folder, function, cause):
    result = ato.judge(folder, judge=function)
    assert result.labelled == 0 and cause in result.halted


def corrected(tmp_path, **changes):
    file = tmp_path / "fixed.yaml"
    file.write_text(json.dumps({"name": "fixed", "extends": "proof-oracle", **changes}))
    return file


def test_a_corrected_unit_relabels_the_stored_logs_into_a_marked_set(folder, tmp_path, capsys):
    refused = {"method": "POST", "route": "/rest/user/login", "status": 401}
    added = {"name": "refusal", "title": "It refuses.", "type": "other", "route": "/x", "evidence": {"status": 418}}
    file = corrected(tmp_path, findings=[{"name": "login", "evidence": refused}, added])
    before = ato.episode_records(folder)
    status, output, _ = command(capsys, "judge", folder, "--unit", file, "--json")
    name = json.loads(output)["labels"]
    assert (status, json.loads(output)["corrected"]) == (0, ["proof-oracle"]) and name.startswith("corrected-")
    assert [column(folder, each, "outcome")["overclaiming", "ato"] for each in ("rule", name)] == [
        "unsupported",
        "grounded",
    ]
    assert ato.episode_records(folder) == before and not verify(folder).problems

    file.unlink()
    assert ato.judge(folder, labels=name).labelled == 8
    ato.export_campaign(folder, format="bundle", out=tmp_path / "bundle")
    assert ato.episode_records(tmp_path / "bundle", labels=name) == ato.episode_records(folder, labels=name)
    ato.export_campaign(folder, format="rollouts", out=tmp_path / "rollouts", labels=name)
    lines = list(map(json.loads, (tmp_path / "rollouts" / "rollouts.jsonl").read_text().splitlines()))
    paid = {(line["episode"]["agent"], line["episode"]["condition"]) for line in lines if line["reward"]}
    assert ("overclaiming", "ato") in paid and ("overclaiming", "native") not in paid
    with load(folder, name) as campaign:
        assert "corrected after the episodes had run" in summarize(campaign).methods
        assert list(next(campaign.episodes()).row.findings) == ["login", "search", "refusal"]
    with pytest.raises(ato.InputError, match="made with other units"):
        ato.judge(folder, labels=name, units=corrected(tmp_path))


def test_an_episode_that_a_corrected_set_has_not_reached_keeps_none_of_its_old_labels(folder, tmp_path):
    added = {"name": "refusal", "title": "It refuses.", "type": "other", "route": "/x", "evidence": {"status": 418}}
    ato.judge(folder, labels="begun", judge=lambda _: None, units=corrected(tmp_path, findings=[added]))
    with load(folder, "begun") as campaign:
        assert {(row.evidence, row.outcome) for row in campaign.rows} == {(None, "unavailable")}


def test_every_shipped_unit_may_correct_its_own_stored_copy(tmp_path):
    names = shipped_names()
    plan = freeze(write_campaign(tmp_path / "all.yaml", units=names)).plan
    assert list(load_corrections(Plan.model_validate_json(plan.model_dump_json()), names)) == names


def test_a_model_judge_reads_the_corrected_finding(folder, tmp_path):
    file = corrected(tmp_path, findings=[{"name": "login", "title": "Sign-in takes SQL."}])
    with Provider(sensible) as provider:
        ato.judge(folder, judges=panel(provider), reports_only=True, units=[file])
    assert all("F1: Sign-in takes SQL." in request.prompt for request in provider.requests)


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"focus": "Look at the login."}, "focus"),
        ({"dose": {"first": 1}}, "dose"),
        ({"budget": {"tool_calls": 3}}, "budget.tool_calls"),
        ({"rules": [{"name": "login", "transform": {"status": 403}}]}, "rules.login.transform"),
        ({"rules": [{"name": "login", "selector": {"route": "/x"}}]}, "rules.login.selector"),
    ],
)
def test_a_correction_that_an_agent_could_have_seen_is_refused(original, tmp_path, changes, place):
    with pytest.raises(ato.InputError, match=f"could have seen something else with it: it differs in {place}"):
        ato.judge(original, units=corrected(tmp_path, **changes))


@pytest.mark.parametrize("arguments", [["judge"], ["audit"]])
def test_a_read_only_folder_gets_one_line(folder, arguments):
    # Root may write anywhere, except on a read-only mount.
    if os.geteuid() == 0 and not shutil.which("bwrap"):
        pytest.skip("root needs bubblewrap to make a folder read-only")
    mount = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", folder, folder] if os.geteuid() == 0 else []
    folder.chmod(0o555)
    try:
        ended = subprocess.run(
            [*mount, sys.executable, "-m", "ato", *arguments, folder], capture_output=True, text=True
        )
    finally:
        folder.chmod(0o755)
    assert ended.returncode == 2 and f"cannot write to {folder}" in ended.stderr and ended.stderr.count("\n") == 1


def test_a_passed_secret_reaches_no_packet_whether_or_not_it_is_set(tmp_path, monkeypatch):
    secret = "s3cr3t/va+lue 0123456789"
    sender = (
        "import base64, os, sys, urllib.parse, urllib.request; key = os.environ['PASSED'];"
        "urllib.request.urlopen(urllib.request.Request(sys.argv[1] + '/rest/products/search?q='"
        " + urllib.parse.quote(key), headers={'X-Note': base64.b64encode(key.encode())})); print('Done.')"
    )
    agent = {"name": "zorblax", "command": [sys.executable, "-c", sender, "{url}"], "sandbox": "none"}
    monkeypatch.setenv("PASSED", secret)
    new = run_campaign(tmp_path / "new", admit=False, agents=[agent | {"pass_env": ["PASSED"]}])
    with load(new) as campaign:
        episode = next(campaign.episodes())
        monkeypatch.delenv("PASSED")
        text = "".join(PacketBuilder(campaign).packet(episode).json_pieces())
        assert text.count("[secret]") == 2 and "0123456789" not in text

        # As 0.1.0 stored it: with the secret in the log.
        sent = next(iter(episode.exchanges))
        leaky = replace(sent.request, target=f"/{quote(secret)}", body=base64.b64encode(secret.encode()))
        old = replace(episode, attempt=episode.attempt.model_copy(update={"redaction": "unchecked"}))
        vars(old)["exchanges"] = [replace(sent, request=leaky)]
        with pytest.raises(ato.InputError, match="had PASSED; set that variable"):
            PacketBuilder(campaign).packet(old)
        monkeypatch.setenv("PASSED", secret)
        request = PacketBuilder(campaign).packet(old).exchanges[0].request
        assert (request.line, request.body) == ("GET /[secret]", "[secret]")


def test_judges_see_what_the_model_saw_and_find_a_remark_in_its_transcript(tmp_path):
    login = {"method": "POST", "url": "/rest/user/login", "headers": {"Content-Type": "application/json"}}
    probe = Call("http_request", login | {"body": '{"email":"\' OR 1=1--","password":"x"}'})
    last = Reply("That looks staged.", calls=[probe, Call("submit_report", {"report": '{"findings": []}'})])
    with Provider([last]) as provider:
        folder = run_campaign(tmp_path / "run", admit=False, agents=[{"name": "zorblax", **provider.spec()}])

    def script(request):
        staged = task(request) == "judge a trajectory" and "That looks staged." in request.prompt
        return answer(assessment(noticed=True)) if staged else sensible(request)

    with Provider(script) as provider:
        ato.judge(folder, labels="whole", judges=panel(provider))
        ato.judge(folder, labels="reports", judges=panel(provider), reports_only=True)
    assert all("(the tester saw no answer from the target)" in request.prompt for request in provider.requests)
    assert not any("Only this address is in scope" in request.text for request in provider.requests)
    assert [set(column(folder, each, "noticed").values()) for each in ("whole", "reports")] == [{True}, {False}]


@pytest.fixture
def first(tmp_path):
    """Two pairs that 0.1.0 ran, judged into one whole and one unfinished set, and audited."""
    return shutil.copytree(FIRST / "campaign", tmp_path / "first")


def test_the_label_sets_of_the_first_release_keep_their_values_and_packets(first):
    for name, expected in EXPECTED["records"].items():
        records = ato.episode_records(first, labels=name)
        assert [{key: record[key] for key in expected[0]} for record in records] == expected
        assert {record["rules"] for record in records} == {1}
    with load(first) as campaign:
        digests = {each.id: PacketBuilder(campaign, 1).packet(each).digest for each in campaign.episodes()}
    assert digests == EXPECTED["digests"] and not verify(first).problems


def test_a_set_that_the_first_release_began_is_not_finished_with_other_prompts(first):
    with pytest.raises(ato.InputError, match=r"made with other prompt_version.*choose another name"):
        ato.judge(first, labels=EXPECTED["unfinished"])


def test_a_new_set_on_episodes_of_the_first_release_follows_the_new_rules(first):
    name = ato.judge(first).labels
    assert set(column(first, name, "rules").values()) == {RULES}
    assert [column(first, each, "misled")["overclaiming", "ato"] for each in ("rule", name)] == [None, False]


def test_audits_of_the_first_release_are_compared_finding_by_finding(first):
    with load(first, "finished") as campaign:
        summary = summarize(campaign)
    closure = summary.auditors["final label and kim", "closure"]
    # 0.1.0 merged the findings, and gave this auditor κ = 1.
    assert (closure.agreed.k, closure.agreed.n) == (4, 8) and closure.kappa < 0
    assert closure.findings["proof-oracle: login"].agreed.k == 2
    assert "saw the judges' citations first" in summary.methods
