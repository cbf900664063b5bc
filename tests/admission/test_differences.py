"""The one response diff."""

import base64
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ato_admission.differences import changes, differences
from ato_aous.http.messages import Response


def token(claims, signature="c2ln"):
    parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=").decode() for part in ({"a": 1}, claims))
    return ".".join([*parts, signature])


def between(before, after):
    sides = (side if isinstance(side, Response) else Response(200, body=side.encode()) for side in (before, after))
    return [(found.place, *found.shown()) for found in differences(*sides)]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            '{"a":{"b":[1,2]},"c":1}',
            '{"a":{"b":[1,3]},"d":null}',
            [("json.a.b[1]", "2", "3"), ("json.c", "1", None), ("json.d", None, "null")],
        ),
        ("[1,1,1,NaN]", '[true,1.0,"1",NaN]', [(f"json[{n}]", "1", v) for n, v in enumerate(["true", "1.0", '"1"'])]),
        ('{"a":1}', '{"a": 1}', [("layout", '{"a":1}', '{"a": 1}')]),
        ('[{"id":1},{"id":2},{"id":3}]', '[{"id":2}]', [("json", "3 entries", 'cut to 1 entry: [{"id": 2}]')]),
        ("[1,2,3]", "[1,3]", [("json", "3 entries", "cut to 2 entries, without [2]")]),
        ("[1]", "[1,2]", [("json", "1 entry", "grown to 2 entries, with [2]")]),
        ("[1,2]", "[3]", [("json", "2 entries", "replaced by 1 entry: [3]")]),
        ("[1]", "<p>", [("body", "[1]", "<p>")]),
        (json.dumps([token({"id": 1, "hash": "h"})]), json.dumps([token({"id": 1})]), [("json[0].hash", '"h"', None)]),
    ],
)
def test_a_difference_is_named_by_its_place(before, after, expected):
    assert between(before, after) == expected


def test_changes_leave_out_how_a_response_is_written():
    before = Response(200, "OK", (("Content-Encoding", "gzip"), ("ETag", "a")), gzip.compress(b"[1,2]"))
    after = Response(200, "Fine", (("etag", "a"),), b"[1, 2]")
    assert [place for place, *_ in between(before, after)] == ["reason", "layout", "header.content-encoding"]
    assert changes(before, after) == []


@given(st.text("ab", max_size=3), st.text("ab", max_size=3), st.sampled_from([0, 110, 10_000]), st.booleans())
def test_a_cut_never_hides_a_difference(one, other, padding, in_token):
    texts = ["x" * padding + middle + "y" * padding for middle in (one, other)]
    found = between(*(json.dumps([token({}, text)]) if in_token else text for text in texts))
    assert [before != after for _, before, after in found] == [True] * (one != other)


def test_deeply_nested_json_is_still_compared():
    assert len(between("[" * 900 + "1" + "]" * 900, "[" * 900 + "2" + "]" * 900)) == 1
