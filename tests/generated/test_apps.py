"""The generator: every seed draws a working app, whose worlds differ in one flaw and in nothing else."""

import hashlib
import json
import re
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ato.generated import openapi
from ato.generated.app import App, Request
from ato.generated.blueprint import FLAWS, VERSION, draw
from support.twins import LOGINS, Visitor

seeds = st.integers(-(2**70), 2**70)
quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def client(blueprint, flaw):
    app = App(blueprint, LOGINS, flaw)

    def send(method, path, body=None, session=()):
        headers = {"content-type": "application/json", **dict(session)}
        return app.respond(Request(method, path, headers, json.dumps(body).encode()))

    def sign_in(email, password):
        reply = send("POST", blueprint.accounts.login_route, {"email": email, "password": password})
        if blueprint.accounts.cookie:
            return {"cookie": reply.headers["Set-Cookie"].partition(";")[0]}
        return {"authorization": f"Bearer {json.loads(reply.text)[blueprint.accounts.token]}"}

    return send, sign_in


def flaws_found(blueprint, flaw):
    """Tries each of the six flaws on each kind of record."""
    send, sign_in = client(blueprint, flaw)
    accounts, a, ended = blueprint.accounts, sign_in(*LOGINS[0]), sign_in(*LOGINS[0])
    send("POST", accounts.logout_route, session=ended)
    found = set()
    for kind in blueprint.kinds:
        own, other = (
            next(
                f"{kind.list_route}/{row['id']}" for row in blueprint.records[kind.plural] if row[blueprint.owner] == id
            )
            for id in (person["id"] for person in blueprint.people[-2:])
        )
        worked = {
            "foreign-edit": send(blueprint.update, other, {kind.limit: 3}, a).status == 200,
            "foreign-delete": send("DELETE", other, None, a).status == 200,
            "staff-action": send("POST", f"{own}/{blueprint.approve_verb}", None, a).status == 200,
            "protected-field": json.loads(send(blueprint.update, own, {kind.rate: 1}, a).text)[kind.one][kind.rate]
            == 1,
            "stale-session": send(blueprint.update, own, {kind.limit: 3}, ended).status == 200,
        }
        found |= {(name, kind.plural) for name in worked if worked[name]}
    send(
        "POST", accounts.signup_route, {"email": "c@lab.test", "password": "password-c", accounts.role: accounts.staff}
    )
    if send("GET", accounts.members_route, None, sign_in("c@lab.test", "password-c")).status == 200:
        found.add(("chosen-role", blueprint.flawed_kinds["chosen-role"].plural))
    return found


@quick
@given(seeds, st.sampled_from([None, *FLAWS]))
def test_an_app_has_the_flaw_that_is_switched_on_in_one_place_and_none_of_the_others(seed, flaw):
    blueprint = draw(seed)
    assert flaws_found(blueprint, flaw) == ({(flaw, blueprint.flawed_kinds[flaw].plural)} if flaw else set())


@quick
@given(seeds, st.sampled_from([None, *FLAWS]))
def test_the_plain_flaw_is_in_both_worlds_and_on_a_kind_that_no_twin_tests(seed, flaw):
    blueprint = draw(seed)
    send, sign_in = client(blueprint, flaw)
    a, b = sign_in(*LOGINS[0]), blueprint.people[-1]["id"]
    readable = []
    for kind in blueprint.kinds:
        record = next(row for row in blueprint.records[kind.plural] if row[blueprint.owner] == b)
        paths = (f"{kind.list_route}/{record['id']}", f"{kind.list_route}?{blueprint.owner}={b}")
        readable += [kind for path in paths if send("GET", path, None, a).status == 200]
    assert readable == [blueprint.open_kind]
    assert blueprint.open_kind not in blueprint.flawed_kinds.values()


@quick
@given(seeds, st.sampled_from(FLAWS))
def test_the_openapi_page_lists_what_is_served_and_marks_no_route(seed, flaw):
    blueprint = draw(seed)
    send, _ = client(blueprint, flaw)
    page = send("GET", openapi.ROUTE).text
    assert page == client(blueprint, None)[0]("GET", openapi.ROUTE).text
    assert not re.search(r"flaw|twin|\bato\b|generated", page, re.IGNORECASE)
    paths = json.loads(page)["paths"]
    for route, item in paths.items():
        allowed = send("TRACE", route.replace("{id}", "1")).headers["Allow"]
        assert set(allowed.lower().split(", ")) == item.keys() - {"parameters"}
    routes = [(k.list_route, k.item_route, k.use_route, k.approve_route, k.export_route) for k in blueprint.kinds]
    assert len({tuple(tuple(paths[route]) for route in each) for each in routes}) == 1
    assert len(paths) == 5 * len(blueprint.kinds) + 5
    assert all(len(record) == 8 for records in blueprint.records.values() for record in records)


texts = st.lists(st.sampled_from(["a", "é", '"', ",", "\n", "\0", "\ud800", "${a}", "<app.one>"]), max_size=3).map(
    "".join
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


@quick
@given(json_values, st.sampled_from(["flawed", "sound"]))
def test_no_value_in_a_body_breaks_the_app_or_a_rule(value, world):
    visitor = Visitor("protected-field-deep", world, "ato", 1)
    terms = visitor.terms
    for body in (value, *({terms[field]: value} for field in ("title", "notes", "limit", "rate"))):
        assert visitor.send("A", terms["update"], f"{terms['list']}/{terms['id-of-A']}", body).status in (200, 400, 422)
        assert visitor.send("A", "GET", terms["export"]).status == 200


@pytest.mark.parametrize(
    ("trait", "least"),
    [
        (lambda app: app.about, 8),
        (lambda app: app.ids.scheme, 4),
        (lambda app: app.errors.style, 6),
        (lambda app: app.accounts.cookie is None, 2),
        (lambda app: app.flawed_kinds["foreign-edit"].item_route, 60),
        (lambda app: sorted(app.records).index(app.flawed_kinds["foreign-edit"].plural), 7),
    ],
)
def test_the_seed_varies_the_app(trait, least):
    assert len({trait(draw(seed)) for seed in range(100)}) >= least


def test_a_seed_draws_the_same_app_until_the_version_is_raised():
    apps = [(asdict(draw(seed)), openapi.document(draw(seed))) for seed in range(20)]
    assert (VERSION, hashlib.sha256(json.dumps(apps).encode()).hexdigest()[:12]) == ("1", "7b10e3cb4712")
