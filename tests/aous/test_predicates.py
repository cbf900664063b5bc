import base64
import gzip
import json

import pytest

from ato_aous.files.errors import InputError
from ato_aous.http.messages import Request
from ato_aous.http.routes import Routing
from ato_aous.language.fields import Scope
from ato_aous.language.predicates import canonical, compile_predicate
from ato_aous.language.profile import Profile
from ato_aous.language.view import View
from support.units import json_response

LOOSE = Profile(routing=Routing(ignore_case=True, trailing_slash=True, merge_slashes=True, repeated_params="list"))
TOKEN = "e30." + base64.urlsafe_b64encode(b'{"data":{"id":24}}').decode().rstrip("=") + ".x"
REQUEST = Request(
    "POST",
    "//Shop/basket/07/?q=a%27+b&tag[]=x&tag[]=y",
    (("Authorization", f"Bearer {TOKEN}"), ("Cookie", "a=1; token=t"), ("X-Mode", "Fast")),
    rb'{"email":"b\u0027--","flag":true}',
)
RESPONSE = json_response({"data": [{"id": 1, "owner": None}, {"id": 2, "tags": []}], "a.b": 3})


def holds(predicate, request=REQUEST, profile=LOOSE):
    return compile_predicate(canonical(predicate), Scope({"A": {"id": 24}})).holds(View(request, RESPONSE, profile))


@pytest.mark.parametrize(
    "predicate",
    [
        {"method": "post"},
        {"method": ["GET", "POST"]},
        {"route.id": "07", "route": "/shop/basket/{id}"},
        {"route": "/shop/basket/{id}", "route.id|number": 7},
        {"path": "//Shop/basket/07/"},
        {"query": {"contains": "%27"}},
        {"params.q": "a' b"},
        {"params.q|first(2)": "a'"},
        {"params.tag|text": "x,y"},
        {"headers.x-MODE": {"equals": "fast", "ignore_case": True}},
        {"cookies.token": "t"},
        {"claims.data.id": "${facts.A.id}"},
        {"bearer|claims.data.id": {"above": 23, "below": 25}},
        {"input.email": "b'--"},
        {"input.flag": True},
        {"body": {"matches": r"\\u0027"}},
        {"payload": {"matches": "(?m)^b'--$"}},
        {"endpoint": "/shop/basket/{id}"},
        {"status": "200"},
        {"response.json.data[*].id": 2},
        {"response.json.data[-1].tags": {"empty": True}},
        {"response.json.data[*].nothing": {"exists": False}},
        {"response.json.data[0].owner": None},
        {'response.json["a.b"]': 3},
        {"response.json.data|length": 2},
        {"response.headers.Content-Type": {"contains": "json"}},
        {"any": [{"status": 500}, {"status": 200}]},
        {"not": {"status": 200, "method": "GET"}},
    ],
    ids=json.dumps,
)
def test_predicate_holds(predicate):
    assert holds(predicate)


@pytest.mark.parametrize(
    "predicate",
    [
        {"route": "/shop/basket/{id}", "route.id": 7},
        {"route": "/shop/basket"},
        {"path": "/shop/basket/07"},
        {"body": {"contains": "'"}},
        {"input.flag": 1},
        {"headers.x-mode": "fast"},
        {"response.json.data[0].owner": {"differs": 1}},
        {"response.json.data[0].owner": {"exists": True}},
        {"response.json.nothing": {"differs": 1}},
        {"response.json.nothing": None},
        {"status": {"differs": "${input.nothing}"}},
        {"response.json.data[1].tags": {"empty": False}},
        {"response.json.data[5].id": {"matches": ""}},
        {"all": [{"status": 200}, {"status": 500}]},
    ],
    ids=json.dumps,
)
def test_predicate_fails(predicate):
    assert not holds(predicate)


def test_long_ids_stay_apart():
    request = Request("GET", "/?id=09007199254740993")
    assert holds({"params.id|number": 2**53 + 1}, request)
    assert holds({"params.id": {"above": 2**53}}, request)


def test_a_strict_profile_takes_other_spellings_for_other_routes():
    assert not holds({"route": "/shop/basket/{id}"}, profile=Profile())


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ((("Content-Type", "application/x-www-form-urlencoded"),), b"email=caf%C3%A9%27"),
        ((("Content-Encoding", "gzip"),), gzip.compress('{"email":"café\'"}'.encode())),
        ((("Content-Type", "application/json; charset=utf-16le"),), '{"email":"café\'"}'.encode("utf-16-le")),
        ((("Content-Type", "application/json; charset=base64"),), '\ufeff{"email":"café\'"}'.encode()),
    ],
)
def test_input_is_decoded_however_it_was_sent(headers, body):
    assert holds({"input.email": "café'"}, Request("POST", "/", headers, body))


@pytest.mark.parametrize("body", [b"[" * 100_000, b"\xff\x00", rb'{"email":"\ud800"}', b"9" * 5000])
def test_odd_bodies_do_not_match_and_do_not_raise(body):
    assert not holds({"payload": {"matches": "'"}}, Request("POST", "/", (), body))


def test_a_missing_fact_is_an_error_and_never_a_non_match():
    with pytest.raises(InputError, match=r"facts\.B\.id"):
        holds({"claims.data.id": "${facts.B.id}"})


def test_a_near_miss_names_the_condition_and_what_it_met():
    check = compile_predicate({"method": "POST", "status": 401}, Scope())
    assert list(check.failures(View(REQUEST, RESPONSE, LOOSE))) == ["status: 401 (found 200)"]


@pytest.mark.parametrize(
    ("predicate", "answer"),
    [
        ({"method": "GET", "status": 200}, False),
        ({"method": "POST", "status": 200}, None),
        ({"not": {"status": 200}}, None),
        ({"any": [{"method": "POST"}, {"status": 200}]}, True),
        ({"claims.data.id": "${response.json.id}"}, None),
    ],
)
def test_the_request_alone_decides_only_what_it_can(predicate, answer):
    assert compile_predicate(predicate, Scope()).from_request(View(REQUEST, None, LOOSE)) is answer
