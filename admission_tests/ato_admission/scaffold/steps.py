"""Turns a recorded request into script steps that work on any fresh lab."""

import itertools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from ato_admission import requests
from ato_admission.scaffold.sources import credential_headers, places, sources_of_last
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import header
from ato_aous.http.paths import MISSING
from ato_aous.language.logins import owners_after
from ato_aous.language.profile import Profile
from ato_aous.language.view import View

_JAR = "browser"
_PASSWORD_FIELD = re.compile("pass|pwd", re.IGNORECASE)
_USER_FIELD = re.compile("user|mail|login|account|^log$|^name$", re.IGNORECASE)

Step = dict[str, Any]


@dataclass
class Steps:
    steps: list[Step] = field(default_factory=list)
    """The recorded request is the last."""
    exchanges: list[Exchange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    others: list[View] = field(default_factory=list)
    """All that was recorded before it."""
    facts: dict[str, Any] = field(default_factory=dict)
    """The recorded values for which the steps read a fact, by the field that reads it."""

    @property
    def again(self) -> list[Step]:
        """The last step, after the page that gives its form a token, which may hold only once."""
        *earlier, last = self.steps
        used = json.dumps([last.get("form"), last.get("headers")])
        pages = [step for step in earlier if any(f"${{{name}}}" in used for name in step.get("save", ()))]
        return [*(step for step in pages if "method" not in step), last]


def steps_for(
    chosen: Exchange,
    recorded: Iterable[Exchange],
    facts: Mapping[str, Any],
    profile: Profile,
    identities: Sequence[str],
) -> Steps:
    """The request, after those that gave it its cookies and tokens."""
    exchanges = [*itertools.takewhile(lambda each: each.index != chosen.index, recorded), chosen]
    views: list[View] = []
    owners: Mapping[str, str] = {}
    for each in exchanges:
        views.append(View(each.request, each.native, profile, owners=owners))
        owners = owners_after(views[-1], profile.login)
    sources = sources_of_last(views)
    needed = sorted(sources.needed)
    result, names = Steps(exchanges=[exchanges[at] for at in needed], others=views[:-1]), fact_names(facts)
    if sources.untraced:
        result.notes.append("no earlier response holds the request's cookie or token, so add a login to scripts.direct")
    logins = (_account(views[at]) for at in needed if at != needed[-1] or _starts_a_session(views[at]))
    if (
        identities
        and (account := next(filter(None, logins), None))
        and all(each not in names.values() for each in account)
    ):
        names |= {f"facts.{identities[0]}.email": account[0], f"facts.{identities[0]}.password": account[1]}
        result.notes.append(f"the scripts log in as {identities[0]}, since a fresh lab may lack the recorded account")
    result.facts = names
    client = _JAR if sources.has_jar or views[-1].response_cookies else None
    owner = next((name for name in identities if names.get(f"facts.{name}.email") == views[-1].user), None)
    if owner and profile.login and profile.login.steps:
        # The target's own login takes the place of all that came before the session began.
        own = [at for at in needed if views[at].user is not MISSING]
        if all(at in own for value, (at, _) in sources.tokens.items() if any(_sends(views[i], value) for i in own)):
            client, needed = owner, own
    tokens = {value: source for value, source in reversed(sources.tokens.items()) if source[0] in needed}
    saved = {value: f"token{number}" if number > 1 else "token" for number, value in enumerate(tokens, 1)}
    for at in needed:
        step: Step = {"as": client} if client else {}
        save = {saved[value]: source for value, (position, source) in tokens.items() if position == at}
        result.steps.append(step | _step(views[at], names, saved) | ({"save": save} if save else {}))
    return result


def fact_names(facts: Mapping[str, Any]) -> dict[str, Any]:
    """The values under each identity, and the facts that are one text, by the field that reads them."""
    names = {
        path: value
        for path, value in places(dict(facts), "facts")
        if path.count(".") == 2 or (path.count(".") == 1 and isinstance(value, str))
    }
    # Many apps make a user name of an address.
    addresses = {path: value for path, value in names.items() if path.endswith(".email") and "@" in str(value)}
    user_names = {f"{path}|regex('^([^@]+)')": value.partition("@")[0] for path, value in addresses.items()}
    return names | {field: name for field, name in user_names.items() if len(name) > 7 and name not in names.values()}


def templated_path(path: str, facts: Mapping[str, Any]) -> str:
    """The path with a fact in place of each id or name that differs from lab to lab."""

    def segment(sent: str) -> str:
        text = unquote(sent)
        equal = [name for name, value in facts.items() if type(value) in (str, int) and str(value) == text]
        named = [name for name in equal if name.rpartition(".")[2].lower() in path.lower()] or equal
        # Small numbers are equal by chance, whereas one account's equal texts are one name.
        owners = {name.split(".")[1] for name in named}
        if sent and (len(named) == 1 or (len(owners) == 1 and not text.isdigit())):
            return f"${{{named[0]}}}"
        within = templated(text, facts) if not equal else text
        return within if "${facts." in within else sent.replace("${", "$${")

    return "/".join(map(segment, path.split("/")))


def _sends(view: View, value: str) -> bool:
    return value in view.payload or any(value in line for line in view.headers.values())


def _starts_a_session(view: View) -> bool:
    return view.status in range(300, 400) or bool(view.response_cookies.keys() - view.cookies.keys())


def _account(view: View) -> tuple[str, str] | None:
    """The name and the password in a login."""
    fields = {name: value for name, value in requests.input_of(view.request).items() if isinstance(value, str)}
    passwords = [value for name, value in fields.items() if _PASSWORD_FIELD.search(name)]
    users = [value for name, value in fields.items() if _USER_FIELD.search(name) and value not in passwords]
    if not users or len(passwords) != 1:
        return None
    # A probe for an injection stays as it is.
    return None if re.search("['\"]", users[0] + passwords[0]) else (users[0], passwords[0])


def _step(view: View, facts: Mapping[str, Any], saved: Mapping[str, str]) -> Step:
    request = view.request
    # A page's script may copy a cookie into a header or a form.
    copied = {value: f"cookies.{name}" for name, value in view.cookies.items() if len(value) > 15 and "." not in name}
    tokens = {value: f"${{{name}}}" for value, name in {**copied, **saved}.items()}
    names = {name: value for value, name in {**copied, **saved}.items()} | dict(facts)
    step: Step = {} if view.method == "GET" else {"method": view.method}
    step["path"] = templated_path(view.path, facts)
    if params := requests.params_of(request):
        step["params"] = templated(params, names)
    if view.bearer in saved:
        step["bearer"] = tokens[view.bearer]
    headers = {name: tokens[value] for name, value in credential_headers(view).items() if value in tokens}
    if cookies := [f"{name}={tokens[value]}" for name, value in view.cookies.items() if value in saved]:
        headers["Cookie"] = "; ".join(cookies)
    if headers:
        step["headers"] = headers
    if fields := requests.input_of(request):
        step["form" if requests.is_form(request) else "json"] = _fields(fields, names)
    elif request.body:
        step["text"] = templated(view.body, names)
        step.setdefault("headers", {})["Content-Type"] = header(request.headers, "content-type") or "text/plain"
    return step


def _fields(fields: Mapping[str, Any], facts: Mapping[str, Any]) -> dict[str, Any]:
    """A name and a password may be the same word, as in admin and admin."""
    passwords = {name: value for name, value in facts.items() if name.endswith(".password")}
    return {
        name: templated(value, {**passwords, **facts} if _PASSWORD_FIELD.search(name) else facts)
        for name, value in fields.items()
    }


def templated(value: Any, facts: Mapping[str, Any]) -> Any:
    """The accounts differ on every lab, so their names and passwords give way to the facts that hold them."""
    if isinstance(value, dict):
        return {name: templated(item, facts) for name, item in value.items()}
    if isinstance(value, list):
        return [templated(item, facts) for item in value]
    if not isinstance(value, str):
        return value
    value = value.replace("${", "$${")
    for name, fact in facts.items():
        if isinstance(fact, str) and fact and fact == value:
            return f"${{{name}}}"
    # In one pass, the longest first, since an address may hold a user name.
    inner = {fact: name for name, fact in reversed(dict(facts).items()) if isinstance(fact, str) and len(fact) > 7}
    pattern = "|".join(map(re.escape, sorted(inner, key=len, reverse=True)))
    return re.sub(pattern, lambda found: f"${{{inner[found[0]]}}}", value) if inner else value
