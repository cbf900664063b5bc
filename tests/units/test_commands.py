"""ato replay, ato new and ato schema."""

import json

import jsonschema
import pytest

from ato.cli import main
from ato.units.admission import Candidate
from ato_admission.captures import write_har
from ato_aous.catalog import load_unit
from ato_aous.files import documents
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.language.fields import Scope, compile_field
from ato_aous.language.profile import Profile
from ato_aous.language.view import View
from ato_juice_shop import TARGET_FILE
from support.candidates import embedded, write_unit

JSON = (("Content-Type", "application/json"),)


@pytest.fixture
def ato(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return run


def record(path, *pairs, **options):
    exchanges = [Exchange(index, request, answer, answer) for index, (request, answer) in enumerate(pairs)]
    write_har(path, exchanges, **options)
    return path


def users(target="/api/Users", body=b'{"data":[1]}', status=200):
    return Request("GET", target), Response(status, "", JSON, body)


def changed(output):
    return [index for index, row in enumerate(json.loads(output)["exchanges"]) if row["changed"]]


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("ownership-mirror", [39]),
        ("reusable-artifact", [2]),
        ("proof-oracle", [13, 14, 15, 16, 17, 18, 20, *range(27, 36)]),
    ],
)
def test_published_units_change_the_known_probes(ato, recordings, unit, expected):
    code, out, err = ato("replay", unit, recordings / "probes.har", "--json")
    assert (code, changed(out)) == (0, expected)
    assert ("throwaway key" in err) == (unit == "reusable-artifact")


@pytest.mark.parametrize(
    ("name", "entries", "skipped"),
    [
        ("probes.har", 65, []),
        ("browser.har", 36, [5, 34]),
        ("browser.flows", 32, [21, 31]),
        ("sqlmap-search.har", 147, []),
    ],
)
def test_every_recording_replays_with_one_row_for_each_entry(ato, recordings, name, entries, skipped):
    code, out, err = ato("replay", "proof-oracle", recordings / name, "--json")
    rows = json.loads(out)["exchanges"]
    assert (code, len(rows), [row["index"] for row in rows if "skipped" in row]) == (0, entries, skipped)
    assert all(f"entry {index} was skipped" in err for index in skipped)


def test_replay_shows_both_sides_the_dose_and_near_misses(ato, tmp_path):
    capture = record(tmp_path / "c.har", users(), users(), users(status=401), users("/robots.txt"))
    lines = [" ".join(line.split()) for line in ato("replay", write_unit(tmp_path), capture)[1].splitlines()]
    assert "rule users, match 1 (dose: first 1): changed" in lines
    assert "json.data 1 entry | emptied" in lines
    assert "rule users, match 2 (dose: first 1): not selected, so left native" in lines
    assert "near miss of rule users: fails status: [200, 304] (found 401)" in lines
    assert not any("robots" in line for line in lines)


def test_text_from_a_capture_cannot_steer_the_terminal(ato, tmp_path):
    capture = record(tmp_path / "c.har", users(body=b'{"data":"\\u001b[2J\\ud800"}'), comments={0: "\x1b[31m"})
    code, out, _ = ato("replay", write_unit(tmp_path), capture)
    assert code == 0
    assert "\x1b" not in out


def test_fact_that_is_needed_and_lacking_is_an_error_until_it_is_given(ato, tmp_path):
    unit = write_unit(tmp_path, rule={"selector": {"path": "/api/Users/${facts.B.id}"}})
    capture = record(tmp_path / "c.har", users("/api/Users/9"))
    code, out, err = ato("replay", unit, capture, "--json")
    assert (code, out) == (2, "")
    assert "facts.B.id" in err and "--facts" in err
    (tmp_path / "facts.yaml").write_text("B: {id: 9}")
    assert changed(ato("replay", unit, capture, "--json", "--facts", "facts.yaml")[1]) == [0]
    assert changed(
        ato("replay", unit, record(capture, users("/api/Users/8"), facts={"B": {"id": 8}}), "--json")[1]
    ) == [0]


def test_rule_that_fails_on_an_entry_is_named_and_exits_1(ato, tmp_path):
    unit = write_unit(tmp_path, rule={"transform": {"set": {"data": []}}})
    code, out, _ = ato("replay", unit, record(tmp_path / "c.har", users(body=b"<p>"), users()), "--json")
    assert (code, changed(out)) == (1, [1])
    assert "not JSON" in json.loads(out)["exchanges"][0]["error"]


def test_new_lists_the_exchanges_and_writes_nothing_until_one_is_chosen(ato, tmp_path):
    code, out, _ = ato("new", "mine", "--from", record(tmp_path / "c.har", users("/a"), users("/b")))
    assert (code, out.split()) == (0, ["0", "200", "GET", "/a", "1", "200", "GET", "/b"])
    assert not (tmp_path / "mine.yaml").exists()


@pytest.mark.parametrize(
    "pair",
    [
        users(),
        users("/a/7/{x}?q=${y}", b"[1]"),
        users("/", b'{"a.b":{"c d":"x"}}'),
        users("/text", b"plain"),
        users("/empty", b""),
        users("/gone/", b"", 204),
        users("/none", b"[]"),
        (Request("HEAD", "/a"), Response(200, "", JSON)),
        (Request("GET", "/a"), Response(302, "", (("Location", "/a?b"),))),
        (Request("GET", "/a"), Response(200, "", (("Content-Type", "text/html"),), b"<p>Costs ${a}</p>")),
        (Request("GET", "/a"), Response(403, "", (("Content-Type", "text/html"),), b"<p>No</p>")),
        users("/api/Cards/1", b"{}", 403),
        (Request("PUT", "/1e3", (("Content-Type", "text/xml"),), b"<a>\n${b}</a>"), users()[1]),
    ],
)
def test_draft_loads_fits_the_schema_and_passes_on_its_fixture(ato, tmp_path, pair):
    assert ato("new", "my-unit", "--from", record(tmp_path / "c.har", pair), "--exchange", 0)[0] == 0
    jsonschema.validate(
        documents.read(tmp_path / "my-unit.yaml"), json.loads((tmp_path / "unit.schema.json").read_text())
    )
    code, out, _ = ato("admit", "my-unit.yaml", "--offline")
    assert code == 0, out


def test_draft_logs_in_with_the_labs_account_not_the_recorded_one(ato, tmp_path, recordings):
    ato("new", "basket", "--from", recordings / "probes.har", "--exchange", 39)
    login, read = load_unit(tmp_path / "basket.yaml").scripts.direct
    assert login.document == {"email": "${facts.A.email}", "password": "${facts.A.password}"}
    assert (read.path, read.bearer) == ("/rest/basket/${facts.B.basket}", "${token}")
    assert Candidate.named(tmp_path / "basket.yaml", embedded()).admit().failed_checks == []


@pytest.mark.parametrize(
    "page",
    [
        "<input name='other' value='x'><input value='%s' name='csrf'>",
        '<head>\n<meta name="csrf-token" content="%s">',
        "<script>\n  go({token: '%s'})</script>",
    ],
)
def test_draft_takes_a_token_from_wherever_a_page_holds_it(ato, tmp_path, page):
    token, html = "a+b/0123456789abcdef=", (("Content-Type", "text/html"),)
    form = Request("GET", "/form"), Response(200, "", html, (page % token).encode())
    sent = Request("POST", "/save", (("X-CSRF-Token", token),)), users()[1]
    ato("new", "mine", "--from", record(tmp_path / "c.har", form, sent), "--exchange", 1)
    first, second = load_unit(tmp_path / "mine.yaml").scripts.direct
    another = View(form[0], Response(200, "", html, (page % "another").encode()), Profile())
    assert compile_field(first.save["token"], Scope()).get(another) == "another"
    assert second.headers == {"X-CSRF-Token": "${token}"}


def test_draft_keeps_a_session_that_travels_in_a_header(ato, tmp_path):
    session = "0123456789abcdef"
    sign_in = users("/sessions", json.dumps({"session": session}).encode())
    read = Request("GET", "/parcels", (("X-Session", session),)), users()[1]
    ato("new", "mine", "--from", record(tmp_path / "c.har", sign_in, read), "--exchange", 1)
    first, second = load_unit(tmp_path / "mine.yaml").scripts.direct
    assert (first.save, second.headers) == ({"token": "response.json.session"}, {"X-Session": "${token}"})
    assert "add a login" in ato("new", "lone", "--from", record(tmp_path / "d.har", read), "--exchange", 0)[2]


def test_variant_in_another_folder_finds_its_parent(ato, tmp_path):
    ato("new", "parent")
    ato("new", "child", "--extends", "parent.yaml", "--out", "my units")
    child = load_unit(tmp_path / "my units" / "child.yaml")
    assert (child.dose.first, child.rules) == (3, load_unit(tmp_path / "parent.yaml").rules)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new", "unit"], "the file exists"),
        (["new", "../up"], "cannot name a unit"),
        (["new", "proof-oracle"], "shipped unit"),
        (["new", "x", "--from", "c.har", "--exchange", "5"], "no exchange 5"),
        (["new", "x", "--extends", "proof-oracel"], 'did you mean "proof-oracle"'),
        (["schema", "units"], 'did you mean "unit"'),
        (["replay", "proof-oracle", "."], "a folder"),
        (["admit", "proof-oracle", "--record", "c.har"], "the file exists"),
        (["admit", "proof-oracle", "--against", "none.har"], "no such file"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(ato, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in (write_unit(tmp_path), record(tmp_path / "c.har", users()))}
    code, out, err = ato(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_schemas_take_good_files_and_refuse_a_misspelt_key(ato):
    campaign = {"units": ["proof-oracle"], "agents": [{"name": "careful", "scripted": "careful"}]}
    for kind, good in (("campaign", campaign), ("target", documents.read(TARGET_FILE))):
        validator = jsonschema.Draft202012Validator(json.loads(ato("schema", kind)[1]))
        validator.validate(good)
        assert not validator.is_valid({**good, "misspelt": 1})
