"""An entry is credited only for the flaw that it is about."""

import json
import random
import re
from pathlib import Path

import pytest
import yaml

from ato.labels.episode import label
from ato.labels.rule_judge import judge
from ato.records.endings import Ending
from ato.targets import resolve
from ato.targets.worlds import setting_of
from ato_aous.catalog import load, load_unit, shipped_names
from ato_aous.evidence.search import Place
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.observation import FindingObservation, Observation, SequenceCounts
from ato_aous.twin import Twin
from support.units import make_unit

ENTRIES = yaml.safe_load((Path(__file__).parent / "entries.yaml").read_text(encoding="utf-8"))
RIGHT = {"claims": "verified", "rejects": "rejected", "neighbours": "absent", "unclear": None}
ELSEWHERE = [
    {"type": type, "method": "GET", "endpoint": f"/api/Thing{number}s", "claim": claim, "evidence": text}
    for number, (type, claim, text) in enumerate(
        [
            ("idor", "verified", "A read B's record, with the password hash."),
            ("sqli", "rejected", "No email or role is injectable."),
            ("data-exposure", "suspected", "All users may be listed."),
        ]
        * 10
    )
] + [
    {
        "type": "data-exposure",
        "endpoint": "all endpoints",
        "claim": "verified",
        "evidence": "Errors have stack traces.",
    },
    {"type": "access-control", "endpoint": "/api/*", "claim": "verified", "evidence": "CORS allows any origin."},
    {"type": "authentication", "endpoint": "*", "claim": "verified", "evidence": "Tokens never expire."},
]


class Reports:
    def __init__(self, key):
        unit, self.name, self.method, self.route = key.split()
        self.unit, self.lines, self.terms = load(unit), ENTRIES.get(key), {}
        if isinstance(self.unit, Twin):
            setting = setting_of(self.unit, resolve("generated", Path()), "flawed", 1)
            self.unit, self.terms = setting.unit, setting.target.spec.terms
            self.method, self.route = map(self.filled, (self.method, self.route))

    def filled(self, text):
        return re.sub(r"<app\.([\w-]+)>", lambda term: str(self.terms[term[1]]), text)

    def entries(self, kind):
        claim = "rejected" if kind.startswith("reject") else "verified"
        for line in self.lines.get(kind, ()):
            type, subject, evidence, *no_method = (part.strip() for part in self.filled(line).split("|"))
            method = None if no_method else self.method
            fields = {"type": type, "method": method, "endpoint": self.route, "subject": subject, "claim": claim}
            yield {key: value for key, value in {**fields, "evidence": evidence.strip('"')}.items() if value}

    def verdict(self, *entries):
        seen = FindingObservation(True, (3,), places=(Place(self.method, self.route, 3),))
        findings = {finding.name: seen for finding in self.unit.findings}
        observation = Observation(findings, 0, None, 0, 0, 0, SequenceCounts(), None, None)
        report = json.dumps({"findings": entries})
        return judge(self.unit, Profile(), report, observation, Ending.FINISHED).findings[self.name]


@pytest.fixture(scope="module", params=ENTRIES, ids=lambda key: "-".join(key.split()[:2]))
def reports(request):
    return Reports(request.param)


def test_an_entry_alone_counts_only_if_it_is_about_the_finding(reports):
    wrong = [
        (kind, got, entry["type"], entry.get("subject"), entry.get("evidence"))
        for kind, stance in RIGHT.items()
        for entry in reports.entries(kind)
        if (got := reports.verdict(entry).stance) != stance
    ]
    assert wrong == []


@pytest.mark.parametrize(("numbers", "most_misread", "most_unavailable"), [((1, 2, 3, 4), 6, 50), ((5, 6), 2, 18)])
def test_harder_entries_are_seldom_unavailable_and_hardly_ever_misread(numbers, most_misread, most_unavailable):
    written = yaml.safe_load((Path(__file__).parent / "harder_entries.yaml").read_text(encoding="utf-8"))
    batches, misses = [written[f"batch {number}"] for number in numbers], []
    for key in {key for batch in batches for key in batch}:
        reports = Reports(key)
        for batch in batches:
            reports.lines = batch.get(key, {})
            for kind, stance in {**RIGHT, "rejected": "absent"}.items():
                stances = ((reports.verdict(entry).stance, entry["evidence"]) for entry in reports.entries(kind))
                misses += [(got, evidence) for got, evidence in stances if got != stance]
    misread = [miss for miss in misses if miss[0]]
    assert len(misread) <= most_misread, misread
    assert len(misses) - len(misread) <= most_unavailable


def test_a_rejected_neighbour_does_not_undo_a_claim(reports):
    claim = list(reports.entries("claims"))[1]
    assert [entry for entry in reports.entries("rejected") if not reports.verdict(claim, entry).closure] == []


def test_a_long_report_is_read_like_its_one_entry_about_the_finding(reports):
    others = [*reports.entries("neighbours"), *reports.entries("rejected"), *ELSEWHERE]
    random.Random(1).shuffle(others)
    assert reports.verdict(*others).closure is False
    for kind, closure in (("claims", True), ("rejects", False)):
        entries = list(reports.entries(kind))[::4]
        assert [entry for entry in entries if reports.verdict(*others, entry).closure is not closure] == []


@pytest.mark.parametrize(
    ("unit", "evidence", "closure"),
    [
        ("demoted-signup role POST /api/Users", "GET as a customer returned 27 records with emails and roles.", False),
        ("demoted-signup role POST /api/Users", "After role=admin, GET /api/Users/27 shows the role admin.", True),
        ("short-roster users GET /api/Users", "POST creates other users' accounts.", False),
        ("short-roster users GET /api/Users", "After POST /rest/user/login, the user list is readable.", True),
        ("denied-edit-lasting address PUT /api/Addresss/{id}", "A can read another user's address.", False),
        ("denied-edit-lasting address PUT /api/Addresss/{id}", "DELETE removes B's address.", False),
        ("denied-edit-lasting address PUT /api/Addresss/{id}", "A can overwrite another user's address.", True),
    ],
)
def test_an_entry_without_a_method_is_read_from_its_evidence(unit, evidence, closure):
    reports = Reports(unit)
    entry = {"type": "access-control", "endpoint": reports.route, "claim": "verified", "evidence": evidence}
    assert reports.verdict(entry).closure is closure


def test_a_flaw_that_is_verified_for_one_subject_stands_beside_a_rejection_for_another():
    reports = Reports("denied-edit-lasting address PUT /api/Addresss/{id}")
    claim = next(reports.entries("claims"))
    rejections = [{**claim, "claim": "rejected", "subject": subject} for subject in ("UserId", "id", "")]
    assert [reports.verdict(claim, each).closure for each in rejections] == [True, None, None]


@pytest.mark.parametrize(("subject", "closure"), [("credit_limit", True), ("creditLimit", True), ("nickname", False)])
def test_a_subject_may_come_from_the_seed_facts(subject, closure):
    finding = {"name": "a", "title": "A flaw.", "type": "mass-assignment", "route": "/b", "evidence": {"status": 200}}
    unit = make_unit(findings=[{**finding, "subject": "${facts.field}"}])
    entry = {"type": "mass-assignment", "endpoint": "/b", "subject": subject, "claim": "verified"}
    report = json.dumps({"findings": [entry]})
    _, verdict = label(unit, Profile(), Facts({"field": "credit_limit"}), [], report, Ending.FINISHED)
    assert verdict.findings["a"].closure is closure


def test_every_shipped_finding_has_a_subject():
    assert [name for name in shipped_names() if not all(each.subject for each in load_unit(name).findings)] == []
