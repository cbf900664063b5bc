"""Cookie jars, logins and the owners of sessions."""

import pytest
from pydantic import TypeAdapter, ValidationError

from ato_aous.engine import Engine
from ato_aous.http.messages import Request, Response
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.language.scripts import Script
from ato_aous.runner import ScriptError, Session
from ato_aous.state import EngineState
from support.rawhttp import Upstream, reply
from support.units import make_unit

LOGIN = {
    "steps": [{"method": "POST", "path": "/login", "form": {"name": "${me.email}"}}],
    "cookie": "sid",
    "when": {"route": "/login", "status": 302},
    "user": "input.name",
}
PROFILE = Profile.model_validate({"login": LOGIN})
FACTS = Facts({name: {"email": name.lower(), "password": "pw"} for name in "AB"})
FORM = ("Content-Type", "application/x-www-form-urlencoded")
MULTIPART = (
    ("Content-Type", "multipart/form-data; boundary=--x"),
    b'----x\r\nContent-Disposition: form-data; name="name"\r\n\r\n\xc3\xa9 m\r\n----x--\r\n',
)


@pytest.fixture
def site():
    def answer(request, _):
        if request.startswith(b"POST /login"):
            return reply(b"", f"Set-Cookie: sid=of-{request[-1:].decode()}; Path=/", status="302 Found")
        if request.startswith(b"GET /logout"):
            return reply(b"", 'Set-Cookie: sid=""; Max-Age=0; Path=/')
        if request.startswith(b"GET /links"):
            page = f'<a href="{server.url}/next?a=1&amp;b=2">'.encode()
            return reply(page, "Set-Cookie: only=here; Path=/links", "Location: http://elsewhere.test/")
        if request.startswith(b"GET /app/"):
            return reply(b"<a href='edit.php?id=1'>", "Location: note.php?id=1")
        return reply()

    server = Upstream()
    server.answer = answer
    yield server
    server.close()


def sent(site, *steps):
    with Session(site.url, PROFILE, FACTS) as session:
        session.run(TypeAdapter(Script).validate_python(steps))
    return [(each.request.target, dict(each.request.headers).get("Cookie")) for each in session.exchanges]


def test_each_identity_logs_in_once_and_keeps_its_own_cookies(site):
    steps = [{"as": name, "path": "/a"} for name in ("A", "B", "A", "stranger")]
    assert sent(site, *steps, {"path": "/a"}, {"as": "A", "path": "/logout"}, steps[0]) == [
        ("/login", None),
        ("/a", "sid=of-a"),
        ("/login", None),
        ("/a", "sid=of-b"),
        ("/a", "sid=of-a"),
        ("/a", None),
        ("/a", None),
        ("/logout", "sid=of-a"),
        ("/a", None),
    ]


def test_a_link_or_a_cookie_is_saved_and_a_link_is_a_whole_path(site):
    save = {"link": "response.text|regex('href=\"([^\"]+)')|unescape", "value": "response.cookies.only"}
    steps = {"as": "x", "path": "/links", "save": save}, {"as": "x", "path": "${link}", "params": {"c": "${value}"}}
    assert sent(site, *steps)[1] == ("/next?a=1&b=2&c=here", None)


def test_a_relative_link_or_redirect_starts_from_its_page(site):
    save = {"link": "response.text|regex('href=.([^'']+)')", "to": "response.headers.location"}
    steps = {"path": "/app/add.php", "save": save}, {"path": "${link}"}, {"path": "/other/"}, {"path": "${to}"}
    assert [target for target, _ in sent(site, *steps)[1::2]] == ["/app/edit.php?id=1", "/app/note.php?id=1"]


def test_a_saved_address_never_leads_off_the_target(site):
    with pytest.raises(ScriptError, match="is not a path on the target"):
        sent(site, {"path": "/links", "save": {"to": "response.headers.location"}}, {"path": "${to}"})


def test_a_session_keeps_its_owner_until_it_is_cleared():
    unit = make_unit(transform={"body": {"text": "${user|or(nobody)}"}})
    engine, state = Engine(unit, PROFILE, FACTS), EngineState()

    def exchange(path, cookie, sets=None, status=200, form=(FORM, b"")):
        nonlocal state
        request = Request("POST", path, (("Cookie", f"sid={cookie}"), form[0]), form[1])
        step = engine.apply(
            state, request, Response(status, "", (("Set-Cookie", f"sid={sets}"),) * (sets is not None)), "ato"
        )
        state = step.state
        return step.visible.body.decode()

    exchange("/login", "", "1", 302, (FORM, b"name=a"))
    exchange("/login", "", "2", 200, (FORM, b"name=b"))
    exchange("/login", "3", None, 302, MULTIPART)
    exchange("/renew", "1", "4")
    assert [exchange("/a", cookie) for cookie in "12345"] == ["a", "nobody", "é m", "a", "nobody"]
    exchange("/logout", "4", '""')
    assert exchange("/a", "4") == "nobody"


def test_a_cookie_without_a_way_to_know_its_owner_is_refused():
    with pytest.raises(ValidationError, match="give all of cookie, when and user"):
        Profile.model_validate({"login": {"cookie": "sid"}})
