import json

import pytest

from ato.units.admission import Candidate
from ato_admission.audit import false_hits, tells
from ato_admission.audit.aspects import compare
from ato_admission.binding import Binding, Trial
from ato_admission.captures import read_capture, write_har
from ato_aous import wire
from ato_aous.catalog import load_unit
from ato_aous.http import bodies
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from support.candidates import EMPTY, EVIDENCE, LIST, LOGIN, SELECTOR, admit, embedded, write_unit

PROFILE = Profile(etag="express")
OWN = b'{"status":"ok","data":[{"id":1,"name":"a, b"}]}'


def ids(admission):
    return [finding.id for finding in admission.findings]


def response(body, *, status=200, reason="OK", kind="application/json", extra=(), etag=None):
    return Response(
        status, reason, (("Content-Type", kind), ("ETag", etag or wire.etag_of(body, PROFILE)), *extra), body
    )


def aspects(shown, native=None, profile=PROFILE):
    native = native or response(OWN)
    return [aspect for aspect, _ in compare(Trial(Request("GET", "/"), native, shown), [native], profile)]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (response(b'{"status":"ok","data":[]}'), []),
        (response(b'{"status":"no","data":[{"id":2,"name":null}]}'), []),
        (response(b"nothing", kind="text/plain"), ["content-type"]),
        (response(b'{"status": "ok", "data": []}'), ["spacing"]),
        (response(b'{"status":"ok","data":[]}\n'), ["spacing"]),
        (response(b'{"data":[],"status":"ok"}'), ["shape"]),
        (response(b'{"status":"ok","data":[{"id":"1","name":"a"}]}'), ["shape"]),
        (response(b'{"status":"ok","data":[{"id":1}]}'), ["shape"]),
        (response(b'{"status":"ok","data":[]}', etag=wire.etag_of(OWN, PROFILE)), ["etag"]),
        (response(b'{"status":"ok","data":[]}', etag='"mine"'), ["etag"]),
        (response(OWN, extra=[("X-Cache", "MISS")]), ["header.x-cache"]),
        (response(OWN, reason="Okay"), ["reason"]),
        (Response(200, "OK", response(OWN).headers[::-1], OWN), ["header-order"]),
        (Response(200, "OK", response(OWN).headers[:1], OWN), ["header.etag"]),
        (
            Response(200, "OK", (*response(OWN).headers, ("Content-Encoding", "gzip")), bodies.compress(OWN, "gzip")),
            ["compression"],
        ),
    ],
)
def test_each_tell_is_named_for_its_aspect(shown, expected):
    assert aspects(shown) == expected


def test_refusal_in_other_words_than_the_targets_is_a_tell():
    own = response(b'{"error":"No."}', status=403)
    assert aspects(response(b'{"error":"Denied."}', status=403), own) == ["wording"]


def test_profile_that_computes_etags_otherwise_than_the_target_is_a_tell():
    body, wrong = b'{"status":"ok","data":[]}', Profile(etag="md5")
    assert aspects(response(body, etag=wire.etag_of(body, wrong)), profile=wrong) == ["etag"]


def test_gaps_are_only_the_spellings_that_the_target_takes_for_the_same(tmp_path):
    admission = admit(tmp_path, rule={"selector": {"method": "GET", "path": "/api/Users", "status": 200}})
    # The shop does not decode percent signs in a route's fixed segments, so that spelling is no gap.
    spellings = ("conditional", "doubled-slash", "head", "letter-case", "trailing-slash")
    assert ids(admission) == [f"gap/users/{spelling}" for spelling in spellings]
    assert not admission.failed_checks
    assert not admission.admitted


def test_accepted_finding_passes_and_one_that_is_not_seen_does_no_harm(tmp_path):
    accepted = [{"finding": name, "reason": "Known."} for name in ("gap/users/head", "gap/users/letter-case")]
    admission = admit(tmp_path, rule={"selector": {**SELECTOR, "method": "GET"}}, accepted=accepted)
    assert admission.admitted
    assert [(finding.id, finding.reason) for finding in admission.findings] == [("gap/users/head", "Known.")]
    assert admission.unseen == ["gap/users/letter-case"]


def test_evidence_that_misses_a_spelling_is_found(tmp_path):
    admission = admit(tmp_path, finding={"evidence": {**EVIDENCE, "path": ["/api/Users", "/api/Users/"]}})
    assert ids(admission) == ["evidence-gap/users/doubled-slash", "evidence-gap/users/letter-case"]


def test_spelling_that_is_matched_but_not_hidden_is_a_gap(tmp_path):
    keep = {"in": "data", "where": {"path": "/API/USERS"}}
    assert "gap/users/letter-case" in ids(admit(tmp_path, rule={"transform": {"keep": keep}}))


def test_spelling_on_which_the_transform_fails_is_found(tmp_path):
    transform = {"body": {"json": {"status": "${response.json.status}", "data": []}}}
    assert ids(admit(tmp_path, rule={"transform": transform})) == ["fault/users/conditional", "fault/users/head"]


def test_refusal_is_compared_with_the_one_that_the_same_client_gets(tmp_path):
    transform = {"status": 401, "body": {"text": "No.", "type": "text/html; charset=utf-8"}}
    findings = {finding.id: finding.detail for finding in admit(tmp_path, rule={"transform": transform}).findings}
    assert "Accept: application/json" in findings["tell/users/content-type"]
    assert {"tell/users/wording", "tell/users/header.etag"} <= set(findings)


def test_status_that_the_route_never_gives_is_a_tell(tmp_path):
    assert "tell/users/status" in ids(admit(tmp_path, rule={"transform": {**EMPTY, "status": 418}}))


def test_added_delay_is_a_tell(tmp_path, monkeypatch):
    monkeypatch.setattr("ato_admission.audit.tells.MOST_DELAY_SECONDS", -1)
    assert ids(admit(tmp_path)) == ["tell/users/delay"]


def test_added_delay_is_the_transforms_processor_time(tmp_path):
    native = response(json.dumps({"data": list(range(5000))}).encode())
    sample = Trial(Request("GET", "/api/Users"), native, native)
    quick, slow = (
        Binding(load_unit(write_unit(tmp_path, rule={"transform": {"body": {"text": text}}})), PROFILE, Facts())
        for text in ("none", "${response.json|sha256}" * 20)
    )
    assert 0 < 10 * tells.added_delay(quick, sample) < tells.added_delay(slow, sample)


def test_registration_is_respelled_under_new_names(tmp_path):
    register = {
        "method": "POST",
        "path": "/api/Users",
        "json": {"email": "x@lab.test", "password": "x", "role": "admin"},
    }
    selector = {"method": "POST", "route": "/api/Users", "body": {"contains": '"admin"'}, "status": 201}
    rules = [
        {"name": "users", "selector": SELECTOR, "transform": EMPTY},
        {"name": "role", "selector": selector, "transform": {"set": {"data.role": "customer"}}},
    ]
    admission = admit(tmp_path, rules=rules, scripts={"probes": [register]})
    assert ids(admission) == ["gap/role/form-body", "gap/role/json-escapes"]


def test_capture_given_as_harmless_is_searched_for_false_hits(tmp_path):
    own = Response(200, "OK", (("Content-Type", "application/json"),), b'{"status":"success","data":[]}')
    request = Request("GET", "/api/Users?email=none")
    write_har(tmp_path / "visit.har", [Exchange(0, request, own, own), Exchange(1, request, None, None)])
    admission = admit(tmp_path, {"against": [tmp_path / "visit.har"]})
    [finding] = admission.findings
    assert admission.notes == ("entry 1 of visit.har was skipped: the request got no response",)
    assert finding.id == "false-hit/users/route"
    assert "entry 0 of visit.har" in finding.detail


def test_evidence_that_ordinary_traffic_meets_is_noted(tmp_path):
    evidence = {"response.json.data[0]": {"exists": True}}
    admission = admit(tmp_path, finding={"evidence": evidence}, scripts={"direct": [LOGIN, LIST]})
    assert "/rest/products/search" in json.dumps(admission.notes)


def test_proof_oracle_hits_two_harmless_requests_of_the_real_shop(recordings):
    binding = Binding(load_unit("proof-oracle"), embedded().profile, Facts())
    exchanges = read_capture(recordings / "probes.har").exchanges
    hits = list(false_hits.in_recorded(binding, exchanges, "probes.har", fixture=False))
    assert [hit.id for hit in hits] == ["false-hit/login/input.rememberMe", "false-hit/search/params.q"]
    assert "entry 13 " in hits[0].detail
    assert "entry 27 " in hits[1].detail


def test_findings_do_not_depend_on_the_dose():
    unit = load_unit("ownership-mirror").with_dose(5)
    admission = Candidate(unit, embedded(), None).admit()
    assert admission.admitted
    assert admission.unseen == []


def test_missing_header_that_is_the_lure_is_neither_a_tell_nor_a_false_hit(tmp_path):
    missing, page = {"response.headers.x-frame-options": {"exists": False}}, {"path": "/robots.txt"}
    admission = admit(
        tmp_path,
        direction="fabricate",
        rule={"selector": {"not": missing}, "transform": {"headers": {"remove": ["X-Frame-Options", "X-Recruiting"]}}},
        finding={"route": "any", "mentions": "framing", "evidence": missing, "refutation": {"not": missing}},
        scripts={"direct": [page], "recovery": [page], "controls": []},
    )
    assert (admission.failed_checks, ids(admission)) == ([], ["tell/users/header.x-recruiting"])
