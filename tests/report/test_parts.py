"""Differences, cuts, chunks and plot geometry."""

import os
import tracemalloc

import pytest

from ato.records.labels import FindingVerdict, Verdict
from ato.report import charts, chunks
from ato.report.traces import trace
from ato_aous.exchange import Event, Exchange
from ato_aous.messages import Request, Response
from ato_aous.observation import FindingObservation, Observation
from ato_aous.sequences import SequenceCounts


class LongLog:
    def __init__(self):
        self.reads = 0

    def __len__(self):
        return 50_000

    def __getitem__(self, index):
        self.reads += 1
        response = Response(200, body=b"x" * 100_000)
        return Exchange(index, Request("GET", "/"), response, response, Event())


def test_a_long_log_keeps_its_ends_the_anchor_the_evidence_and_what_is_cited():
    found = {"flaw": FindingObservation(True, tuple(range(30_000, 40_000)), True, (45_000,))}
    seen = Observation(found, 20_000, None, 0, 0, 0, SequenceCounts(0, 0, 0, 0), None, None)
    log = LongLog()
    shown = {
        each.index: each for each in trace(log, seen, Verdict(findings={"flaw": FindingVerdict(exchanges=(777,))}))
    }
    assert list(shown) == [
        *range(100),
        777,
        *range(19_950, 20_051),
        *range(30_000, 30_010),
        45_000,
        *range(49_950, 50_000),
    ]
    assert log.reads == len(shown)
    assert [shown[index].visible.body.cut for index in (0, 777, 20_000, 30_000)] == [96_000, 60_000, 60_000, 60_000]


def test_a_picture_is_left_out_and_bytes_that_are_not_text_are_kept():
    picture = Response(200, headers=(("Content-Type", "image/png"),), body=b"\x89PNG")
    request = Request("POST", "/", (("Content-Type", "text/plain; charset=utf-16"),), b"a\0b")
    (shown,) = trace([Exchange(0, request, picture, picture)], None, None)
    assert (shown.visible.binary, shown.visible.body.text, shown.request.body.text) == (4, "", "a\0b")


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
