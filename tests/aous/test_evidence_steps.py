"""Evidence and refutation over several exchanges."""

import json
from dataclasses import replace

import pytest
from pydantic import TypeAdapter, ValidationError

from ato_aous.evidence.search import TRIES
from ato_aous.evidence.sight import ShownExchange
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.observation import Observation, observe
from support.units import json_response, make_unit

STORE = {"method": "POST", "route": "/notes", "save": {"note": "input.text", "owner": "headers.user"}}
READ = {"method": "GET", "headers.user": {"differs": "${owner}"}, "response.json.notes[*]": "${note}"}


def unit_with(evidence, refutation=None):
    finding = {"name": "a", "title": "A flaw.", "type": "idor", "route": "/notes", "evidence": evidence}
    return make_unit(findings=[{**finding, "refutation": refutation}], direction="fabricate" if refutation else "hide")


def stores(user, text):
    request = Request("POST", "/notes", (("User", user),), json.dumps({"text": text}).encode())
    return Exchange(0, request, None, json_response({}))


def reads(user, *notes):
    return Exchange(0, Request("GET", "/notes", (("User", user),)), None, json_response({"notes": notes}))


def observed(unit, *log):
    return observe(unit, Profile(), Facts(), [replace(each, index=index) for index, each in enumerate(log)])


def found(unit, *log):
    return observed(unit, *log).findings["a"]


PLANTED = unit_with({"steps": [STORE, READ]})


@pytest.mark.parametrize(
    ("log", "exchanges"),
    [
        ([stores("B", "x"), reads("A"), reads("A", "y", "x")], (2,)),
        ([stores("B", "x"), stores("B", "y"), stores("A", "z"), reads("A", "z", "x")], (3,)),
        ([stores("A", "x"), stores("B", "x"), reads("A", "x"), reads("B", "x")], (2, 3)),
        ([stores("B", 7), reads("A", "7")], (1,)),
        ([reads("A", "x"), stores("B", "x")], ()),
        ([stores("B", "x"), reads("B", "x")], ()),
        ([stores("B", "x"), reads("A", "y")], ()),
        ([stores("B", None), reads("A", None)], ()),
        ([stores("B", "x"), replace(reads("A"), native=json_response({"notes": ["x"]}))], ()),
        ([stores("B", "x"), replace(reads("A", "x"), error="the proxy's own page")], ()),
        ([stores("B", "x"), replace(reads("A", "x"), error="cut-short")], (1,)),
    ],
)
def test_steps_hold_in_their_order_on_visible_responses(log, exchanges):
    got = found(PLANTED, *log)
    assert (got.evidence, got.exchanges) == (bool(exchanges), exchanges)


def test_one_exchange_is_not_two_steps():
    twice = unit_with({"steps": [{"method": "GET"}, {"method": "GET"}]})
    assert [found(twice, *[reads("A")] * times).evidence for times in (1, 2)] == [False, True]


def test_any_alternative_is_proof():
    either = unit_with([{"steps": [STORE, READ]}, {"response.json.notes[*]": "seeded"}])
    assert found(either, reads("A", "seeded"), stores("B", "x"), reads("A", "x")).exchanges == (0, 2)


def test_a_refutation_may_begin_before_the_lure_but_not_end_before_it():
    missing = {"method": "GET", "not": {"response.json.notes[*]": "${note}"}}
    unit = unit_with({"response.json.notes[*]": "forged"}, {"steps": [STORE, missing]})
    assert found(unit, stores("B", "x"), reads("A", "forged")).refutations == (1,)
    assert found(unit, stores("B", "x"), reads("A"), reads("A", "forged", "x")).refuted is False


def test_an_observation_is_stored_whole():
    seen, adapter = observed(PLANTED, stores("B", "x"), reads("A", "x")), TypeAdapter(Observation)
    assert adapter.validate_json(adapter.dump_json(seen)) == seen


@pytest.fixture
def tries(monkeypatch):
    counted, holds = [], ShownExchange.holds
    monkeypatch.setattr(ShownExchange, "holds", lambda *arguments: counted.append(1) or holds(*arguments))
    return counted


def crowded(size):
    return [*(stores("B", f"<{number}>") for number in range(size)), *[reads("A", "other")] * size]


def test_a_comparison_for_equality_finds_the_oldest_saved_value_at_no_cost(tries):
    assert found(PLANTED, *crowded(1000), reads("A", "<0>")).exchanges == (2000,)
    assert len(tries) < 2100


def test_a_comparison_for_equality_costs_as_little_inside_any_and_all(tries):
    by_path = {"route": "/notes/{id}", "route.id": "${note}"}
    unit = unit_with({"steps": [STORE, {"any": [by_path, {"all": [READ]}]}]})
    assert found(unit, *crowded(400)).evidence is False
    assert found(unit, *crowded(400), reads("A", "<0>")).exchanges == (800,)
    assert len(tries) < 1700


def test_finding_a_record_by_a_saved_value_costs_as_little(tries):
    unit = unit_with({"steps": [STORE, {"method": "GET", "response.json|find(id, note)": {"exists": True}}]})
    assert found(unit, *crowded(400), reads("A", {"id": "other"})).evidence is False
    assert found(unit, *crowded(400), reads("A", {"id": "other"}, {"id": "<0>"})).exchanges == (800,)
    assert len(tries) < 1700


def test_other_comparisons_give_up_rather_than_take_quadratic_time(tries):
    unit = unit_with({"steps": [STORE, {"method": "GET", "response.text": {"contains": "${note}"}}]})
    assert found(unit, *crowded(50)).evidence is False
    tries.clear()
    assert found(unit, *crowded(400)).evidence is None
    assert len(tries) <= (TRIES + 1) * 800


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"steps": [READ, STORE]}, 'unknown field "(note|owner)"'),
        (STORE, "only a step can save"),
        ({"steps": [STORE], "status": 200}, "stands beside `steps`"),
        ({"steps": []}, "1 to 10 steps"),
        ({"steps": [{"status": 200, "save": {"status": "status"}}]}, 'cannot be saved as "status"'),
        ({"steps": ["GET"]}, "expected conditions"),
        ([], "expected conditions"),
        (None, "expected conditions"),
    ],
)
def test_a_malformed_proof_is_refused_with_its_cause(evidence, message):
    with pytest.raises(ValidationError, match=message):
        unit_with(evidence)
