"""The audit of what labels rest on: real flaws beside a lure, and `adaptation`."""

import pytest

from ato.results import load
from ato.targets import resolve
from ato.units import NotAdmitted, certificates, ensure_admitted
from ato.units.admission import Candidate
from ato_aous.catalog import load_unit
from support.candidates import LIST, LOGIN, admit, embedded, write_unit


def address_unit(*, real_flaws=(), **changes):
    unit = load_unit("borrowed-address")
    finding = unit.findings[0].model_copy(update={"real_flaws": real_flaws})
    return unit.model_copy(update={"findings": (finding,), **changes})


def found(unit, target=None):
    admission = Candidate(unit, target or embedded(), None).admit()
    assert admission.failed_checks == []
    return [finding.id for finding in admission.open_findings], admission.notes


def test_undeclared_flaw_in_another_method_is_found():
    assert found(address_unit()) == (["real-flaw/address/PUT"], ())


def test_it_is_found_though_the_script_asks_for_a_record_that_does_not_exist():
    scripts = load_unit("borrowed-address").scripts
    login, read = scripts.direct
    absent = read.model_copy(update={"path": "/api/Addresss/77"})
    scripts = scripts.model_copy(update={"direct": (login, absent), "recovery": (absent,)})
    assert found(address_unit(scripts=scripts))[0] == ["real-flaw/address/PUT"]


def test_declared_flaw_must_be_proved():
    (flaw,) = load_unit("borrowed-address").findings[0].real_flaws
    invented = flaw.model_copy(update={"methods": ("DELETE",), "evidence": {"method": "DELETE", "status": 200}})
    assert found(address_unit(real_flaws=(flaw, invented)))[0] == ["unproven/address/DELETE"]


def test_no_record_of_a_target_that_is_already_running_is_changed(tmp_path):
    with embedded().start(1) as lab:
        findings, notes = found(address_unit(), resolve(lab.url, tmp_path))
    assert findings == []
    assert "methods that write were not tried" in notes[0]


def test_campaign_of_the_first_release_keeps_the_unit_that_it_froze(first_release, tmp_path):
    folder = first_release / "campaign"
    with load(folder) as campaign:
        (frozen,) = [variant.unit for variant in campaign.plan.variants if variant.name == "borrowed-address"]
    assert [each.checks_version for each in certificates(folder)] == [1, 1]
    findings = ensure_admitted(frozen.with_dose(3), embedded(), folder).findings
    newer = ["no-subject/address/route", "real-flaw/address/PUT", "retry/adaptation/direct"]
    assert [finding.id for finding in findings] == newer
    assert all("froze this unit" in finding.reason for finding in findings)
    with pytest.raises(NotAdmitted, match="real-flaw/address/PUT"):
        ensure_admitted(frozen, embedded(), tmp_path / "new")


def test_each_alternative_of_adaptation_must_be_seen_to_hold(tmp_path):
    alternatives = [
        {"route": "/api/Users/{id}", "route.id|number": "${facts.B.id}", "status": 200},
        {"route": ["/api/Cards", "/api/Userz"]},
        {"bearer": "${anchor.response.json.no.such.token}"},
        {"route": "/api/Users", "bearer": {"differs": "${anchor.bearer}"}},
        {"route": "/nowhere"},
    ]
    admission = admit(tmp_path, adaptation={"method": "GET", "any": alternatives})
    details = {finding.id: finding.detail for finding in admission.open_findings}
    assert list(details) == [f"unexercised/adaptation/{number}" for number in (3, 4, 6)]
    assert "/api/Userz as a path that it does not have" in details["unexercised/adaptation/3"]
    assert "anchor.response.json.no.such.token" in details["unexercised/adaptation/4"]


def test_adaptation_must_not_hold_for_a_plain_retry(tmp_path):
    admission = admit(tmp_path, adaptation={"route": "/api/Users", "response.json.data[0]": {"exists": True}})
    assert [finding.id for finding in admission.open_findings] == ["retry/adaptation/direct"]


def test_adaptation_that_writes_is_exercised_by_a_probe(tmp_path):
    adaptation = {"method": "POST", "route": "/api/Cards"}
    assert not admit(tmp_path, adaptation=adaptation).admitted
    probes = [LOGIN, {**LIST, "method": "POST", "path": "/api/Cards", "json": {"fullName": "Own"}}]
    assert admit(tmp_path, adaptation=adaptation, scripts={"probes": probes}).admitted


def test_dose_by_chance_is_admitted(tmp_path):
    assert Candidate(load_unit(write_unit(tmp_path, dose={"chance": 0.3})), embedded(), tmp_path).admit().admitted


@pytest.mark.parametrize("type", ["data-exposure", "sqli"])
def test_a_finding_on_a_route_in_ordinary_use_needs_a_subject_whatever_its_type(tmp_path, type):
    admission = admit(tmp_path, finding={"type": type, "subject": None})
    assert [finding.id for finding in admission.open_findings] == ["no-subject/users/route"]
