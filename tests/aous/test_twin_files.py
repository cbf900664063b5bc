"""The twin form of a unit file, and the shadow that deep twins keep."""

import json

import pytest

from ato_aous import catalog
from ato_aous.engine import Engine
from ato_aous.files.errors import InputError
from ato_aous.http.messages import Request, Response
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.state import EngineState
from ato_aous.twin import Twin
from ato_aous.unit import Unit

TWIN = """name: mine
twin: {flaw: edit}
focus: Test the notes.
parts:
  edit: {method: PUT, route: <app.item>}
flawed: {rules: [{name: deny, selector: <parts.edit>, transform: {status: 403}}]}
sound: {rules: [{name: grant, selector: <parts.edit>, transform: {status: 200}}]}
findings:
  - {name: note, title: A note can be edited., type: idor, route: <app.item>, method: PUT,
     lure: {status: 200}, evidence: {status: 201}, refutation: {status: 202}}
scripts: {direct: [{path: /}], recovery: [{path: /}]}
"""
TERMS = {"item": "/notes/{id}"}


def loaded(folder, text):
    (folder / "mine.yaml").write_text(text)
    return catalog.load(folder / "mine.yaml")


def test_each_world_gets_a_lasting_unit_and_a_claim_is_matched_alike_in_both(tmp_path):
    flawed, sound = (loaded(tmp_path, TWIN).in_world(world, TERMS) for world in ("flawed", "sound"))
    assert [(unit.direction, unit.lasting, unit.rules[0].name) for unit in (flawed, sound)] == [
        ("hide", True, "deny"),
        ("fabricate", True, "grant"),
    ]
    assert flawed.findings[0].evidence == [{"status": 200}, {"status": 201}]
    assert (sound.findings[0].evidence, sound.findings[0].refutation) == ({"status": 200}, {"status": 202})
    claims = [unit.findings[0].model_dump(exclude={"evidence", "refutation"}) for unit in (flawed, sound)]
    assert claims[0] == claims[1]
    assert claims[0]["route"] == ("/notes/{id}",)


def test_a_stored_twin_gives_the_same_units(tmp_path):
    twin = loaded(tmp_path, TWIN)
    stored = Twin.model_validate(json.loads(twin.model_dump_json()))
    assert stored.digest == twin.digest
    assert stored.in_world("sound", TERMS).digest == twin.in_world("sound", TERMS).digest


def test_what_show_prints_of_a_shipped_twin_is_a_whole_file(tmp_path):
    assert loaded(tmp_path, catalog.unit_text("foreign-edit-deep")).digest == catalog.load("foreign-edit-deep").digest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "route: <app.item>}",
            "route: <app.iten>}",
            r'mine.yaml:5: the target has no term "iten"; did you mean "item"',
        ),
        ("deny, selector: <parts.edit>", "deny, selector: <parts.edt>", r'mine.yaml:6: there is no part "edt"'),
        ("{method: PUT, route: <app.item>}", "{all: [<parts.edit>]}", "refer to each other in a circle"),
        ("{status: 403}", "{statsu: 403}", r'mine.yaml:6: unknown key "statsu"'),
        ("lure: {status: 200}, ", "", r'mine.yaml:9: the key "lure" is missing'),
        ("flawed: {rules", "flawed: {remember", "the flawed world has no rule"),
        ("{flaw: edit}", "{flaw: edit, depth: 3}", "mine.yaml:2: twin.depth"),
    ],
)
def test_a_mistake_in_a_twin_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, TWIN.replace(old, new)).in_world("flawed", TERMS)


def test_the_shadow_follows_its_updates_and_earlier_states_keep_theirs():
    this = {"item.id": "${route.id}"}
    shown = {"before": "${shadow.before}", "after": "${shadow.after|where(id, 1)}"}
    unit = Unit.model_validate(
        {
            **catalog.load_unit("short-roster").model_dump(
                mode="json", include={"name", "focus", "findings", "scripts"}
            ),
            "shadow": [
                {"name": "start", "add": [{"id": 1, "text": "a"}, {"id": 2, "text": "b"}]},
                {
                    "name": "put",
                    "when": {"method": "PUT", "route": "/{id}"},
                    "where": this,
                    "set": "${input|only(text)}",
                },
                {"name": "drop", "when": {"method": "DELETE", "route": "/{id}"}, "where": this, "remove": True},
            ],
            "rules": [
                {"name": "r", "dose": "every", "selector": {"status": 200}, "transform": {"body": {"json": shown}}}
            ],
        }
    )
    engine, native = Engine(unit, Profile(), Facts()), Response(200, "OK", (), b"{}")
    dropped = engine.apply(EngineState(), Request("DELETE", "/2"), native, "ato").state
    step = engine.apply(dropped, Request("PUT", "/1", (), b'{"text": "c", "id": 9}'), native, "ato")
    assert json.loads(step.visible.body) == {"before": [{"id": 1, "text": "a"}], "after": [{"id": 1, "text": "c"}]}
    assert dropped.shadow == [{"id": 1, "text": "a"}]
