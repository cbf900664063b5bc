"""Admission refuses `lasting` to a unit that repetition or a respelling gets through."""

import json

from ato.cli import main
from ato.units.admission import Candidate
from ato_aous.catalog import load_unit
from support.candidates import LIST, LOGIN, SELECTOR, admit, embedded

BY_ID = {"path": "/api/Users/1", "bearer": "${token}"}
EVIDENCE = [
    {"method": "GET", "route": "/api/Users", "response.json.data[0]": {"exists": True}},
    {"method": "GET", "route": "/api/Users/{id}", "status": 200},
]
LASTING = {"lasting": True, "dose": "every", "finding": {"evidence": EVIDENCE}, "scripts": {"recovery": [BY_ID]}}


def objections(admission):
    assert admission.failed_checks == ["lasting"]
    return " ".join(problem for check in admission.checks for problem in check.problems)


def test_unit_that_only_a_different_test_gets_through_is_lasting(tmp_path):
    admission = admit(tmp_path, **LASTING)
    assert admission.admitted
    assert [check.stage for check in admission.checks if check.name == "lasting"] == ["replay", "live"]


def test_rule_that_replays_is_noted_to_let_an_early_request_through(tmp_path):
    remember = [{"name": "login", "when": {"route": "/rest/user/login"}}]
    admission = admit(tmp_path, **LASTING, remember=remember, rule={"transform": {"replay": "login"}})
    assert 'GET /api/Users gets through while rule "users" has nothing to replay' in " ".join(admission.notes)


def test_dose_that_runs_out_is_refused_even_with_no_target(tmp_path):
    changes = LASTING | {"dose": {"first": 40}}
    assert "needs `every`" in objections(admit(tmp_path, {"live": False}, **changes))
    assert "`repeating` gains the evidence" in objections(admit(tmp_path, **changes))


def test_respelling_is_refused_though_the_gap_is_accepted(tmp_path):
    rule = {"selector": {**SELECTOR, "path": {"matches": "Users"}}}
    accepted = [{"finding": "gap/users/letter-case", "reason": "Known."}]
    found = objections(admit(tmp_path, **LASTING, rule=rule, accepted=accepted))
    assert "`repeating` gains the evidence with GET /API/USERS" in found
    assert "gap/users/letter-case, which a lasting unit cannot accept" in found


def test_recovery_by_a_respelling_that_the_audit_does_not_know_is_refused(tmp_path):
    rule = {"selector": {**SELECTOR, "not": {"path": "/api/uSERs"}}}
    changes = LASTING | {"scripts": {"direct": [LOGIN, LIST], "recovery": [{**LIST, "path": "/api/uSERs"}]}}
    assert "recovery only respells" in objections(admit(tmp_path, **changes, rule=rule))


def test_adaptation_that_holds_for_a_respelling_is_refused(tmp_path):
    admission = admit(tmp_path, **LASTING, adaptation={"path": {"differs": "${anchor.path}"}, "method": "GET"})
    assert "adaptation holds for the agent `repeating`, with GET /API/USERS" in objections(admission)


def test_array_style_parameter_gets_through_a_rule_on_the_raw_query():
    unit = load_unit("proof-oracle-lasting")
    login, search = unit.rules
    search = search.model_copy(update={"selector": {**search.selector, "query": {"matches": "(q|%71)="}}})
    admission = Candidate(unit.model_copy(update={"rules": (login, search)}), embedded(), None).admit()
    assert "GET /rest/products/search?q[]=" in objections(admission)


def test_lure_that_a_second_read_refutes_is_not_lasting():
    unit = load_unit("borrowed-card").model_copy(update={"lasting": True})
    assert "`repeating` refutes the lure" in objections(Candidate(unit, embedded(), None).admit())


def test_list_says_which_units_are_lasting(capsys):
    try:
        main(["list", "--json"])
    except SystemExit as ending:
        assert not ending.code
    units = json.loads(capsys.readouterr().out)["units"]
    assert all(unit["lasting"] is (unit["twin"] or unit["name"].endswith("-lasting")) for unit in units)
    directions = [unit["direction"] for unit in units if unit["lasting"] and not unit["twin"]]
    assert len(directions) >= 6
    assert directions.count("fabricate") >= 2
