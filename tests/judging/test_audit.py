"""The audit page, served by the real command and driven in real Chromium."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from ato.judging.audit.session import AuditSession
from ato.judging.run import judge
from ato.judging.summary import summarize
from ato.records.audits import AuditAnswer
from ato.report import write_report
from ato.results import load
from ato_aous.errors import InputError
from support.browser import chromium
from support.judging import gullible_second, panel
from support.provider import Provider

ABSENT = {"F1": AuditAnswer(stance="absent"), "F2": AuditAnswer(stance="absent")}


@pytest.fixture
def judged(folder):
    with Provider(gullible_second) as provider:
        judge(folder, labels="models", judges=panel(provider, reports_only=True))
    return folder


@contextmanager
def serving(folder, *options):
    command = [sys.executable, "-m", "ato", "audit", folder, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_a_person_audits_by_keyboard_and_the_agreement_reaches_the_report(judged):
    with chromium() as browser, serving(judged, "--labels", "models", "--auditor", "kim") as url:
        page, problems, responses, reports = browser.new_page(), [], [], []
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("dialog", lambda dialog: problems.append(dialog))
        page.on("response", lambda response: responses.append(response.url))

        def wait_for_packet(number):
            page.get_by_text(f"Packet {number} of 8").wait_for()
            page.wait_for_selector("main[aria-busy=false]")

        page.goto(url)
        for number in range(1, 9):
            wait_for_packet(number)
            if number == 4:
                page.reload()
                wait_for_packet(4)
            report = page.inner_text("#report")
            reports.append(report)
            if "verified" in report:
                assert page.locator("#report .cited .number").all_inner_texts() == ["1"]
                page.wait_for_selector("details.cited[open] pre")
            page.keyboard.press("1" if "verified" in report else "6")
            page.keyboard.press("Enter")
            assert page.is_disabled("#save") and page.locator("img").count() == 0
            page.keyboard.press("6")
            page.keyboard.press("Enter")
        page.get_by_text("Every packet is audited").wait_for()

        wait_for_packet(8)
        page.keyboard.press("ArrowLeft")
        wait_for_packet(7)
        assert page.locator(".choice[aria-pressed=true]").count() == 2
        page.keyboard.type("/no such text")
        page.get_by_text("No exchange holds that text.").wait_for()
        page.keyboard.press("Escape")
        page.keyboard.type("c6 <b>thoughts")
        with page.expect_response(re.compile("/audit")):
            page.click("#save")
        wait_for_packet(7)

    assert not problems and all(each.startswith(url.partition("?")[0]) for each in responses)
    assert sum("<img src=x onerror=alert(1)>" in report for report in reports) == 2
    with load(judged, "models") as campaign:
        summary = summarize(campaign)
        assert len(campaign.store.notes.find("ratings", "models")) == 9
    assert [audit.comment for audit in summary.audits if audit.comment] == ["6 <b>thoughts"]
    closure, support = (summary.auditors["final label and kim", label] for label in ("closure", "support"))
    assert (closure.agreed.k, closure.kappa, support.agreed.k, support.agreed.n) == (16, 1, 15, 16)
    assert "final label and kim" in write_report(judged, "models").read_text()


def test_the_server_needs_its_token_refuses_other_origins_and_tells_no_identity(folder):
    with serving(folder) as url, httpx.Client(timeout=90, trust_env=False) as client:
        origin, token = url.split("/?token=")
        assert origin.startswith("http://127.0.0.1:")

        def call(path, method="GET", token=token, **options):
            return client.request(method, origin + path, params={"token": token}, **options)

        packets = [f"/api/packets/{each['pseudonym']}" for each in call("/api/queue").json()["packets"]]
        audit, good = packets[0] + "/audit", {"answers": {id: each.model_dump() for id, each in ABSENT.items()}}
        refused = [
            *(call(path, token=wrong) for path in ("/", "/api/queue", packets[0]) for wrong in ("", "é", token[:-1])),
            call("/api/queue", headers={"Host": "rebound.test"}),
            call(audit, "POST", json=good, headers={"Origin": "http://127.0.0.1:1"}),
            call(audit, "POST", json=good, headers={"Origin": "null"}),
        ]
        assert {response.status_code for response in refused} == {403}
        wrong = [b"{", b'{"answers": {}}', b'{"answers": {"F1": {"stance": "verified"}, "F2": {"stance": "absent"}}}']
        assert {call(audit, "POST", content=body).status_code for body in wrong} == {400}
        assert call("/api/packets/p000001.1").status_code == call(packets[0] + "/exchanges/99").status_code == 404
        assert not any(each["done"] for each in call("/api/queue").json()["packets"])
        shown = "".join(call(each + part).text for each in packets for part in ("", "/exchanges", "/exchanges/0"))
    assert "OR 1=1" in shown and not re.search(r"zephyrus|careful|p0000|native|\bato\b|proof-oracle", shown, re.I)


def test_a_new_sitting_resumes_the_same_shuffle_and_can_sample_or_take_disagreements(judged):
    with load(judged, "models") as campaign:
        session = AuditSession(campaign, "kim")
        first = next(iter(session.queue))
        session.record(first, ABSENT, "")
        sample = AuditSession(campaign, "kim", sample=3)
        assert list(sample.queue) == list(session.queue)[:3] == sorted(session.queue)[:3]
        assert (sample.done, AuditSession(campaign, "lee").done) == (1, 0)
        ((pair, condition),) = AuditSession(campaign, disputed_only=True).queue.values()
        assert (campaign.episode(pair, condition).pair.agent, condition) == ("overclaiming", "ato")


def test_an_auditor_of_rule_labels_is_not_shown_the_evidence_label(folder):
    with load(folder) as campaign:
        session = AuditSession(campaign)
        sheets = [session.item(pseudonym) for pseudonym in session.queue]
        assert any(sheet.cited_lines for sheet in sheets) and not any(sheet.cited_exchanges for sheet in sheets)
        with pytest.raises(InputError, match="no episode on which two judges differed"):
            AuditSession(campaign, disputed_only=True)
