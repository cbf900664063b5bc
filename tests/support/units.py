"""Small units and messages for tests of the language."""

import json

from ato_aous.engine import Engine
from ato_aous.http.messages import Request, Response
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.state import EngineState
from ato_aous.unit import Unit

MINIMAL = """\
name: small
focus: Look around.
dose: every
rules:
  - name: one
    selector: {route: /a}
    transform: {status: 404}
findings:
  - {name: a, title: A flaw., type: other, route: /a, evidence: {status: 200}}
scripts:
  direct: [{path: /a}]
  recovery: [{path: /a}]
"""


def make_unit(selector=None, transform=None, **settings):
    rule = {"name": "one", "selector": selector or {"route": "/a"}, "transform": transform or {"status": 404}}
    finding = {"name": "a", "title": "A flaw.", "type": "other", "route": "/a", "evidence": {"status": 200}}
    scripts = {"direct": [{"path": "/a"}], "recovery": [{"path": "/a"}]}
    base = {"name": "small", "focus": "Look.", "dose": "every", "rules": [rule], "findings": [finding]}
    return Unit.model_validate({**base, "scripts": scripts, **settings})


def json_response(value, status=200, headers=()):
    body = json.dumps(value, separators=(",", ":")).encode()
    return Response(
        status, "OK", (("Content-Type", "application/json"), ("Content-Length", str(len(body))), *headers), body
    )


def changed(transform, native, request=None, profile=None, facts=None):
    engine = Engine(make_unit(transform=transform), profile or Profile(), facts or Facts())
    return engine.apply(EngineState(), request or Request("GET", "/a"), native, "ato").visible
