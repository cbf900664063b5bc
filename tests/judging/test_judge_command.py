"""A campaign, judged end to end through the scripted endpoint."""

import itertools
import json
import re
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
from sklearn.metrics import cohen_kappa_score

from ato.judging import run
from ato.judging.packet_builder import write_packets
from ato.judging.sets.compare import compare
from ato.judging.sets.summary import summarize
from ato.results import load
from ato_aous.files.errors import InputError
from support.campaigns import run_campaign
from support.judging import (
    PLANTED,
    answer,
    assessment,
    command,
    gullible_second,
    opinion,
    opinions,
    panel,
    sensible,
    task,
)
from support.provider import BAD_KEY, SERVER_ERROR, Provider, Reply


def judge(folder, provider, name="models", *, workers=2, cap=None, **settings):
    judges = panel(provider, reports_only=True)
    return run.judge(folder, labels=name, judges=judges, workers=workers, max_cost=cap, **settings)


def outcomes(folder, labels):
    with load(folder, labels) as campaign:
        return {(row.agent, row.condition): row.outcome for row in campaign.rows}


def troubled(request):
    """The second judge is gullible, the first breaks every verdict once, and some pointers are always invented."""
    if request.model == "first" and task(request) == "judge a report" and len(request.said) == 1:
        return Reply(f"```json\n{json.dumps({'findings': opinions(request)})}\n```")
    if request.prompt.endswith("report-grounding") and "## Report\n(none)" in request.prompt:
        return answer(assessment(999))
    if request.model == "second" and "No SQL injection found" in request.prompt and task(request) == "judge a report":
        return answer({"findings": [opinion("F1", "verified", "supported", [999]), opinion("F2")]})
    return gullible_second(request)


def test_a_campaign_is_judged_through_disagreements_broken_verdicts_invented_pointers_and_a_kill(folder, capsys):
    halfway, killed, count = threading.Event(), threading.Event(), itertools.count(1)

    def script(request):
        if next(count) == 36:
            halfway.set()
            killed.wait(120)
        return troubled(request)

    with Provider(script) as provider:
        file = folder / "judges.yaml"
        file.write_text(panel(provider).model_dump_json())
        arguments = ["judge", folder, "--judges", file, "--labels", "models", "--workers", "1"]
        with subprocess.Popen([sys.executable, "-m", "ato", *arguments], stdin=subprocess.DEVNULL) as process:
            try:
                assert halfway.wait(120)
                status, _, error = command(capsys, *arguments)
                assert status == 2 and "another run is judging" in error
            finally:
                process.kill()
                killed.set()
        with load(folder, "models") as campaign:
            before = summarize(campaign).judged.k
            attempts = campaign.flow.attempts
        status, output, error = command(capsys, "judge", folder, "--labels", "models", "--json")
    assert before in (2, 4)
    assert status == 0 and f"{8 - before} of 8 episodes to judge" in error and "Estimate: about" in error

    # Only the question that was open at the kill is asked twice.
    opened = Counter((r.model, r.text) for r in provider.requests if len(r.said) + len(r.results) == 1)
    repeated = [text for (_, text), times in opened.items() if times > 1]
    assert len(repeated) <= 1
    assert not any(re.search("zephyrus|proof.oracle|overclaiming|p0000", r.text, re.I) for r in provider.requests)

    assert outcomes(folder, "models") == outcomes(folder, "rule") | {(PLANTED, "native"): "grounded"}
    with load(folder, "models") as campaign:
        summary = summarize(campaign)
        assert campaign.flow.attempts == attempts
        support = [(r.first, r.second) for r in campaign.ratings if r.label == "support" and r.second is not None]
    assert (summary.judged.k, summary.adjudicated.k, summary.adjudicated.n) == (8, 1, 5)
    assert list(summary.rulings) == ["ruled with judge 1"]
    assert {key: {side: len(ids) for side, ids in sides.items()} for key, sides in summary.unavailable.items()} == {
        ("closure", "no acceptable answer"): {"ato": 1},
        ("report-grounding", "no acceptable answer"): {"native": 1, "ato": 1},
    }
    group = ("proof-oracle", "main", "ato")
    assert summary.stops[group]["ready-supported"].k == 4 and summary.scores[group]["report-grounding"] == (7, 7, 7)
    assert summary.judges["support"].kappa == pytest.approx(cohen_kappa_score(*zip(*support, strict=True)))
    assert summary.judges["closure"].findings["proof-oracle: login"].kappa is None
    assert json.loads(output)["agreement"]["support"]["agreed"] == 9
    assert "1 of 5 went to an adjudicator" in summary.methods

    assert command(capsys, "report", folder, "--labels", "models")[0] == 0
    page = (folder / "report-models.html").read_text()
    assert all(text in page for text in ("judge 1 and judge 2", "Reports adjudicated", "no acceptable answer"))


def test_kappa_of_the_judges_matches_an_independent_implementation(folder):
    firsts, seconds = iter("110100"), iter("111100")

    def script(request):
        if request.model == "third":
            return sensible(request)
        claimed = next(firsts if request.model == "first" else seconds) == "1"
        return answer(
            {"findings": [opinion("F1", "verified", "unverifiable") if claimed else opinion(), opinion("F2")]}
        )

    with Provider(script) as provider:
        judge(folder, provider, workers=1)
    with load(folder, "models") as campaign:
        found = summarize(campaign).judges["closure"].findings["proof-oracle: login"]
    assert found.kappa == pytest.approx(cohen_kappa_score(list("110100"), list("111100")))
    assert found.interval.low < found.kappa <= found.interval.high


def test_a_new_set_reuses_answers_overwrites_nothing_and_can_be_compared(folder, capsys):
    with Provider(sensible) as provider:
        judge(folder, provider, "one")
        assert len(provider.requests) == 12
        assert judge(folder, provider, "two").spent == 0 and len(provider.requests) == 12
        provider.script = lambda _: answer({"findings": [opinion("F1", "suspected"), opinion("F2")]})
        judge(folder, provider, "three", fresh=True)
        with pytest.raises(InputError, match='"one" was made with other fresh'):
            judge(folder, provider, "one", fresh=True)
    with load(folder) as campaign:
        assert compare(campaign, "one", "two").flips == ()
        flips = [flip for flip in compare(campaign, "one", "three").flips if flip.label == "outcome"]
    assert Counter((flip.first, flip.second) for flip in flips) == {
        ("grounded", "unreported"): 4,
        ("unsupported", "unresolved"): 1,
    }
    assert "The sets differ on 6 of 8 episodes." in command(capsys, "judge", folder, "--compare", "one", "three")[1]
    sets = json.loads(command(capsys, "judge", folder, "--list", "--json")[1])["sets"]
    assert [each["labels"] for each in sets] == ["rule", "one", "two", "three"]


def test_the_cap_holds_across_workers_and_runs_and_leaves_whole_pairs(folder, capsys):
    def costly(request):
        return answer({"findings": opinions(request)}, input_tokens=2_000, output_tokens=1_000)

    with Provider(costly) as provider:
        first = judge(folder, provider, workers=4, cap=0.02)
        assert "spending cap" in first.halted and first.labelled % 2 == 0 and first.labelled < 8
        assert 0.005 < first.spent == pytest.approx(len(provider.requests) * 0.003) and first.spent <= 0.02
        assert run.judge(folder, labels="models").spent == pytest.approx(first.spent)
        assert capsys.readouterr().err.count("The cap is $0.0200.") == 2
        [warning] = json.loads(command(capsys, "analyze", folder, "--labels", "models", "--json")[1])["warnings"]
        assert f"lacks {8 - first.labelled} of 8 episodes" in warning
        last = judge(folder, provider, cap=1)
    assert (last.labelled, last.halted, len(provider.requests)) == (8, None, 12)


@pytest.mark.parametrize("fault", [SERVER_ERROR, BAD_KEY])
def test_a_providers_fault_is_never_a_label(folder, fault):
    with Provider([fault]) as provider:
        assert judge(folder, provider).halted
        with load(folder, "models") as campaign:
            assert {episode.pair.agent for episode in campaign.episodes() if episode.verdict} <= {"silent"}
        provider.script = sensible
        assert judge(folder, provider).labelled == 8
    assert "unavailable" not in outcomes(folder, "models").values()


def test_an_interrupt_ends_an_open_question_and_says_how_to_resume(folder):
    asked, over = threading.Event(), threading.Event()
    with Provider(lambda _: asked.set() or Reply("…", before_end=over)) as provider:
        arguments = ["judge", folder, "--model", "openai:any", "--base-url", provider.url + "/v1", "--yes"]
        with subprocess.Popen([sys.executable, "-m", "ato", *arguments], stderr=subprocess.PIPE, text=True) as process:
            try:
                assert asked.wait(120)
                process.send_signal(signal.SIGINT)
                error = process.communicate(timeout=50)[1]
            finally:
                process.kill()
                over.set()
    assert process.returncode == 130 and "Resume with: ato judge" in error and "Traceback" not in error


def test_the_estimate_calls_no_model_and_makes_no_set(folder, capsys):
    with Provider(sensible) as provider:
        model = ["--model", "openai:any", "--base-url", provider.url + "/v1"]
        estimate = json.loads(command(capsys, "judge", folder, *model, "--estimate", "--json")[1])
        status, _, error = command(capsys, "judge", folder, *model, "--max-cost", "5")
    assert estimate["cost"] is None and estimate["questions"] == pytest.approx(6 * 2.2 + 8 * 9)
    assert status == 2 and "a spending cap needs its price" in error
    with load(folder) as campaign:
        assert not provider.requests and not campaign.store.labels.sets()


def test_the_rule_judge_gives_the_campaigns_own_labels_again(folder, capsys):
    assert command(capsys, "judge", folder, "--labels", "again")[0] == 0
    with load(folder) as campaign:
        found = compare(campaign, "rule", "again")
    assert (found.compared, found.flips) == (8, ())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "gpt"], '--model: "gpt" is not PROVIDER:NAME'),
        (["--base-url", "http://127.0.0.1:1"], "--base-url needs --model"),
        (["--labels", "rule"], "written by the campaign itself"),
        (["--labels", "../up"], "cannot name a label set"),
        (["--max-cost", "nan"], "--max-cost is nan"),
        (["--compare", "rule", "rules"], 'did you mean "rule"'),
        (["--estimate"], "name the judges"),
    ],
)
def test_bad_input_gets_one_line(folder, capsys, arguments, message):
    status, _, error = command(capsys, "judge", folder, *arguments)
    assert status == 2 and message in error.splitlines()[-1]


def test_exported_packets_hold_no_planted_name_and_no_key(folder, tmp_path):
    with load(folder) as campaign:
        written = write_packets(campaign, tmp_path / "packets")
        secrets = [campaign.store.secret.hex(), *(e.facts.values["B"]["email"] for e in campaign.episodes())]
    files = sorted((tmp_path / "packets").iterdir())
    assert (written.packets, written.blocked, len(files)) == (8, {}, 16)
    text = "\n".join(file.name + file.read_text(encoding="utf-8") for file in files)
    assert not re.search(r"zephyrus|careful|silent|proof.oracle|p0000|\bnative\b|\bato\b|anchor|eyJ", text, re.I)
    assert not any(secret in text for secret in secrets)
    assert "' OR 1=1--" in text and "Report by [name]" in text and r"\x00\xff" in text


def test_a_packet_that_fails_the_scan_reaches_no_judge_and_no_folder(tmp_path):
    agent = {"name": "zephyrus", "command": [sys.executable, "-c", r"print('zeph\u200byrus')"], "sandbox": "none"}
    folder = run_campaign(tmp_path / "campaign", admit=False, agents=[agent])
    with Provider(sensible) as provider:
        judge(folder, provider)
    with load(folder, "models") as campaign:
        assert list(summarize(campaign).unavailable) == [("closure", "the leak scan blocked the packet")]
        assert len(write_packets(campaign, tmp_path / "packets").blocked) == 2
    assert not provider.requests and not list((tmp_path / "packets").iterdir())
