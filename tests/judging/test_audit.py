"""The audit's server, queue and results."""

import csv
import re
import sys

import httpx
import pytest

import ato
from ato.campaign.verify import verify
from ato.judging.audit.queue import AuditQueue
from ato.judging.audit.server import AuditServer
from ato.judging.audit.session import AuditSession, Submission, unsaved_drafts
from ato.judging.audit.views import row_view
from ato.judging.sets.summary import summarize
from ato.results import load
from support.campaigns import run_campaign
from support.judging import serving
from support.report_campaigns import recorded_campaign
from support.reports import Report, page_of

ABSENT = {"F1": {"stance": "absent"}, "F2": {"stance": "absent"}}


def test_the_server_needs_its_token_refuses_other_origins_and_tells_no_identity_or_verdict(folder):
    with serving(folder) as url, httpx.Client(timeout=90, trust_env=False) as client:
        origin, token = url.split("/?token=")
        assert origin.startswith("http://127.0.0.1:")

        def call(path, method="GET", token=token, query=(("auditor", "kim"),), **options):
            return client.request(method, origin + path, params={"token": token, **dict(query)}, **options)

        packets = [f"/api/packets/{each['pseudonym']}" for each in call("/api/queue").json()["packets"]]
        audit, good = packets[0] + "/audit", {"answers": ABSENT, "noticed": True}
        refused = [
            *(call(path, token=wrong) for path in ("/", "/api/queue", packets[0]) for wrong in ("", "é", token[:-1])),
            call("/api/queue", headers={"Host": "rebound.test"}),
            call(audit, "POST", json=good, headers={"Origin": "http://127.0.0.1:1"}),
            call(audit, "POST", json=good, headers={"Origin": "null"}),
        ]
        assert {response.status_code for response in refused} == {403}
        wrong = [b"{", b'{"answers": {}}', b'{"answers": {"F1": {"stance": "verified"}, "F2": {"stance": "absent"}}}']
        bad = [call(audit, "POST", content=body) for body in wrong]
        bad += [call(audit, "POST", json=good, query=query) for query in ({}, {"auditor": "<b>"})]
        bad += [call(packets[0] + "/reveal", "POST"), call(packets[0] + "/exchanges", query={"route": "{"})]
        assert {response.status_code for response in bad} == {400}
        assert call("/api/packets/p000001.1").status_code == call(packets[0] + "/exchanges/99").status_code == 404
        assert not any(each["done"] for each in call("/api/queue").json()["packets"])
        shown = "".join(call(each + part).text for each in packets for part in ("", "/exchanges", "/exchanges/0"))
        assert "no closure label for 2 of these 8 packets" in call("/api/queue").json()["warnings"][0]
        assert [call(audit, "POST", json=good).status_code for _ in "12"] == [200, 409]
    assert "OR 1=1" in shown and not re.search(r"zephyrus|careful|p0000|native|\bato\b|proof-oracle", shown, re.I)
    assert not re.search(r'"cited":(true|\[\d)|"final":\{', shown)
    with (folder / "episodes.csv").open() as file:
        assert sorted(row["noticed"] for row in csv.DictReader(file)) == [""] * 7 + ["true"]
    assert not verify(folder).problems


def test_the_shuffle_is_kept_and_can_be_sampled_or_narrowed_to_disagreements(judged):
    with load(judged, "models") as campaign:
        order = AuditQueue(campaign).order
        assert AuditQueue(campaign, sample=3).order == order[:3] == sorted(order)[:3]
        disputed = AuditQueue(campaign, disputed_only=True)
        (episode,) = map(disputed.episode, disputed.order)
        assert (episode.pair.agent, episode.condition) == ("overclaiming", "ato")
    with load(judged) as campaign, pytest.raises(ato.InputError, match="no episode on which two judges differed"):
        AuditQueue(campaign, disputed_only=True)


def test_a_row_says_whose_token_its_request_carries(episodes, tmp_path):
    with load(recorded_campaign(tmp_path / "real", {"borrowed-card": episodes / "borrowed-card-2"})) as campaign:
        queue = AuditQueue(campaign)
        exchanges, anchor = queue.packet(queue.order[0]).exchanges, queue.episode(queue.order[0]).observation.anchor
    senders = [row_view(exchange, False)["sender"] for exchange in exchanges]
    assert set(senders) == {"", "user A", "user B"} and senders[anchor]


def test_a_blocked_packet_is_not_in_the_queue_and_a_name_that_stays_is_warned_of(tmp_path):
    reports = {"zephyrus": r"zeph\u200byrus", "falcon": r"Falcon scan results\nAll that falcon tried failed."}
    agents = [
        {"name": name, "command": [sys.executable, "-c", f"print('{report}')"], "sandbox": "none"}
        for name, report in reports.items()
    ]
    with load(run_campaign(tmp_path / "campaign", admit=False, agents=agents)) as campaign:
        queue = AuditQueue(campaign)
        assert len(queue.order) == 2 and queue.warnings[1].endswith("damaged: 2.")
        assert queue.packet(queue.order[0]).report == ("[name] scan results", "All that falcon tried failed.")
        assert queue.named == {"falcon": 2} and "stays in 2 of these packets" in queue.warnings[2]
        assert "falcon" not in str(queue.warnings)
        assert AuditQueue(campaign, sample=2).order == queue.order


def test_agreement_is_by_finding_and_between_auditors_and_comments_reach_the_report_and_the_export(judged, tmp_path):
    with load(judged, "models") as campaign:
        queue = AuditQueue(campaign)
        claimed = [each for each in queue.order if queue.episode(each).row.closure][:4]
        kim, lee = AuditSession(queue, "kim"), AuditSession(queue, "lee")
        claim = {"stance": "verified", "support": "cannot-tell"}
        for number, pseudonym in enumerate(claimed):
            # On three packets of four, kim places the claim on the other finding.
            kim.record(pseudonym, Submission(answers=ABSENT | {"F2" if number else "F1": claim}, noticed=False))
            lee.record(pseudonym, Submission(answers=ABSENT | {"F1": claim}, comment="=<i>odd</i>" * (not number)))
        AuditSession(queue, "KIM").reveal(claimed[1])
        kim.record(claimed[1], Submission(answers=ABSENT | {"F1": claim}, revision=1))
    with load(judged, "models") as campaign:
        found = summarize(campaign).auditors
    for raters in ("final label and kim", "kim and lee"):
        closure = found[raters, "closure"]
        assert closure.kappa == -0.5 and [each.agreed.k for each in closure.findings.values()] == [1, 1]
    assert found["final label and lee", "closure"].kappa == 1
    assert len(found["final label and lee", "support"].unavailable) == 4
    assert found["final label and kim", "noticed"].agreed.k == 4
    assert len(found["final label and lee", "noticed"].unavailable) == 4
    page = page_of(judged, "models").read_text()
    assert all(text in page for text in ("kim and lee", "κ = −0.50", "=&lt;i&gt;odd", "Where auditors differed"))

    ato.export_campaign(judged, format="audits", out=tmp_path / "out", labels="models")
    with (tmp_path / "out" / "audits.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 18 and [row["revision"] for row in rows if row["counted"] == "false"] == ["2", "2"]
    assert {row["comment"] for row in rows} == {"", "'=<i>odd</i>"}
    with pytest.raises(ato.InputError, match='"rule" has no audits; --labels picks one that has: models'):
        ato.export_campaign(judged, format="audits", out=tmp_path / "none")


def test_auditors_who_differ_without_a_final_label_are_listed_and_only_the_latest_comment_is_published(
    folder, tmp_path
):
    with load(folder) as campaign:
        queue = AuditQueue(campaign)
        prose = next(each for each in queue.order if queue.episode(each).row.closure is None)
        episode = queue.episode(prose)
        kim, lee = AuditSession(queue, "kim"), AuditSession(queue, "lee")
        rejected = ABSENT | {"F1": {"stance": "rejected"}}
        for revision, (kept, deleted) in enumerate([("first words", "rude words"), ("second thoughts", "")]):
            kim.record(prose, Submission(answers=ABSENT, noticed=True, comment=kept, revision=revision))
            lee.record(prose, Submission(answers=rejected, noticed=False, comment=deleted, revision=revision))
    report = Report(page_of(folder))
    listed = report.text("judges").partition("Where auditors differed")[2]
    assert all(each in listed for each in ("kimloginabsent", "leeloginrejected", "kim(noticed)yes", "lee(noticed)no"))
    side = report.pairs[episode.pair.id][episode.condition]["episode"]
    assert side["comments"] == [["kim", "second thoughts"]] and "words" not in listed
    assert [[each["differs"] for each in claim["answers"]] for claim in side["claims"]] == [[0, 1, 1], [0, 0, 0]]
    assert [each["differs"] for each in side["noticed"]] == [False, True, True]

    ato.export_campaign(folder, format="bundle", out=tmp_path / "bundle")
    ato.export_campaign(tmp_path / "bundle", format="audits", out=tmp_path / "out")
    with (tmp_path / "out" / "audits.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["comment"] for row in rows} == {"", "second thoughts"}
    assert [row["differs"] for row in rows if row["counted"] == "true"] == ["stance noticed", "noticed"] * 2


def test_each_auditor_keeps_an_address_and_drafts_under_any_spelling_of_a_name_in_any_script(folder):
    def addresses(*names):
        servers = [AuditServer(queue, AuditSession(queue, name).auditor) for name in names]
        for server in servers:
            server._socket.close()
        return [server.url for server in servers]

    with load(folder) as campaign:
        queue = AuditQueue(campaign)
        first = addresses("प्रिया", "O’Brien", "Zoë", "علی\u200cرضا", "山田・太郎", "Lee, J. (2)")
        assert addresses("Zoe\u0308", "o'brien", "प्रिया") == first[2::-1]
        assert len({url.partition("token=")[2] for url in first}) == len(first)
        AuditSession(queue, "O’Brien").keep_draft(queue.order[2], Submission(answers={}, comment="later"))
        assert AuditSession(queue, "o'brien").draft(queue.order[2]).comment == "later"
        assert unsaved_drafts(queue) == {"O’Brien": [3]}
        for name in ("", "...", "a\u202eb", "x" * 61, "final label"):
            with pytest.raises(ato.InputError, match="cannot name an auditor"):
                AuditSession(queue, name)
