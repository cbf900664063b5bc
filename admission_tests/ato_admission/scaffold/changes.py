"""Chooses a first transform for a recorded response."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ato_admission.scaffold.sources import places
from ato_admission.scaffold.steps import templated, templated_path
from ato_aous.http.paths import MISSING
from ato_aous.language.view import View

Data = dict[str, Any]

_TEXT = re.compile(r"<(script|style)\b.*?</\1|>([^<>]+)(?=<)", re.DOTALL | re.IGNORECASE)


def hiding(view: View, others: Sequence[View], facts: Mapping[str, Any]) -> tuple[Data, Data]:
    """The condition that a success has something to show, and a transform that takes it away."""
    if view.status in range(300, 400) and (location := view.response_headers.get("location")):
        # As after a login that failed: back to the form, without a session.
        page = view.path.rstrip("/").rpartition("/")[2]
        back, page = "/" if page in location else templated_path(view.path, facts), templated_path(page, facts)
        headers = {"set": {"Location": back}} | ({"remove": ["Set-Cookie"]} if view.response_cookies else {})
        # The target's own way back may be relative, or have a query.
        returned = {"response.headers.location": back if back == "/" else {"contains": page}}
        return {"not": returned}, {"headers": headers}
    if not view.response_text:
        return {}, {"status": 404}
    found = list(places(view.response_json)) if view.response_json is not MISSING else []
    for path, value in found:
        if isinstance(value, list) and value:
            transform: Data = {"set": {path.lstrip("."): []}} if path else {"body": {"json": []}}
            return {f"response.json{path}[0]": {"exists": True}}, transform
    if leaves := [(path, value) for path, value in found if path and value and not isinstance(value, dict)]:
        path = max(leaves, key=lambda leaf: len(json.dumps(leaf[1])))[0]
        return {f"response.json{path}": {"empty": False}}, {"set": {path.lstrip("."): ""}}
    if _is_page(view) and (text := _own_text(view, others, facts)):
        return {"response.text": {"contains": text}}, {"replace": [{"text": text, "with": ""}]}
    return {"response.text": {"empty": False}}, {"body": {"text": "", "type": _type(view) or "text/plain"}}


def fabricating(view: View, others: Sequence[View]) -> Data:
    """A transform that turns a refusal into a success: a page, if that is what the target's successes are."""
    if _is_page(view) and not any(each.response_json is not MISSING for each in others):
        return {"status": 200, "body": {"text": "<!doctype html><title>Details</title>", "type": _type(view)}}
    return {"status": 200, "body": {"json": {"data": {}}}}


def _type(view: View) -> str:
    return str(view.response_headers.get("content-type", ""))


def _is_page(view: View) -> bool:
    return "html" in _type(view).lower()


def _own_text(view: View, others: Sequence[View], facts: Mapping[str, Any]) -> str | None:
    """Another account's name, or else the longest steady text that other pages do not have."""
    elsewhere = [each.response_text for each in others if _is_page(each) and each.endpoint != view.endpoint]
    texts = dict.fromkeys(found[2].strip() for found in _TEXT.finditer(view.response_text) if found[2])
    names = [value for name, value in facts.items() if name.endswith(".email") and value in view.response_text]
    steady = sorted((text for text in texts if len(text) > 3 and not re.search(r"[\d@]", text)), key=len, reverse=True)
    foreign = [name for name in names if not any(name in each.payload for each in others)]
    own = [text for text in (*names, *steady) if not any(text in page for page in elsewhere)]
    return next((templated(text, facts) for text in (*foreign, *own, *steady)), None)
