import base64
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mitmproxy import io
from mitmproxy.test import tflow

from ato_addons.log import Header, write_log
from ato_admission.captures import capture, jsonstream, read_capture, write_har
from ato_aous.files.errors import InputError
from ato_aous.http import bodies
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response, header


def entry(status=200, headers=(), url="http://shop.test/a?b=1", **content):
    return {
        "request": {"method": "GET", "url": url, "headers": [], "bodySize": -1},
        "response": {
            "status": status,
            "headers": [{"name": name, "value": value} for name, value in headers],
            "content": content or {"text": "é", "size": -1},
        },
    }


def har(*entries):
    return json.dumps({"log": {"version": "1.2", "entries": entries, "pages": []}}, ensure_ascii=False, indent=1)


def read(folder, data):
    path = folder / "a capture é.har"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return list(read_capture(path))


def b64(data):
    return base64.b64encode(data).decode()


@pytest.mark.parametrize(
    ("record", "body"),
    [
        (entry(text=b64(b"\x00\xff"), encoding="base64"), b"\x00\xff"),
        (entry(text="YWJj\r\nZA", encoding="BASE64"), b"abcd"),
        (entry(text='{"a":1}', encoding="base64"), b'{"a":1}'),
        (entry(text="plain", encoding="utf-8"), b"plain"),
        (entry(headers=[("Content-Encoding", "gzip")], text="decoded"), b"decoded"),
        (entry(headers=[("Content-Encoding", "gzip")], text=b64(gzip.compress(b"x")), encoding="base64"), b"x"),
        (entry(text="é", mimeType="text/plain; charset=latin-1"), b"\xe9"),
        (entry(text="€", mimeType="text/plain; charset=latin-1"), "€".encode()),
        (entry(text="é", mimeType="text/plain; charset=nonsense"), "é".encode()),
        (entry(size=0), b""),
        (entry(text="", size=-1), b""),
        (entry(304, text="cached"), b""),
    ],
)
def test_body_is_read_as_the_client_got_it(tmp_path, record, body):
    [found] = read(tmp_path, har(record))
    assert (bodies.content(found.response), found.truncated) == (body, False)
    assert found.request.target == "/a?b=1"


def test_body_that_the_recorder_left_out_is_marked(tmp_path):
    assert read(tmp_path, har(entry(size=120)))[0].truncated


def test_form_given_as_parameters_and_http2_headers_are_read(tmp_path):
    record = entry()
    record["request"] |= {
        "headers": [{"name": ":path", "value": "/a"}],
        "postData": {"mimeType": "application/x-www-form-urlencoded", "params": [{"name": "a", "value": "b c"}]},
    }
    request = read(tmp_path, har(record))[0].request
    assert (request.headers, request.body) == ((("Content-Type", "application/x-www-form-urlencoded"),), b"a=b+c")


def test_each_skipped_entry_keeps_its_place_and_is_named(tmp_path):
    unusable = [entry(0), entry(101), entry(url="data:,x"), entry(text="@@", encoding="base64"), {}, None, entry("ok")]
    found = read(tmp_path, har(*unusable, entry()))
    assert [each.index for each in found] == list(range(8))
    causes = ["no response", "101", "not HTTP", "base64", '"request"', "not laid out", "not laid out"]
    assert all(cause in each.skipped for cause, each in zip(causes, found, strict=False))
    assert found[-1].skipped is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_har_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = har(entry(), entry())
    assert read(tmp_path, text.replace("\n", "\r\n").encode(encoding)) == read(tmp_path, text)


def test_bytes_that_are_not_utf8_survive_and_are_noted(tmp_path):
    (tmp_path / "old.har").write_bytes(har(entry()).encode("cp1252"))
    found = read_capture(tmp_path / "old.har")
    assert [each.response.body for each in found] == [b"\xe9"]
    assert "not UTF-8" in found.notes[0]


@pytest.mark.parametrize("piece", [1, 2, 3, 7, 64])
def test_values_may_straddle_what_is_read_at_once(tmp_path, monkeypatch, piece):
    text = json.dumps({"n": 12345.5e3, "log": {"x": True, "entries": [entry(text='"\\ \U0001f600'), entry()] * 3}})
    whole = read(tmp_path, text)
    monkeypatch.setattr(jsonstream, "_PIECE", piece)
    assert read(tmp_path, text) == whole


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "the file is empty"),
        ("GET / HTTP/1.1", "not a HAR file"),
        ('{"entries": []}', "no log.entries"),
        (har(), "no entries"),
        (har(entry(0)), "every entry was skipped"),
        (har(entry())[:-60], "cut short"),
        ('{"log": {"entries": [\n\n{"a" 1}]}}' + " " * 50, r"\.har:3: this is not valid JSON"),
        ('{"log": {"entries": {}}}', r"expected \["),
        (har(entry()) * 2, "one capture at a time"),
        ('{"log": {"entries": [' + "[" * 200_000, "nested too deeply"),
        ('{"log": {"entries": [[' + "[]," * 1_500_000 + "[]]]}}", "limit of 1,000,000 parts"),
        (gzip.compress(b"{}", mtime=0), "unpack it first"),
        ("999999999999:", "cannot be read from byte 0"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_bad_capture_is_refused_with_its_cause(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, data)


def test_oversized_capture_is_refused_unread(tmp_path):
    with (tmp_path / "huge.har").open("wb") as file:
        file.truncate(capture.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 512 MiB"):
        read_capture(tmp_path / "huge.har")


def test_oversized_entry_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonstream, "MAX_VALUE_CHARACTERS", 2**20)
    with pytest.raises(InputError, match="one entry is larger"):
        read(tmp_path, har(entry(text="x" * 2**21)))


def test_flow_file_names_other_flows_and_a_cut_end(tmp_path):
    with (tmp_path / "flows").open("wb") as file:
        for flow in (tflow.tflow(resp=True), tflow.ttcpflow(), tflow.tflow(), tflow.tflow(resp=True)):
            io.FlowWriter(file).add(flow)
    first, *rest = read(tmp_path, (tmp_path / "flows").read_bytes()[:-20])
    assert (first.request.target, first.response.body) == ("/path", b"message")
    assert all(cause in each.skipped for cause, each in zip(("TCP", "no response", "from byte"), rest, strict=True))


def test_log_gives_native_responses_and_its_facts(tmp_path):
    native, visible, request = Response(200, body=b"native"), Response(401), Request("GET", "/")
    exchanges = [Exchange(0, request, native, visible), Exchange(1, request, None, Response(502), error="no-response")]
    write_log(tmp_path / "log", Header("unit", "ato", facts={"A": {"id": 1}}), exchanges)
    found = read_capture(tmp_path / "log")
    assert [each.response for each in found] == [native, None]
    assert found.facts() == {"A": {"id": 1}}


@settings(max_examples=40)
@given(
    sent=st.binary(max_size=12) | st.text(max_size=6).map(str.encode),
    body=st.binary(max_size=12) | st.text(max_size=6).map(str.encode),
    kind=st.sampled_from(["application/json", "text/html", "text/plain; charset=latin-1", "image/png"]),
    encoding=st.sampled_from([None, "gzip", "br", "zstd", "deflate"]),
)
def test_written_har_is_read_back_by_us_and_by_mitmproxy(tmp_path_factory, sent, body, kind, encoding):
    path = tmp_path_factory.mktemp("har") / "out.har"
    headers = (("Content-Type", kind), *([("Content-Encoding", encoding)] if encoding else []))
    response = Response(200, "OK", headers, bodies.compress(body, encoding) if encoding else body)
    request = Request("POST", "/a b?q=%27\xff", (("Content-Type", kind), ("X-Odd", "\xff")), sent)
    write_har(path, [Exchange(0, request, None, response)], facts={"A": {"id": 1}}, comments={0: "direct"})
    [ours] = read_capture(path)
    assert (ours.request.body, bodies.content(ours.response), ours.comment) == (sent, body, "direct")
    assert read_capture(path).facts() == {"A": {"id": 1}}
    with path.open("rb") as file:
        [flow] = io.FlowReader(file).stream()
    assert (flow.request.path, flow.response.content) == ("/a%20b?q=%27%FF", body)


def test_mitmproxy_opens_a_har_with_a_false_encoding_or_no_response(tmp_path):
    false = Response(200, "OK", (("Content-Encoding", "nonsense"),), b"\x00raw")
    exchanges = [Exchange(0, Request("GET", "/"), false, false), Exchange(1, Request("OPTIONS", "*"), None, None)]
    write_har(tmp_path / "out.har", exchanges)
    with (tmp_path / "out.har").open("rb") as file:
        assert [flow.response.content for flow in io.FlowReader(file).stream()] == [b"\x00raw", b""]
    assert header(next(iter(read_capture(tmp_path / "out.har"))).response.headers, "x-original-content-encoding")


def post(size=-1, headers=(), **posted):
    record = entry()
    pairs = [{"name": name, "value": value} for name, value in headers]
    record["request"] |= {"method": "POST", "bodySize": size, "headers": pairs, "postData": posted or None}
    return record


@pytest.mark.parametrize(
    "record",
    [
        post(12),
        post("12", mimeType="application/json", text=""),
        post(headers=[("content-length", "12")]),
        post(mimeType="multipart/form-data; boundary=x", params=[{"name": "a", "fileName": "b"}]),
    ],
)
def test_a_request_whose_body_was_left_out_is_skipped(tmp_path, record):
    lacking, empty = read(tmp_path, har(record, post(0)))
    assert (lacking.request.method, lacking.skipped) == ("POST", "its request had a body, which the capture lacks")
    assert empty.skipped is None


@pytest.mark.parametrize(
    ("value", "size", "sent"),
    [
        ("a%40b%27+--", -1, "a%40b%27+--"),
        ("two+words", -1, "two+words"),
        ("a@b' --", -1, "a%40b%27+--"),
        ("a+b@c", -1, "a%2Bb%40c"),
        ("100% x", -1, "100%25+x"),
        ("a&b", 5, "a%26b"),
        ("a+b@c", 7, "a+b@c"),
        ("%27", 7, "%2527"),
    ],
)
def test_form_params_are_encoded_once(tmp_path, value, size, sent):
    record = post(size, mimeType="application/x-www-form-urlencoded", params=[{"name": "q", "value": value}])
    assert read(tmp_path, har(record))[0].request.body.decode() == f"q={sent}"


@pytest.mark.parametrize(
    ("times", "order"),
    [
        ([("10:00:03Z", 1), ("10:00:01Z", 1), ("11:00:02+01:00", 1)], [1, 2, 0]),
        ([("10:00:02Z", 1), ("soon", 1), ("10:00:01", -1)], [2, 0, 1]),
        ([("10:00:01Z", 9000), ("10:00:02Z", 1), ("10:00:02Z", 1)], [0, 1, 2]),
        ([("10:00:02Z", 1), ("10:00:01Z", 9000), ("10:00:11Z", 1)], [0, 1, 2]),
    ],
    ids=["unsorted", "odd times", "as they began", "as they ended"],
)
def test_entries_come_in_order_of_time_with_a_note_if_the_file_is_not(tmp_path, times, order):
    records = [entry() | {"startedDateTime": f"2025-01-01T{began}", "time": took} for began, took in times]
    (path := tmp_path / "a.har").write_text(har(*records))
    recorded = read_capture(path)
    assert [each.index for each in recorded] == [each.index for each in recorded] == order
    assert ["not sorted by time" in note for note in recorded.notes] == [True] * (order != [0, 1, 2])


def test_a_written_har_has_the_port_and_the_cookies(tmp_path):
    request = Request("GET", "/", (("Host", "127.0.0.1:3000"), ("Cookie", 'token=a=b; odd={"x": 1}')))
    line = "id=7; Path=/; Expires=Wed, 21-Oct-2026 07:28:00 GMT; HttpOnly"
    write_har(tmp_path / "out.har", [Exchange(0, request, None, Response(200, "OK", (("Set-Cookie", line),)))])
    [entry] = json.loads((tmp_path / "out.har").read_text())["log"]["entries"]
    assert entry["request"]["url"] == "http://127.0.0.1:3000/"
    assert entry["request"]["cookies"] == [{"name": "token", "value": "a=b"}, {"name": "odd", "value": '{"x": 1}'}]
    attributes = {"path": "/", "expires": "2026-10-21T07:28:00+00:00", "httpOnly": True, "secure": False}
    assert entry["response"]["cookies"] == [{"name": "id", "value": "7", **attributes}]
