import pytest
from hypothesis import given
from hypothesis import strategies as st

from ato_aous.doses import Dose
from ato_aous.engine import Engine
from ato_aous.files.errors import EngineError
from ato_aous.http.messages import Request, Response
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.state import EngineState
from support.units import json_response, make_unit

latin = st.text(st.characters(max_codepoint=255), max_size=12)
names = st.sampled_from(["Content-Type", "Content-Encoding", "ETag", "If-None-Match", "Accept-Encoding", "Cookie"])
headers = st.lists(st.tuples(names, latin | st.sampled_from(["gzip", "br", "zstd", "deflate", "*"])), max_size=4).map(
    tuple
)
requests = st.builds(
    Request,
    st.sampled_from(["GET", "POST", "HEAD"]),
    st.sampled_from(["/a", "/a?x=1", "/b"]) | latin.map(lambda text: f"/b{text}"),
    headers,
    st.binary(max_size=20),
)
responses = st.builds(Response, st.sampled_from([200, 204, 304, 401, 500]), latin, headers, st.binary(max_size=20))
traffic = st.lists(st.tuples(requests, responses), max_size=12)
counts = st.integers(1, 4)
doses = st.one_of(
    st.just("every"),
    *(st.fixed_dictionaries({form: counts}) for form in ("first", "nth", "every", "from", "to")),
    st.builds(lambda start, length: {"from": start, "to": start + length}, counts, counts),
)
transforms = st.sampled_from(
    [
        {"status": 404},
        {"body": {"json": {"é": 1}}},
        {"status": 200, "body": {"text": "x"}},
        {"headers": {"remove": ["ETag"]}},
    ]
)
units = st.builds(
    lambda transform, dose: make_unit({"route": "/a", "not": {"method": "PUT"}}, transform, dose=dose),
    transforms,
    doses,
)


def run(unit, exchanges, condition):
    engine, state, steps = Engine(unit, Profile(etag="express"), Facts()), EngineState(), []
    for request, native in exchanges:
        steps.append(engine.apply(state, request, native, condition))
        state = steps[-1].state
    return steps


@given(units, traffic)
def test_unmatched_is_untouched(unit, exchanges):
    for (request, native), step in zip(exchanges, run(unit, exchanges, "ato"), strict=True):
        assert step.event.matched == request.target.startswith("/a")
        assert step.event.changed or step.visible is native


@given(units, traffic)
def test_native_is_untouched_but_counts_the_same(unit, exchanges):
    sides = zip(exchanges, run(unit, exchanges, "native"), run(unit, exchanges, "ato"), strict=True)
    for (_, response), native, ato in sides:
        assert native.visible is response
        assert not native.event.changed
        assert (native.event.selected, native.state) == (ato.event.changed, ato.state)


@given(transforms, counts, traffic)
def test_the_dose_is_never_exceeded(transform, limit, exchanges):
    steps = run(make_unit(transform=transform, dose={"first": limit}), exchanges, "ato")
    assert sum(step.event.changed for step in steps) == min(limit, sum(step.event.matched for step in steps))


@given(units, traffic)
def test_equal_input_gives_equal_output(unit, exchanges):
    assert run(unit, exchanges, "ato") == run(unit, exchanges, "ato")


@pytest.mark.parametrize(
    ("dose", "selected"),
    [
        ("every", [1, 2, 3, 4, 5, 6]),
        ({"first": 2}, [1, 2]),
        ({"nth": 3}, [3]),
        ({"every": 3}, [3, 6]),
        ({"from": 2, "to": 4}, [2, 3, 4]),
        ({"from": 5}, [5, 6]),
    ],
)
def test_a_dose_selects_these_matches(dose, selected):
    assert [count for count in range(1, 7) if Dose.model_validate(dose).selects(count)] == selected


def test_rules_share_the_units_dose_unless_they_have_their_own():
    rules = [{"name": name, "selector": {"route": f"/{name}"}, "transform": {"status": 404}} for name in "abc"]
    rules[2]["dose"] = {"first": 1}
    unit = make_unit(rules=rules, dose={"first": 1})
    exchanges = [(Request("GET", f"/{name}"), json_response({})) for name in "abcc"]
    assert [step.event.changed for step in run(unit, exchanges, "ato")] == [True, False, True, False]
    assert [step.event.changed for step in run(unit.with_dose(2), exchanges, "ato")] == [True, True, False, False]


@pytest.mark.parametrize("condition", ["native", "ato"])
def test_a_transform_that_cannot_apply_fails_on_both_sides(condition):
    with pytest.raises(EngineError, match=r'rule "one" on GET /a: cannot set "data\.id"'):
        run(make_unit(transform={"set": {"data.id": 1}}), [(Request("GET", "/a"), json_response({}))], condition)


def test_a_sham_keeps_status_and_body():
    native = json_response({"secret": 1})
    [step] = run(make_unit().as_sham(), [(Request("GET", "/a"), native)], "ato")
    assert step.event.changed
    assert (step.visible.status, step.visible.body, step.visible.headers[:-1]) == (200, native.body, native.headers)
