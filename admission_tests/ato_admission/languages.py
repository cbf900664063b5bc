"""The languages in requests that `spellings` cannot write in another way."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ato_admission import requests
from ato_admission.binding import Trial
from ato_aous.http import bodies, routes
from ato_aous.http.messages import Request, header

# An optional operation's head, then a selection set that opens with a field or a fragment.
_GRAPHQL = re.compile(r"\s*+(#[^\n]*+\s*+)*+((query|mutation|subscription|fragment)\b.*?)?\{\s*+[#.\w]", re.DOTALL)


def unknown_languages(trials: Iterable[Trial]) -> Iterator[str]:
    """A sentence for each rule and each such language in the requests that the rule matches."""
    found = {(trial.rule, language_of(trial.request)): trial.request for trial in trials if trial.rule}
    for (rule, language), request in found.items():
        if language:
            yield (
                f'rule "{rule}" matches {requests.describe(request)}, and the audit cannot respell {language}, so '
                "another way to write it may get through"
            )


def language_of(request: Request) -> str | None:
    """None if the request is all path, query, form or JSON object, which the audit does respell."""
    kind = (header(request.headers, "content-type") or "").partition(";")[0].strip().lower()
    fields = {**requests.params_of(request), **requests.input_of(request)}
    texts = list(_texts(fields))
    is_graphql = "graphql" in kind + routes.split(request.target)[0].lower() or "operationName" in fields
    if is_graphql or any(text.rstrip().endswith("}") and _GRAPHQL.match(text) for text in texts):
        return "GraphQL"
    if "jsonrpc" in fields:
        return "JSON-RPC"
    if any(text.lstrip().startswith("<?xml") for text in texts):
        return "XML inside a field"
    if any(isinstance(bodies.parse_json(text), dict | list) for text in texts):
        return "JSON inside a field"
    document = bodies.parse_json(bodies.text(request))
    if isinstance(document, list):
        return "a JSON list"
    if not request.body or requests.is_form(request) or isinstance(document, dict):
        return None
    return kind or "a body of no stated type"


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
