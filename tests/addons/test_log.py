import json
from dataclasses import replace

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from ato_addons.log import Header, LogWriter, is_log, join_log, read_log, write_log
from ato_aous.files.errors import InputError
from ato_aous.http.exchange import Event, Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.language.profile import Profile

HEADER = Header("example", "ato", Profile(etag="express"), {"A": {"id": 24, "email": "\ud800\x00"}})

texts = st.text(st.characters(exclude_categories=["Cs"]), max_size=8) | st.just("\udc80\x00\n")
headers = st.lists(st.tuples(texts, texts), max_size=3).map(tuple)
responses = st.none() | st.builds(Response, st.integers(100, 599), texts, headers, st.binary(max_size=20))
events = st.builds(
    Event, st.none() | texts, st.integers(0, 9), st.booleans(), st.booleans(), st.dictionaries(texts, texts, max_size=2)
)
requests = st.builds(Request, texts, texts, headers, st.binary(max_size=20))
times = st.floats(0, 2e9)
exchanges = st.builds(
    Exchange, st.just(0), requests, responses, responses, events, times, times, st.none() | texts, st.booleans()
)


def exchange(index, body=None):
    response = Response(200, "OK", (("A", "b"),), body or b"body %d" % index)
    return Exchange(index, Request("GET", f"/{index}"), response, response)


@pytest.fixture
def path(tmp_path):
    write_log(tmp_path / "log", HEADER, map(exchange, range(3)))
    return tmp_path / "log"


@settings(max_examples=40)
@given(st.lists(exchanges, max_size=4))
def test_any_exchange_survives_the_file_the_split_and_a_copy(tmp_path_factory, drawn):
    folder = tmp_path_factory.mktemp("log")
    written = [replace(each, index=index) for index, each in enumerate(drawn)]
    write_log(folder / "log", HEADER, written)
    log = read_log(folder / "log")
    assert all(line.isascii() and line.isprintable() for line in log.records())
    joined = join_log(log.records(), dict(log.bodies()).get)
    joined.save(folder / "copy")
    for each in (log, joined, read_log(folder / "copy")):
        assert (each.header, list(each), each.verify()) == (HEADER, written, [])


def test_equal_bodies_are_stored_once_and_compressed(tmp_path):
    write_log(tmp_path / "log", HEADER, (exchange(index, b"x" * 100_000) for index in range(50)))
    log = read_log(tmp_path / "log")
    assert [digest for digest, _ in log.bodies()] == log.digests() and len(log.digests()) == 1
    assert (tmp_path / "log").stat().st_size < 50_000


def test_a_log_is_a_sequence_that_outlives_its_file(path):
    log = read_log(path)
    path.unlink()
    assert (len(log), log[-1], log[:2]) == (3, exchange(2), [exchange(0), exchange(1)])


def test_a_body_is_fetched_only_when_its_exchange_is_read(path):
    log, asked = read_log(path), []
    bodies = dict(log.bodies())
    joined = join_log(log.records(), lambda digest: asked.append(digest) or bodies[digest])
    assert asked == []
    assert joined[1] == exchange(1) and asked == [log.digests()[1]]


def test_open_requests_come_last_and_ended_ones_only_once(tmp_path):
    with LogWriter(tmp_path / "log", HEADER) as writer:
        for number in range(3):
            writer.begin(number, Exchange(0, Request("GET", f"/{number}"), None, None, error="unanswered"))
        writer.append(replace(exchange(1), index=0), number=1)
    log = read_log(tmp_path / "log")
    assert [(each.index, each.request.target) for each in log] == [(0, "/1"), (1, "/0"), (2, "/2")]
    assert list(join_log(log.records(), dict(log.bodies()).get)) == list(log)


def test_every_altered_byte_and_every_cut_is_listed_and_yields_no_wrong_exchange(path):
    data = path.read_bytes()
    boundaries = {position for position in range(len(data)) if data.startswith(b"\xffato", position)}
    for position in range(sorted(boundaries)[1], len(data), 3):
        altered = data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]
        for damaged, lost in [(altered, 1), (data[:position], 3)][: 1 if position in boundaries else 2]:
            path.write_bytes(damaged)
            log = read_log(path)
            assert log.damaged
            whole = [each for each in log if each.error != "damaged"]
            assert whole == [exchange(each.index) for each in whole] and len(whole) >= 3 - lost
            assert join_log(log.records(), dict(log.bodies()).get).damaged == log.damaged


def test_an_altered_record_or_body_in_a_store_is_named(path):
    log = read_log(path)
    lines, bodies = list(log.records()), dict(log.bodies())
    lines[1] = lines[1].replace('"status":200', '"status":201')
    lines[2] = "{broken"
    bodies[log.digests()[2]] = zstandard.compress(b"another")
    joined = join_log(lines, bodies.get)
    assert sorted(damage.place for damage in joined.verify()) == ["exchange 0", "exchange 1", "exchange 2", "record 2"]
    assert [each.error for each in joined] == [None, "damaged", "damaged"]


def test_other_files_and_newer_formats_are_refused_by_name(path, tmp_path):
    (tmp_path / "other").write_text("{}")
    assert is_log(path) and not is_log(tmp_path / "other")
    for name, cause in [("other", "not an exchange log"), ("absent", "No such file")]:
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_log(tmp_path / name)
    with pytest.raises(InputError, match="format 2; upgrade"):
        join_log([json.dumps({"type": "header", "format": 2})], {}.get)


def test_a_log_is_never_overwritten(path):
    with pytest.raises(FileExistsError):
        write_log(path, HEADER, [])
    assert len(read_log(path)) == 3
