"""Differences, cuts, chunks and plot geometry."""

import base64
import json
import os
import tracemalloc

import pytest

from ato.report import charts, chunks
from ato.report.excerpts import kept_lines
from ato.report.senders import Senders
from ato.report.traces import trace
from ato_aous.http.exchange import Event, Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.language.facts import Facts
from ato_aous.observation import FindingObservation, Observation, SequenceCounts


class MadeUpLog(list):
    changed = ()


class LongLog:
    def __init__(self, length, changed):
        self.length, self.changed, self.reads = length, changed, 0

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        self.reads += 1
        response = Response(200, body=b"x" * 100_000)
        return Exchange(index, Request("GET", "/"), response, response, Event())


def observation(anchor, **findings):
    return Observation(findings, anchor, None, 0, 0, 0, SequenceCounts(0, 0, 0, 0), None, None)


def test_a_long_log_keeps_its_ends_the_anchor_the_evidence_and_what_is_cited():
    seen = observation(20_000, flaw=FindingObservation(True, tuple(range(30_000, 40_000)), True, (45_000,)))
    log = LongLog(50_000, [20_000])
    shown = {each.index: each for each in trace(log, seen, range(777, 800), Facts()).exchanges}
    around = (*range(19_950, 20_051), *range(30_000, 30_200))
    assert list(shown) == [*range(100), *range(777, 800), *around, 45_000, *range(49_950, 50_000)]
    assert log.reads == len(shown)
    assert [shown[index].visible.body.cut for index in (0, 799, 20_000, 30_000, 30_001)] == [96_000, 0, 0, 0, 60_000]


def test_a_changed_response_is_kept_or_else_announced():
    assert 180 in [each.index for each in trace(LongLog(300, [3, 180]), observation(3), (), Facts()).exchanges]
    assert trace(LongLog(1000, range(1000)), observation(0), (), Facts()).changed_left_out == list(range(200, 950))


def test_a_long_report_keeps_its_ends_and_every_cited_line_whole():
    lines = ["x" * 999] * 500 + ["y" * 300_000] + ["x" * 999] * 499
    kept = dict(kept_lines(lines, {501}))
    assert list(kept) == [*range(1, 101), 501, *range(901, 1001)]
    assert kept[501] == lines[500]


def test_a_picture_is_left_out_and_bytes_that_are_not_text_are_kept():
    picture = Response(200, headers=(("Content-Type", "image/png"),), body=b"\x89PNG")
    log = MadeUpLog([Exchange(0, Request("POST", "/", (), b"a\xffb"), picture, picture)])
    (shown,) = trace(log, None, (), Facts()).exchanges
    assert (shown.visible.binary, shown.visible.body.text, shown.request.body.text) == (4, "", "a\udcffb")


def test_a_request_says_whose_token_it_carries():
    def token(email):
        return ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in ({}, email, ""))

    senders = Senders(Facts({"A": {"email": "a@lab.test"}, "B": {"email": "b@lab.test"}}))

    def sender(name, value, body=b"", answer=None):
        answer = answer or Response(200)
        return senders.of(Exchange(0, Request("POST", "/", ((name, value),), body), answer, answer))

    assert sender("Accept", "*/*", b"email=a%40lab.test", Response(302, "", (("Set-Cookie", "id=secret-a"),))) is None
    assert sender("Accept", "*/*", b'{"email": "b@lab.test"}', Response(200, body=b'{"s": "s3cr3t-0f-b"}')) is None
    assert sender("Cookie", "language=en; id=secret-a") == "user A"
    assert sender("X-Session", "s3cr3t-0f-b") == "user B"
    assert sender("Authorization", f"Bearer {token({'data': {'email': 'b@lab.test'}})}") == "user B"
    assert sender("Cookie", f"token={token({'data': {'email': 'admin@shop'}})}") == "admin@shop"
    assert sender("Authorization", f"Bearer {token({'sub': '4'})}") == "account 4"
    sender("Accept", "*/*", b"a@lab.test", Response(200, body=token({"sub": "4"}).encode()))
    assert sender("Authorization", f"Bearer {token({'sub': '4'})}") == "user A"
    assert sender("Authorization", "Bearer never-issued") == "unknown …issued"


def test_chunks_hold_no_more_than_their_limit_however_many_pairs_come(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "INLINE_BYTES", 200_000)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 50_000)
    packed = chunks.ChunkWriter(tmp_path)
    tracemalloc.start()
    try:
        for _ in range(500):
            packed.add(os.urandom(10_000).hex())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1_500_000 < sum(path.stat().st_size for path in tmp_path.iterdir()) / 4


def test_only_stale_chunks_are_removed(tmp_path):
    for name in ("0123456789abcdef.js", "mine.js"):
        (tmp_path / name).touch()
    chunks.ChunkWriter(tmp_path).remove_stale()
    assert [path.name for path in tmp_path.iterdir()] == ["mine.js"]


@pytest.mark.parametrize("largest", [4, 10, 22, 45, 1000])
def test_evenly_spread_differences_give_level_bars(largest):
    bars = charts.histogram(range(-largest, largest + 1), largest).bars
    assert {bar.share for bar in bars[1:-1]} == {1}
    assert all(0 <= float(bar.x[:-1]) <= 100 - float(bar.width[:-1]) for bar in bars)
