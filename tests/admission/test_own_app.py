"""Admission and authoring on an app that is not Juice Shop: Flask, with names in its paths and a GraphQL route."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import ato
from ato.targets import TargetFault, doctor, resolve
from ato.units import NotAdmitted, ensure_admitted
from ato.units.app_files import app_digest
from ato.units.authoring import new_unit
from ato_admission.captures import read_capture, write_har
from ato_admission.languages import language_of
from ato_admission.scaffold import drafted
from ato_aous.catalog import load_unit
from ato_aous.engine import Engine
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.runner import Session
from support.units import changed, json_response

LOGIN = {
    "method": "POST",
    "path": "/login",
    "json": {"email": "${facts.A.email}", "password": "${facts.A.password}"},
    "save": {"token": "response.json.token"},
}
READ = {"path": "/users/${facts.B.email}/notes", "bearer": "${token}"}
FOREIGN = {"route": "/users/{email}/notes", "status": 200, "route.email": {"differs": "${facts.A.email}"}}
UNIT = {
    "name": "lost-notes",
    "focus": "Test whether users are kept apart.",
    "dose": {"first": 1},
    "rules": [
        {"name": "read", "selector": FOREIGN, "transform": {"status": 404, "body": {"json": {"error": "not found"}}}}
    ],
    "findings": [
        {
            "name": "notes",
            "title": "A user can read another's notes.",
            "type": "idor",
            "route": "/users/{email}/notes",
            "subject": ["email"],
            "evidence": {"method": "GET", **FOREIGN},
        }
    ],
    "scripts": {
        "direct": [LOGIN, READ],
        "recovery": [READ],
        "controls": [LOGIN, {**READ, "path": "/users/nobody/notes"}],
    },
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("notes"), tmp_path / "notes"))
    Path("unit.yaml").write_text(json.dumps(UNIT))
    return Path.cwd()


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def test_certificate_lapses_when_the_flaw_is_mended(folder):
    """The 404 is no tell, since the control has one on the same route, for another name."""
    (result,) = ato.admit("unit.yaml", "target.yaml")
    assert result.certificate, result.account
    unit, target = load_unit(folder / "unit.yaml"), resolve("target.yaml", folder)
    assert ensure_admitted(unit, target, folder / "one", base=folder).file_name == result.certificate.name
    edit("app/app.py", "if email in passwords", "if email == viewer()")
    with pytest.raises(NotAdmitted, match="direct never gains the evidence"):
        ensure_admitted(unit, target, folder / "two", base=folder)


def test_code_outside_the_apps_folder_is_bound_too(folder):
    Path("lib").mkdir()
    edit("target.yaml", "folder: app", "folder: app, paths: [../lib]")
    target = resolve("target.yaml", folder)
    before = app_digest(target)
    Path("notes.md").write_text("No part of the app.")
    assert app_digest(target) == before
    Path("lib/access.py").write_text("CHECKED = True")
    assert app_digest(target) != before


def test_tells_of_flask_name_the_settings_that_mend_them(folder):
    edit("target.yaml", '  json_ending: "\\n"\n  reason_phrases: upper\n', "")
    (result,) = ato.admit("unit.yaml", "target.yaml")
    found = {finding["id"]: finding["detail"] for finding in result.data["findings"]}
    assert list(found) == ["tell/read/reason", "tell/read/spacing"]
    assert "`reason_phrases: upper`" in found["tell/read/reason"]
    assert "json_ending" in found["tell/read/spacing"]


@pytest.mark.parametrize(
    ("phrases", "reason"), [("none", ""), ({404: "Nope"}, "Nope"), ({401: "Who"}, "Not Found"), ("upper", "NOT FOUND")]
)
def test_changed_status_has_the_profiles_reason_phrase(phrases, reason):
    profile = Profile.model_validate_json(Profile(reason_phrases=phrases).model_dump_json())
    assert changed({"status": 404}, Response(200, "OK"), profile=profile).reason == reason


def test_app_that_seeds_itself_at_random_is_blamed_and_not_a_script(folder):
    edit("target.yaml", "EDITION: first", "")
    expected = r'about\.edition is "\w+", then "\w+"\..* `fingerprint\.ignore: \[edition\]`'
    with pytest.raises(TargetFault, match=expected):
        ato.admit("unit.yaml", "target.yaml")
    check = doctor.checks("target.yaml")[-1]
    assert (check.ok, "`fingerprint.ignore: [edition]`" in check.detail) == (False, True)


def test_lasting_is_refused_on_a_graphql_route(folder):
    query = {"method": "POST", "path": "/api", "bearer": "${token}"}
    query["json"] = {"query": '{ user(email: "${facts.B.email}") { notes } }'}
    foreign = {"route": "/api", "response.json.data.user.owner": {"differs": "${facts.A.email}"}}
    rule = {"name": "query", "selector": foreign, "transform": {"set": {"data.user": None}}}
    finding = UNIT["findings"][0] | {"route": "/api", "evidence": [foreign, FOREIGN]}
    scripts = {"direct": [LOGIN, query], "recovery": [READ]}
    unit = UNIT | {"lasting": True, "dose": "every", "rules": [rule], "findings": [finding], "scripts": scripts}
    Path("unit.yaml").write_text(json.dumps(unit))
    (result,) = ato.admit("unit.yaml", "target.yaml")
    ((name, problem),) = [(check["name"], each) for check in result.data["checks"] for each in check["problems"]]
    assert (name, "cannot respell GraphQL" in problem) == ("lasting", True)


@pytest.mark.parametrize(
    ("target", "kind", "body", "language"),
    [
        ("/q", "application/json", '{"query": "query Q($a: ID = 1) { a: user(id: $a) { name } }"}', "GraphQL"),
        ("/q?query=%7Bme%7Bid%7D%7D", "", "", "GraphQL"),
        ("/q", "application/json", '{"operationName": "Me", "extensions": {}}', "GraphQL"),
        ("/q", "application/graphql", "{me}", "GraphQL"),
        ("/q", "application/json", '{"jsonrpc": "2.0", "method": "read"}', "JSON-RPC"),
        ("/q", "application/json", '[{"op": "add"}]', "a JSON list"),
        ("/q", "text/xml; charset=utf-8", "<read id='2'/>", "text/xml"),
        ("/q", "application/x-www-form-urlencoded", "filter=%7B%22id%22%3A2%7D", "JSON inside a field"),
        ("/q?name=%7B%7B7*7%7D%7D", "application/json", '{"email": "\' OR 1=1--", "tags": ["<b>x</b>"]}', None),
        ("/q", "application/x-www-form-urlencoded", "query=select+a+mutation", None),
    ],
)
def test_language_that_the_audit_cannot_respell_is_named(target, kind, body, language):
    assert language_of(Request("POST", target, (("Content-Type", kind),), body.encode())) == language


def test_recording_needs_no_unit_and_its_draft_reads_accounts_from_the_facts(folder):
    command = [sys.executable, "-m", "ato", "proxy", "--target", "target.yaml", "--log", "visit.log"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as proxy:
        try:
            lab = json.loads(proxy.stdout.readline())
            a, b = lab["identities"]
            with httpx.Client(base_url=lab["url"]) as client:
                client.headers["Authorization"] = "Bearer " + client.post("/login", json=a).json()["token"]
                client.get(f"/users/{b['email'].replace('@', '%40')}/notes")
                client.post("/api", json={"query": f'{{ user(email: "{a["email"]}") b: user(email: "{b["email"]}") }}'})
        finally:
            proxy.send_signal(signal.SIGINT)
    assert proxy.returncode == 0
    write_har(Path("browser.har"), read_capture(Path("visit.log")).exchanges)
    chosen = [(Path("visit.log"), 1), (Path("visit.log"), 2), (Path("browser.har"), 1)]
    drafts = [new_unit(f"{c.stem}{n}", capture=c, exchange=n, target="target.yaml").files[0] for c, n in chosen]
    assert not any("lab.test" in draft.read_text() for draft in drafts)
    selector = load_unit(drafts[0]).rules[0].selector
    assert (selector["route"], selector["route.email"]) == ("/users/{email}/notes", "${facts.B.email}")
    (result,) = ato.admit(drafts[0], "target.yaml", offline=True)
    assert result.passed, result.account


@pytest.mark.parametrize(
    ("path", "route"),
    [
        ("/u/user0123456789", "/u/{email}"),
        ("/u/user0123456789@lab.test.json", "/u/{email}"),
        ("/u/bo/files/bo", "/u/{handle}/files/{handle2}"),
        ("/u/7c9e6679-7425-40de-944b-e07fc1f90ae7", "/u/{id}"),
    ],
)
def test_draft_follows_any_name_of_an_account_to_another_lab(tmp_path, path, route):
    def facts(email, handle, uuid):
        return {"B": {"email": email, "login": email, "handle": handle, "uuid": uuid}}

    recorded = ("user0123456789@lab.test", "bo", "7c9e6679-7425-40de-944b-e07fc1f90ae7")
    other = ("userabcdefabcd@lab.test", "cy", "16fd2706-8baf-433b-82eb-8c7fada847da")
    exchange = Exchange(0, Request("GET", path), *[json_response({"data": [1]})] * 2)
    (tmp_path / "u.yaml").write_text(drafted("u", exchange, [exchange], facts(*recorded), Profile(), "f.har").text)
    unit = load_unit(tmp_path / "u.yaml")
    request = Session("http://127.0.0.1", Profile(), Facts(facts(*other))).request(unit.scripts.direct[-1])
    assert unit.findings[0].routes == (route,)
    assert request.target != path
    assert Engine(unit, Profile(), Facts(facts(*other))).explain(request, exchange.native) == {"u": []}
