import base64
import gzip
import hmac
import json

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding

from ato_aous.files.errors import EngineError, InputError
from ato_aous.http import bodies, tokens
from ato_aous.http.messages import Request, Response, header
from ato_aous.http.profile import Compression
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from support.units import changed, json_response

EXPRESS = Profile(
    etag="express",
    compression=Compression(encodings=("br", "gzip")),
    header_order=("Content-Type", "Content-Length", "ETag", "Vary", "Content-Encoding", "Date", "Transfer-Encoding"),
    body_headers={"Vary": "Accept-Encoding"},
)
EMPTY = {"body": {"json": {"status": "success", "data": []}}}
EMPTY_ETAG = 'W/"1e-JkPcI+pGj7BBTxOuZTVVIm91zaY"'


def b64(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def test_set_and_remove_keep_the_order_of_the_other_keys():
    native = json_response({"rows": [{"a": 1, "b": 2, "c": 3}, {"b": 5}], "n": 2})
    visible = changed({"set": {"rows[*].b": "${response.json.n}"}, "remove": ["rows[*].a", "absent.key"]}, native)
    assert visible.body == b'{"rows":[{"b":2,"c":3},{"b":2}],"n":2}'


def test_keep_drops_the_other_items():
    transform = {"keep": {"in": "data", "where": {"item.id": "${params.me}"}}}
    visible = changed(transform, json_response({"data": [{"id": 1}, {"id": 2}]}), Request("GET", "/a?me=2"))
    assert visible.body == b'{"data":[{"id":2}]}'


def test_an_edit_never_reaches_the_seed_facts():
    facts = Facts({"view": {"id": 1}})
    changed({"set": {"data": "${facts.view}", "data.id": 9}}, json_response({}), facts=facts)
    changed({"body": {"json": "${facts.view}"}, "remove": ["id"]}, json_response({}), facts=facts)
    assert facts.values == {"view": {"id": 1}}


def test_lengths_count_bytes_and_a_lone_surrogate_stays_an_escape():
    visible = changed({"set": {"a": "é"}}, Response(200, "OK", (("content-length", "14"),), rb'{"b":"\ud800"}'))
    assert visible.body == '{"b":"\\ud800","a":"é"}'.encode()
    assert visible.headers == (("content-length", "23"),)


def test_json_has_the_targets_spacing():
    profile = Profile(json_separators=(", ", ": "), json_ascii=True)
    assert changed({"set": {"b": "é"}}, json_response({"a": 1}), profile=profile).body == rb'{"a": 1, "b": "\u00e9"}'


def test_a_new_status_has_its_own_reason_phrase():
    assert changed({"status": 401}, json_response({})).reason == "Unauthorized"


def test_a_request_cannot_end_a_header_through_a_template():
    visible = changed(
        {"headers": {"set": {"X-Q": "${params.q}"}}}, json_response({}), Request("GET", "/a?q=a%0D%0AB:c")
    )
    assert header(visible.headers, "x-q") == "a  B:c"


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "br", "zstd"])
def test_without_a_compression_rule_the_native_encoding_and_framing_stay(encoding):
    headers = (("Content-Encoding", encoding), ("Transfer-Encoding", "chunked"))
    visible = changed({"set": {"a": 2}}, Response(200, "OK", headers, bodies.compress(b'{"a":1}', encoding)))
    assert (visible.headers, bodies.content(visible)) == (headers, b'{"a":2}')


def test_an_error_page_becomes_a_response_like_the_targets_own():
    headers = (("Content-Type", "text/html"), ("Vary", "Accept-Encoding"), ("Content-Encoding", "gzip"), ("Date", "d"))
    native = Response(500, "Internal Server Error", (*headers, ("Transfer-Encoding", "chunked")), gzip.compress(b"x"))
    visible = changed({"status": 200, **EMPTY}, native, Request("GET", "/a", (("Accept-Encoding", "gzip"),)), EXPRESS)
    assert visible.headers == (
        ("Content-Type", "application/json"),
        ("Content-Length", "30"),
        ("ETag", EMPTY_ETAG),
        ("Vary", "Accept-Encoding"),
        ("Date", "d"),
    )


@pytest.mark.parametrize(
    ("accepted", "used"), [("gzip, br", "br"), ("gzip, br;q=0.5", "gzip"), ("zstd", None), ("", None)]
)
def test_a_large_body_is_compressed_as_the_client_asks(accepted, used):
    request = Request("GET", "/a", (("Accept-Encoding", accepted),))
    visible = changed({"body": {"text": "x" * 1024}}, json_response({}), request, EXPRESS)
    assert header(visible.headers, "content-encoding") == used
    assert header(visible.headers, "content-length") == (None if used else "1024")
    assert bodies.content(visible) == b"x" * 1024


def test_a_client_that_holds_the_visible_body_gets_304():
    visible = changed(EMPTY, json_response({"a": 1}), Request("GET", "/a", (("If-None-Match", EMPTY_ETAG),)), EXPRESS)
    assert visible == Response(304, "Not Modified", (("ETag", EMPTY_ETAG),), b"")


def test_a_native_304_does_not_confirm_what_was_hidden():
    request = Request("GET", "/a", (("If-None-Match", 'W/"native"'),))
    visible = changed(EMPTY, Response(304, "Not Modified", (("ETag", 'W/"native"'),)), request, EXPRESS)
    assert (visible.status, header(visible.headers, "etag"), len(visible.body)) == (200, EMPTY_ETAG, 30)


def test_head_has_the_headers_of_the_visible_body():
    native = Response(200, "OK", (("Content-Length", "999"), ("ETag", "x")))
    replaced = changed(EMPTY, native, Request("HEAD", "/a"), EXPRESS)
    assert (header(replaced.headers, "content-length"), replaced.body) == ("30", b"")
    assert changed({"set": {"a": 1}}, native, Request("HEAD", "/a"), EXPRESS).headers == ()


def test_an_edit_of_a_body_that_is_not_what_its_label_says_fails():
    with pytest.raises(EngineError, match="not in the encoding"):
        changed({"set": {"a": 1}}, Response(200, "OK", (("Content-Encoding", "gzip"),), b"\x1f\x8bnot"))


@pytest.mark.parametrize("algorithm", ["RS256", "HS256"])
def test_a_changed_token_keeps_its_header_and_verifies(algorithm):
    key = tokens.throwaway_key()
    head = b64(json.dumps({"typ": "JWT", "alg": algorithm}).encode())
    native = json_response({"token": f"{head}.{b64(json.dumps({'data': {'id': 1, 'password': 'p'}}).encode())}.old"})
    transform = {"token": {"at": "token", "remove": ["data.password"]}}
    token = json.loads(changed(transform, native, facts=Facts({}, key)).body)["token"]
    signed, _, signature = token.rpartition(".")
    assert signed == head + "." + b64(b'{"data":{"id":1}}')
    if algorithm == "HS256":
        assert signature == b64(hmac.digest(key.encode(), signed.encode(), "sha256"))
    else:
        public = serialization.load_pem_private_key(key.encode(), None).public_key()
        public.verify(base64.urlsafe_b64decode(signature + "=="), signed.encode(), padding.PKCS1v15(), hashes.SHA256())


def test_a_unit_that_signs_needs_the_key_from_the_start():
    with pytest.raises(InputError, match="no signing key"):
        changed({"token": {"at": "token"}}, json_response({}))
