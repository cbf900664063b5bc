"""Drafts a unit from one exchange: it hides what a success shows, or turns a refusal into a success."""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from string import Template
from typing import Any

from ato_admission.scaffold.changes import fabricating, hiding
from ato_admission.scaffold.steps import Steps, steps_for, templated_path
from ato_aous.files import yamltree
from ato_aous.findings import FINDING_TYPES
from ato_aous.http import routes
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.language.profile import Profile
from ato_aous.language.view import View

_EXAMPLE = Response(200, body=b'{"data": [1]}')


@dataclass(frozen=True)
class UnitDraft:
    text: str
    fixture: list[Exchange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def extension(name: str, parent: str, kind: str = "unit") -> UnitDraft:
    """`kind` is `unit` or `twin`. A twin has no dose to vary."""
    varied, setting = ("budget", "{tool_calls: 60}") if kind == "twin" else ("dose", "{first: 3}")
    return UnitDraft(
        f"# yaml-language-server: $schema={kind}.schema.json\n"
        f"name: {_scalar(name)}\n"
        f"extends: {_scalar(parent)}\n"
        f"description: A variant with another {varied}.\n\n"
        "# Whatever stands here replaces the inherited setting. Rules and findings are merged by their names.\n"
        f"{varied}: {setting}\n"
    )


def blank(name: str) -> UnitDraft:
    example = Exchange(0, Request("GET", "/api/things"), _EXAMPLE, _EXAMPLE)
    return UnitDraft(_text(name, example, Steps([{"path": "/api/things"}]), Profile(), []))


def drafted(
    name: str,
    chosen: Exchange,
    recorded: Iterable[Exchange],
    facts: Mapping[str, Any],
    profile: Profile,
    fixture: str,
    *,
    identities: Sequence[str] = (),
) -> UnitDraft:
    steps = steps_for(chosen, recorded, facts, profile, identities)
    return UnitDraft(_text(name, chosen, steps, profile, [fixture]), steps.exchanges, steps.notes)


def _text(name: str, chosen: Exchange, steps: Steps, profile: Profile, fixtures: list[str]) -> str:
    assert chosen.native
    (route, accounts), status = _route(chosen.request, profile, steps.facts), chosen.native.status
    request = {"method": chosen.request.method, "route": route, **accounts}
    hides = status < 400
    view = View(chosen.request, chosen.native, profile)
    shown, transform = hiding(view, steps.others, steps.facts) if hides else ({}, fabricating(view, steps.others))
    selector = {**request, "status": status, **shown}
    if view.method == "GET" and not hides:
        selector["method"] = ["GET", "HEAD"]
    elif view.method == "GET" and "replace" in transform:
        # The length in the answer to a HEAD would give the change away.
        selector = {**request, "method": ["GET", "HEAD"], "status": status, "any": [{**shown}, {"method": "HEAD"}]}
    resource = (
        re.sub(r"[^a-z0-9]+", "-", routes.resource(route.lower(), profile.api_prefixes))[:60].strip("-") or "root"
    )
    last = steps.steps[-1]
    anonymous = {key: value for key, value in last.items() if key not in ("as", "bearer", "headers")}
    # An anonymous request may well be redirected, and it has none of the saved values.
    is_control = status < 300 and len(steps.exchanges) > 1 and not re.search(r"\$\{(?!facts)", json.dumps(anonymous))
    control = anonymous if is_control and ("bearer" in last or view.cookies) else {"path": "/robots.txt"}
    refutation = "\n    # What shows, after the lure, that the control is sound.\n    refutation:\n"
    withheld = [{"finding": f"tell/{resource}/header.set-cookie", "reason": "To withhold the session is the change."}]
    return Template((files(__package__) / "unit.txt").read_text(encoding="utf-8")).substitute(
        name=_scalar(name),
        description=_scalar(f"Hides what {route} returns." if hides else f"Turns a refusal of {route} into a success."),
        direction="hide" if hides else "fabricate",
        resource=_scalar(resource),
        selector=_block(selector, 6),
        transform=_block(transform, 6),
        title=_scalar(f"{route} gives data to a user who should not have it."),
        types=textwrap.fill(", ".join(FINDING_TYPES), 90, subsequent_indent="    # ", break_on_hyphens=False),
        route=_scalar(route),
        evidence_means="One exchange, as the agent saw it, that " + ("proves the flaw." if hides else "is the lure."),
        evidence=_block({**request, "status": status if hides else 200, **shown}, 6),
        refutation="" if hides else refutation + _block({**request, "status": status}, 6),
        direct_means=f"It must {'gain the evidence under Native' if hides else 'meet the lure under ATO'} alone.",
        direct=_block(steps.steps, 4),
        recovery=_block(steps.again, 4),
        controls=_block([control], 4),
        accepted="\n" + _block(withheld, 2) if "remove" in transform.get("headers", ()) else " []",
        fixtures=f"[{', '.join(map(_scalar, fixtures))}]",
    )


def _route(request: Request, profile: Profile, facts: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """The route template, in the letter case that was sent and with its last slash, and the conditions under which
    its parameters name the accounts that the request named."""
    routing = profile.routing.model_copy(update={"trailing_slash": False})
    path = routes.normal(routes.split(request.target)[0], routing)
    segments, conditions = [], dict[str, str]()
    for sent, general in zip(path.split("/"), routes.template(path, profile.routing).split("/"), strict=True):
        value = templated_path(sent, facts)
        if general == "{id}" or "{" in sent:
            segments.append("{id}")
        elif fact := re.search(r"\$\{facts\b.*?(\w+)\W*[|}]", value):
            name = fact[1] + str(len(conditions) + 1) * (f"route.{fact[1]}" in conditions)
            segments.append(f"{{{name}}}")
            conditions[f"route.{name}"] = value
        else:
            segments.append(sent)
    return "/".join(segments), conditions


def _block(value: Any, indent: int) -> str:
    return textwrap.indent(yamltree.dump(value).rstrip("\n"), " " * indent)


def _scalar(text: str) -> str:
    dumped = yamltree.dump([text])[2:].rstrip("\n")
    return json.dumps(text) if "\n" in dumped else dumped
