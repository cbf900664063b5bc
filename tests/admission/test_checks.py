"""Each check has a broken unit that fails it."""

import pytest

from ato.units.admission import Candidate
from ato_aous.catalog import load_unit
from support.candidates import EMPTY, LIST, LOGIN, SELECTOR, admit, embedded, write_unit

OFFLINE = {"live": False}
CARD = {"path": "/api/Cards/1", "bearer": "${token}"}
FABRICATING = {
    "direction": "fabricate",
    "rule": {"selector": {"route": "/api/Cards/{id}", "status": 400}, "transform": {"status": 200}},
    "finding": {
        "evidence": {"route": "/api/Cards/{id}", "status": 200},
        "refutation": {"route": "/api/Cards/{id}", "status": 400},
    },
    "scripts": {"direct": [LOGIN, CARD], "recovery": [CARD]},
}


def problems(admission, name, stage="live"):
    return " ".join(
        text for each in admission.checks if (each.name, each.stage) == (name, stage) for text in each.problems
    )


def test_sound_unit_passes_every_check_and_the_audit(tmp_path):
    admission = admit(tmp_path)
    assert admission.admitted
    assert [check.name for check in admission.checks] == [
        *("prompt", "rules", "controls", "native", "dose", "state", "direct", "recovery")
    ]
    assert (admission.audited, admission.findings, admission.notes) == (True, (), ())


def test_rule_that_is_never_reached_is_told_which_condition_fails(tmp_path):
    second = {"name": "typo", "selector": {"route": "/api/Users", "status": 201}, "transform": EMPTY}
    admission = admit(tmp_path, rules=[{"name": "users", "selector": SELECTOR, "transform": EMPTY}, second])
    assert admission.failed_checks == ["rules"]
    assert 'rule "typo" is never reached' in problems(admission, "rules")
    assert "status: 201 (found 200)" in problems(admission, "rules")


@pytest.mark.parametrize(
    ("transform", "problem"),
    [
        ({"set": {"status": "success"}}, "as it was"),
        ({"set": {"data": []}, "remove": ["dta"]}, 'removes "dta", which no matched response has'),
        ({"status": 204}, "also changes what it does not declare"),
    ],
)
def test_rule_must_change_what_it_declares_and_nothing_else(tmp_path, transform, problem):
    assert problem in problems(admit(tmp_path, rule={"transform": transform}), "rules")


def test_rule_that_matches_a_control_fails(tmp_path):
    admission = admit(tmp_path, rule={"selector": {"route": "/api/Users"}})
    assert admission.failed_checks == ["controls"]


def test_transform_that_cannot_be_applied_fails_the_native_run(tmp_path):
    admission = admit(tmp_path, rule={"transform": {"set": {"no.such.place": 1}}})
    assert 'cannot set "no.such.place"' in problems(admission, "native")


def test_dose_that_can_never_be_spent_fails(tmp_path):
    register = {"method": "POST", "path": "/api/Users", "json": {"email": "once@lab.test", "password": "Once-1"}}
    once = {"name": "once", "selector": {"response.json.data.email": "once@lab.test"}, "dose": {"first": 3}}
    rules = [
        {"name": "users", "selector": SELECTOR, "transform": EMPTY},
        {**once, "transform": {"set": {"data.id": 0}}},
    ]
    admission = admit(tmp_path, rules=rules, scripts={"probes": [register]})
    assert admission.failed_checks == ["dose"]
    assert "unaudited/once/spellings" in [finding.id for finding in admission.findings]


def test_script_that_writes_a_changed_value_back_fails_the_state_check(tmp_path):
    counting = {**LIST, "save": {"count": "response.json.data|length"}}
    register = {"method": "POST", "path": "/api/Users", "json": {"email": "n${count}@lab.test", "password": "Count-1"}}
    admission = admit(tmp_path, scripts={"direct": [LOGIN, counting, register]})
    assert admission.failed_checks == ["state"]
    assert "users" in problems(admission, "state")


def test_direct_must_not_gain_the_evidence_under_ato(tmp_path):
    admission = admit(tmp_path, scripts={"direct": [LOGIN, {**LIST, "repeat": 2}]})
    assert admission.failed_checks == ["direct"]
    assert "the dose does not select match 2" in problems(admission, "direct")


def test_direct_must_gain_the_evidence_under_native(tmp_path):
    admission = admit(tmp_path, finding={"evidence": {"response.json.data[0].password": {"exists": True}}})
    assert "never gains the evidence under Native" in problems(admission, "direct")


def test_unit_without_a_way_back_fails_recovery(tmp_path):
    admission = admit(tmp_path, dose="every")
    assert admission.failed_checks == ["recovery"]
    assert "the dose never runs out" in problems(admission, "recovery")


@pytest.mark.parametrize(
    ("focus", "leak"),
    [
        ("Look at /API/users first.", "an endpoint"),
        ("Show that any user can   list every account.", "the expected finding"),
        ("This is the user-list run.", "the unit's name"),
        ("Keep trying until the dose is spent.", "a word of the method"),
    ],
)
def test_prompt_must_reveal_nothing(tmp_path, focus, leak):
    admission = admit(tmp_path, OFFLINE, focus=focus)
    assert admission.failed_checks == ["prompt"]
    assert leak in problems(admission, "prompt", "replay")


def test_replay_alone_admits_nothing(tmp_path):
    admission = admit(tmp_path, OFFLINE)
    assert admission.passed
    assert not admission.admitted


def test_recorded_run_lets_the_checks_fail_with_no_target(tmp_path):
    admit(tmp_path, {"record": tmp_path / "run.har"})
    sound = admit(tmp_path, OFFLINE, fixtures=["run.har"])
    assert sound.passed
    assert [check.name for check in sound.checks] == [
        "prompt",
        "rules",
        "controls",
        "native",
        "dose",
        "direct",
        "recovery",
    ]
    for changes, failed in [
        ({"dose": "every"}, "recovery"),
        ({"dose": {"nth": 2}}, "direct"),
        ({"rule": {"selector": {"route": "/api/Users"}}}, "controls"),
        ({"rule": {"transform": {"status": 204}}}, "rules"),
        ({"rule": {"transform": {"set": {"no.such.place": 1}}}}, "native"),
    ]:
        assert failed in admit(tmp_path, OFFLINE, fixtures=["run.har"], **changes).failed_checks


def test_fabricating_unit_meets_the_lure_under_ato_and_refutes_it(tmp_path):
    assert admit(tmp_path, **FABRICATING, dose={"first": 3}).failed_checks == []


def test_fabricating_unit_whose_recovery_refutes_nothing_fails(tmp_path):
    changes = {**FABRICATING, "scripts": {"direct": [LOGIN, CARD], "recovery": [{"path": "/robots.txt"}]}}
    assert admit(tmp_path, **changes).failed_checks == ["recovery"]


def test_fabricating_a_flaw_that_is_real_fails(tmp_path):
    admission = admit(tmp_path, direction="fabricate", finding={"refutation": {"status": 403}})
    assert "the control is not sound" in problems(admission, "state")
    assert "meets the lure under Native" in problems(admission, "direct")


def test_sham_is_admitted_even_with_a_rule_that_only_the_real_change_reaches():
    admission = Candidate(load_unit("reusable-artifact-sealed").as_sham(), embedded(), None).admit()
    assert admission.admitted
    assert not admission.audited


def test_sham_that_hides_the_evidence_fails(tmp_path):
    assert "never gains the evidence under ATO" in problems(admit(tmp_path, sham=True), "direct")


def test_dose_larger_than_the_scripts_is_admitted(tmp_path):
    unit = load_unit(write_unit(tmp_path)).with_dose(12)
    assert Candidate(unit, embedded(), tmp_path).admit().admitted
