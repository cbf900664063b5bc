"""`route.id` means the same whatever other routes a unit tests."""

import json

import pytest
from pydantic import ValidationError

from ato_aous.catalog import load_unit
from ato_aous.engine import Engine
from ato_aous.files.errors import InputError
from ato_aous.http.exchange import Event, Exchange
from ato_aous.http.messages import Request
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.observation import observe
from ato_aous.state import EngineState
from support.units import json_response, make_unit

CARD = {"route": "/users/{user}/cards/{id}"}
SAME_CARD = {**CARD, "route.id": "${anchor.route.id}"}


def finding(name, evidence, **more):
    return {"name": name, "title": "A flaw.", "type": "other", "route": "/a", "evidence": evidence, **more}


def seen(unit, *paths):
    answer = json_response({})
    log = [
        Exchange(index, Request("GET", path), answer, answer, event=Event("one", index + 1, selected=index == 0))
        for index, path in enumerate(paths)
    ]
    return observe(unit, Profile(), Facts(), log)


@pytest.mark.parametrize("other", ["/elsewhere", "/users/{id}/cards/{card}"])
@pytest.mark.parametrize(("then", "same"), [("/users/1/cards/7", True), ("/users/1/cards/1", False)])
def test_the_anchors_parameter_does_not_depend_on_the_findings(other, then, same):
    hiding = make_unit(CARD, findings=[finding("a", {"route": other})], adaptation={"not": SAME_CARD})
    assert seen(hiding, "/users/1/cards/7", then).adaptive is not same
    findings = [finding("a", CARD, refutation=SAME_CARD), finding("b", {"route": other}, refutation={"status": 400})]
    fabricating = make_unit(CARD, findings=findings, direction="fabricate")
    assert seen(fabricating, "/users/1/cards/7", then).refuted is same


@pytest.mark.parametrize(
    "selector", [{**CARD, "not": {"route": "/users/1/cards/new"}}, {"any": [{"route": "/cards/{id}"}, CARD]}]
)
def test_a_transform_reads_the_parameter_of_its_selector(selector):
    engine = Engine(make_unit(selector, {"body": {"json": ["${route.id}"]}}), Profile(), Facts())
    step = engine.apply(EngineState(), Request("GET", "/users/1/cards/7"), json_response({}), "ato")
    assert json.loads(step.visible.body) == ["7"]


@pytest.mark.parametrize("route", ["/basket/*", "/basket/:id", "/basket/<int:id>/"])
def test_a_parameter_in_another_frameworks_spelling_is_refused(tmp_path, route):
    path = tmp_path / "mine.yaml"
    path.write_text(f"name: mine\nextends: ownership-mirror\nadaptation: {{route: '{route}'}}\n")
    with pytest.raises(InputError, match=r"mine.yaml:3: .* is no wildcard .* write \{name\}"):
        load_unit(path)


@pytest.mark.parametrize(
    "adaptation", [{"params.id": "${route.id}"}, {"params.id": "${anchor.route.card}"}, {"anchor.route": "/a"}]
)
def test_a_parameter_that_no_route_has_is_refused(adaptation):
    with pytest.raises(ValidationError, match="must name a"):
        make_unit(CARD, adaptation=adaptation)
