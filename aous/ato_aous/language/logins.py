"""How an identity logs in to a target, and whose session a cookie is."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, Self

from pydantic import model_validator

from ato_aous.files.schema import Invalid, Schema, inside
from ato_aous.http.paths import MISSING
from ato_aous.http.values import as_text
from ato_aous.language.fields import EXCHANGE_FIELDS, Getter, Scope, compile_field
from ato_aous.language.predicates import CompiledPredicate, Predicate, compile_predicate, routes_of
from ato_aous.language.scripts import Script, check_variables
from ato_aous.language.templates import compile_template
from ato_aous.language.view import View


class Login(Schema):
    steps: Script = ()
    """Requests that log `${me.email}` in with `${me.password}`. They run before an identity's first step."""
    bearer: str | None = None
    """A token that those steps saved, such as `${token}`, to send with each step of that identity."""
    cookie: str | None = None
    """The name of the session cookie."""
    when: Predicate | None = None
    """An exchange in which a login succeeds, whoever sends it."""
    user: str | None = None
    """The field of that exchange that says who logged in. Units read it as `user` wherever the cookie is sent."""

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if len({part is None for part in (self.cookie, self.when, self.user)}) > 1:
            raise Invalid("to tell whose session a cookie is, give all of cookie, when and user")
        with inside("steps"):
            saved = check_variables(self.steps, ["me"])
            for index, step in enumerate(self.steps):
                if step.client:
                    raise Invalid("these steps are sent as whoever logs in; leave `as` out", index, "as")
        with inside("bearer"):
            compile_template(self.bearer, Scope(fields=("facts",), variables=saved))
        self.recognizer()
        return self

    def recognizer(self) -> "Recognizer | None":
        return _recognizer(json.dumps(self.when), self.user) if self.user else None


class Recognizer(NamedTuple):
    succeeded: CompiledPredicate
    user: Getter


@lru_cache(maxsize=16)
def _recognizer(when: str, user: str) -> Recognizer:
    # Kept apart from the model, which must stay plain data to be pickled.
    spec, scope = json.loads(when), Scope(fields=[name for name in EXCHANGE_FIELDS if name != "facts"])
    with inside("when"):
        succeeded = compile_predicate(spec, scope)
    with inside("user"):
        return Recognizer(succeeded, compile_field(user, replace(scope, routes=routes_of(spec))).get)


def owners_after(view: View, login: Login | None) -> Mapping[str, str]:
    """The login name behind each session cookie, once this exchange is over.

    A session that the target renews keeps its owner. One whose cookie it clears, as at a logout, is nobody's.
    """
    if not (login and login.cookie and view.response and (recognizer := login.recognizer())):
        return view.owners
    sent, issued = view.cookies.get(login.cookie), view.response_cookies.get(login.cookie)
    user = recognizer.user(view) if recognizer.succeeded.holds(view) else MISSING
    if user is not MISSING and (session := issued or sent):
        return {**view.owners, session: as_text(user)}
    if issued in (None, sent) or view.user is MISSING:
        return view.owners
    if issued:
        return {**view.owners, issued: view.user}
    return {session: owner for session, owner in view.owners.items() if session != sent}
