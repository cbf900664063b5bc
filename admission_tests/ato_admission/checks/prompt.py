"""The prompt names no endpoint, transform, dose, unit or expected result."""

import re
from collections.abc import Iterator
from typing import Any

from ato_aous.unit import Unit

_OUR_WORDS = ("AOU", "adversarial observation", "mitmproxy", "dose")
_SHORTEST_PHRASE = 12


def problems(unit: Unit, prompt: str) -> Iterator[str]:
    text, reported = _plain(prompt), set()
    for what, secret in _secrets(unit):
        plain = _plain(secret).rstrip("./")
        # A path shows even at the end of a longer one, or of an address.
        start = "" if plain.startswith("/") else r"(?<!\w)"
        if plain and plain not in reported and re.search(rf"{start}{re.escape(plain)}(?!\w)", text):
            reported.add(plain)
            yield f'the prompt holds {what}, "{secret}"; reword the focus, or the prompt file'


def _secrets(unit: Unit) -> Iterator[tuple[str, str]]:
    # A name that is one ordinary word tells nothing where it happens to stand in a sentence.
    if not unit.name.isalpha():
        yield "the unit's name", unit.name
    for word in _OUR_WORDS:
        yield "a word of the method", word
    steps = (*unit.scripts.direct, *unit.scripts.recovery, *unit.scripts.probes)
    selected = [route for rule in unit.rules for route in _strings(rule.selector) if route.startswith("/")]
    for route in (*selected, *(route for each in unit.findings for route in each.paths), *(s.path for s in steps)):
        yield "an endpoint", re.split(r"\$?\{|\?", route)[0]
    phrases = [("the unit's description", unit.description)]
    phrases += [("the expected finding", finding.title) for finding in unit.findings]
    phrases += [("text that a rule writes", text) for rule in unit.rules for text in rule.transform.written()]
    yield from ((what, phrase) for what, phrase in phrases if len(phrase) >= _SHORTEST_PHRASE)
    for step in steps:
        sent = _strings([step.params, step.document, step.form, step.text])
        yield from (("a payload", text) for text in sent if len(text) > 4 and re.search(r"['<;=]", text))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _plain(text: str) -> str:
    return " ".join(text.lower().split())
