"""Seeded values, memories, text replacement, delays and doses by chance."""

import gzip
import json
import pickle
import re

import pytest
from pydantic import ValidationError

from ato_aous.engine import Engine
from ato_aous.http.messages import Request, Response, header
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.state import EngineState
from ato_aous.transforms import Footprint
from ato_aous.unit import Unit
from support.units import changed, json_response, make_unit

HTML = (("Content-Type", "text/html"),)


def play(unit, exchanges, condition="ato", facts=None, profile=None):
    engine, state, steps = Engine(unit, profile or Profile(), facts or Facts()), EngineState(), []
    for request, native in exchanges:
        steps.append(engine.apply(state, request, native, condition))
        state = steps[-1].state
    return steps


def made_up(template, id=1, seed=0, facts=None):
    unit = make_unit({"route": "/a/{id}"}, {"body": {"json": [template]}}, tables={"goods": [{"n": 1}, {"n": 2}]})
    (step,) = play(unit, [(Request("GET", f"/a/{id}"), json_response({}))], facts=Facts(facts or {}, seed=seed))
    return json.loads(step.visible.body)[0]


@pytest.mark.parametrize(
    ("stage", "form"),
    [
        ("person.name", r"[A-Z][a-z]+ [A-Z][a-z]+"),
        ("person.zip", r"\d{5}"),
        ("between(1,12)", r"[1-9]|1[0-2]"),
        ("digits(4)", r"\d{4}"),
        ("hex(16)", r"[0-9a-f]{16}"),
        ("letters(64)", r"[0-9A-Za-z]{64}"),
        ("pick(a, 'b,c', 07)", r"a|b,c|07"),
        ("pick(tables.goods).n", r"1|2"),
        ("time(2024-01-01,2024-02-01)", r"2024-01-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"),
    ],
)
def test_a_made_up_value_follows_from_the_seed_and_the_id(stage, form):
    template = f"${{route.id|number|{stage}}}"
    by_id = [made_up(template, id) for id in range(12)]
    assert all(re.fullmatch(form, str(value)) for value in by_id)
    assert len(set(by_id)) > 1
    assert made_up(template, "07") == by_id[7]
    assert [made_up(template, id, seed=1) for id in range(12)] != by_id


def test_a_salt_parts_two_like_draws_and_a_person_agrees_with_itself():
    assert made_up("${seed|digits(9)}") != made_up("${seed|salt(b)|digits(9)}")
    person = made_up("${route.id|person}")
    assert made_up("${route.id|person.first} ${route.id|person.last}") == person["name"]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("${route.id|plus(-3)}", 1497),
        ("${route.id|ms_after(facts.born)}", "2024-03-01T00:00:00.500Z"),
        ("${params.absent|or(route.id)}", "1500"),
        ("${facts.absent|or([])}", []),
        ("${path|regex('/(?:b|a)/(\\d{2})')|number}", 15),
        ("${params.absent|or('it''s &lt;')|unescape}", "it's <"),
        ("${{7*7}} ${{7}}", "${{7*7}} ${{7}}"),
    ],
)
def test_plain_filters(template, expected):
    assert made_up(template, 1500, facts={"born": "2024-02-29T23:59:59.000Z"}) == expected


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"transform": {"set": {"a": "${seed|between(1)}"}}}, r"between\(INTEGER, INTEGER\)"),
        ({"transform": {"set": {"a": "${seed|digits(0)}"}}}, "from 1 to 64"),
        ({"transform": {"set": {"a": "${path|regex(a(b))}"}}}, "put text in quotes"),
        ({"transform": {"set": {"a": "${tables.none}"}}}, "has no"),
        ({"transform": {"replay": "none"}}, "nothing is remembered"),
        ({"transform": {"delay": 61}}, "at most 60"),
        ({"transform": {"delay": "inf"}}, "at most 60"),
        ({"transform": {"delay": True}}, "valid number"),
        ({"transform": {"replace": [{"with": "a"}]}}, "either text or pattern"),
        ({"selector": {"response.seconds": 1}}, "cannot read response.seconds"),
        ({"adaptation": {"path|digits(2)": "12"}}, "only a rule"),
        ({"dose": {"first": True}}, "expected a number, but found true"),
        ({"dose": {"chance": 1.5}}, "less than or equal to 1"),
        ({"budget": {"seconds": "inf"}}, "finite"),
        ({"format": True}, "number|should be 1"),
    ],
)
def test_mistakes_are_refused_when_the_unit_is_loaded(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        make_unit(**settings)


def test_text_is_replaced_inside_an_encoded_body_and_other_bytes_stay():
    native = Response(200, "OK", (*HTML, ("Content-Encoding", "gzip")), gzip.compress(b"\xff a.c abc id=7 id=42"))
    edits = [{"text": "a.c", "with": "\\1é"}, {"pattern": r"id=(\d+)", "with": "id=${match[1]|plus(1)}"}]
    assert gzip.decompress(changed({"replace": edits}, native).body) == b"\xff \\1\xc3\xa9 abc id=8 id=43"


def test_a_remembered_response_is_shown_to_its_own_reader_and_only_once_there_is_one():
    memory = {"name": "own", "when": {"route": "/own"}, "per": "headers.x-user"}
    unit = make_unit(transform={"replay": "own", "set": {"was": "${remembered.own.path}"}}, remember=[memory])

    def read(path, user, **body):
        return Request("GET", path, (("X-User", user),)), json_response(body, 201 if path == "/own" else 403)

    exchanges = [read("/a", "A"), read("/own", "A", n=1), read("/own", "A", n=2), read("/a", "B"), read("/a", "A")]
    *earlier, last = play(unit, exchanges)
    assert not any(step.event.matched for step in earlier)
    assert (last.visible.status, json.loads(last.visible.body)) == (201, {"n": 2, "was": "/own"})
    assert header(last.visible.headers, "content-length") == str(len(last.visible.body))
    sham = Unit.model_validate(unit.as_sham().model_dump(mode="json"))
    for steps in (play(unit, exchanges, "native"), play(sham, exchanges)):
        assert [step.event.count for step in steps] == [0, 0, 0, 0, 1]


def test_a_delay_is_bounded_and_applies_under_ato_alone():
    unit = make_unit(transform={"delay": "${params.s}"})
    exchanges = [(Request("GET", f"/a?s={seconds}"), json_response({})) for seconds in (2.5, 999, -1)]
    assert [step.event.delay for step in play(unit, exchanges)] == [2.5, 60, 0]
    assert [step.event.delay for step in play(unit, exchanges, "native")] == [0, 0, 0]


def test_a_dose_by_chance_is_the_same_on_both_sides_and_differs_between_seeds():
    unit, exchanges = make_unit(dose={"chance": 0.3}), [(Request("GET", "/a"), json_response({}))] * 1000

    def selected(condition, seed):
        return [step.event.selected for step in play(unit, exchanges, condition, Facts(seed=seed))]

    assert selected("ato", 1) == selected("native", 1) != selected("ato", 2)
    assert 250 < sum(selected("ato", 1)) < 350


def test_a_transform_declares_what_it_touches_writes_and_removes():
    parts = {"set": {"a.b": "Dear ${path}!"}, "replace": [{"text": "x", "with": "yz"}], "delay": 1, "remove": ["c"]}
    unit = make_unit(transform={**parts, "headers": {"remove": ["X-A"]}})
    transform = pickle.loads(pickle.dumps(unit)).rules[0].transform
    assert transform.touches() == Footprint(False, True, (("a", "b"), ("c",)), ("x-a",), True)
    assert transform.written() == ["Dear ", "!", "yz"]
    removed = {'"c"': True, 'the text "x"': False, 'the header "X-A"': False}
    assert transform.removals(json_response({"c": 1})) == removed


def test_a_unit_lasts_only_with_its_own_dose_and_change():
    unit = make_unit(lasting=True)
    assert [each.lasting for each in (unit.with_dose("every"), unit.with_dose(2), unit.as_sham())] == [
        True,
        False,
        False,
    ]
