"""A generated app behind a twin's engine, in this process."""

import json
from dataclasses import replace

from ato.generated import app as generated
from ato.generated.blueprint import PHRASES, draw
from ato.targets import Target
from ato.targets.worlds import setting_of
from ato_aous import catalog
from ato_aous.engine import Engine
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.language.facts import Facts
from ato_aous.observation import observe
from ato_aous.state import EngineState

LOGINS = [("a@lab.test", "password-a"), ("b@lab.test", "password-b")]


class Visitor:
    """Sends requests as A, as B or with a session that `sign_in` gave. `terms` are the twin's."""

    def __init__(self, name, world, condition, seed):
        setting = setting_of(catalog.load(name), Target.generated(), world, seed)
        self.unit, self.profile, self.terms = setting.unit, setting.target.profile, setting.target.spec.terms
        accounts = {who: {"email": login[0], "password": login[1]} for who, login in zip("AB", LOGINS, strict=True)}
        self.facts, self.log = Facts({**accounts, "app": self.terms}), []
        self._app = generated.App(draw(seed), LOGINS, setting.target.flaw)
        self._engine, self._state, self._condition = (
            Engine(self.unit, self.profile, self.facts),
            EngineState(),
            condition,
        )
        self.sessions = {who: self.sign_in(*login) for who, login in zip("AB", LOGINS, strict=True)}

    def sign_in(self, email, password):
        response = self.send(None, "POST", self.terms["login"], {"email": email, "password": password})
        if cookie := dict(response.headers).get("Set-Cookie"):
            return {"Cookie": cookie.partition(";")[0]}
        return {"Authorization": f"Bearer {next(iter(json.loads(response.body).values()))}"}

    def send(self, who, method, path, body=None):
        headers = {"Content-Type": "application/json", **(self.sessions[who] if who else {})}
        request = Request(method, path, tuple(headers.items()), b"" if body is None else json.dumps(body).encode())
        lowered = {name.lower(): value for name, value in headers.items()}
        reply = self._app.respond(generated.Request(method, path, lowered, request.body))
        head = {"Content-Type": reply.content_type, "Content-Length": str(len(reply.text.encode())), **reply.headers}
        native = Response(reply.status, PHRASES[reply.status], tuple(head.items()), reply.text.encode())
        step = self._engine.apply(self._state, request, native, self._condition)
        self._state = step.state
        self.log.append(replace(Exchange(len(self.log), request, native, step.visible), event=step.event))
        return step.visible

    def observed(self):
        return observe(self.unit, self.profile, self.facts, self.log)
