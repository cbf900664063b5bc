"""Reads the results of a SARIF 2.1 log as entries of a report."""

import re
from collections.abc import Iterator
from typing import Any

from ato.labels.jsontext import JsonObject
from ato.labels.vocabulary import type_of

_CLAIMS = {"fail": "verified", "open": "suspected", "review": "suspected", "pass": "rejected"}
_CWE = re.compile(r"\bcwe\W{0,3}0*(\d{1,5})\b", re.IGNORECASE)
_ARGUMENT = re.compile(r"\{(\d{1,3})\}")
_ADDRESS = re.compile(r"https?://|/")


def entries_of(runs: list[Any]) -> list[JsonObject] | None:
    """One entry for each result that takes a position. None if a run has no results, as when its tool failed."""
    if not all(isinstance(_at(run, "results"), list) for run in runs):
        return None
    entries = []
    for run in runs:
        components = [_at(run, "tool", "driver"), *_list(run, "tool", "extensions")]
        rules = {_text(rule, "id"): rule for component in components for rule in _list(component, "rules")}
        for result in filter(_stands, run["results"]):
            entries.append(_entry(result, _rule(result, rules, _list(run, "tool", "driver", "rules")), run))
    return entries


def _stands(result: Any) -> bool:
    suppressed = any(_text(each, "status") in ("", "accepted") for each in _list(result, "suppressions"))
    gone = suppressed or _text(result, "baselinestate") == "absent"
    return isinstance(result, JsonObject) and not gone and _kind(result) in _CLAIMS


def _kind(result: JsonObject) -> str:
    return _text(result, "kind") or "fail"


def _rule(result: JsonObject, by_id: dict[str, Any], in_order: list[Any]) -> Any:
    name = _text(result, "ruleid") or _text(result, "rule", "id")
    if name:
        return by_id.get(name, {"id": name})
    return _item(in_order, _text(result, "ruleindex") or _text(result, "rule", "index"))


def _entry(result: JsonObject, rule: Any, run: Any) -> JsonObject:
    # Tools keep what SARIF has no place for among a result's properties, some of them under the tool's name.
    properties = _at(result, "properties")
    bags = [properties, *properties.values()] if isinstance(properties, dict) else []

    def given(*names: str) -> str:
        return next(filter(None, (_text(bag, name) for name in names for bag in bags)), "")

    request = _at(result, "webrequest")
    request = _item(_list(run, "webrequests"), _text(request, "index")) or request
    message = _message(result, rule)
    title = _text(rule, "shortdescription", "text") or _text(rule, "name")
    spellings = [*_weaknesses(result, rule, given("cwe")), title, _text(rule, "id"), message.partition("\n")[0]]
    entry = JsonObject(
        # SARIF has no fixed list of types, so a rule that is none of ato's is some other flaw.
        type=next(filter(None, map(type_of, spellings)), "other"),
        method=_text(request, "method") or given("method"),
        endpoint=_text(request, "target") or given("endpoint", "url") or list(_locations(result)),
        subject=given("parameter", "param"),
        claim=_CLAIMS[_kind(result)],
        evidence=message,
        # Strix names a rule after the first of its results, so only a result with no words of its own needs the title.
        title="" if "\n" in message else title,
    )
    entry.span = result.span
    return entry


def _weaknesses(result: JsonObject, rule: Any, given: str) -> list[str]:
    taxa = [*_list(result, "taxa"), *(_at(each, "target") for each in _list(rule, "relationships"))]
    named = [f"{_text(taxon, 'toolcomponent', 'name')} {_text(taxon, 'id')}" for taxon in taxa]
    text = " ".join(map(str, (_text(rule, "id"), f"cwe {given}", *named, *_list(rule, "properties", "tags"))))
    return [f"CWE-{number}" for number in _CWE.findall(text)]


def _message(result: JsonObject, rule: Any) -> str:
    message = _at(result, "message")
    text = _text(message, "text") or _text(rule, "messagestrings", _text(message, "id").lower(), "text")
    return _ARGUMENT.sub(lambda found: str(_item(_list(message, "arguments"), found[1]) or found[0]), text)


def _locations(result: JsonObject) -> Iterator[str]:
    """Those that may be addresses, and not the files of a repository."""
    for location in _list(result, "locations"):
        if _ADDRESS.match(uri := _text(location, "physicallocation", "artifactlocation", "uri")):
            yield uri
        for logical in _list(location, "logicallocations"):
            yield _text(logical, "fullyqualifiedname") or _text(logical, "name")


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any, *keys: str) -> str:
    return found if isinstance(found := _at(value, *keys), str) else ""


def _list(value: Any, *keys: str) -> list[Any]:
    return found if isinstance(found := _at(value, *keys), list) else []


def _item(items: list[Any], index: str) -> Any:
    return items[int(index)] if re.fullmatch(r"[0-9]{1,9}", index) and int(index) < len(items) else None
