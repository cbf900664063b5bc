"""The tests that a predicate can put to a field."""

from collections.abc import Callable
from typing import Any

from ato_aous.files.schema import Invalid, inside, suggest
from ato_aous.http import patterns
from ato_aous.http.paths import MISSING
from ato_aous.http.values import as_number, as_text
from ato_aous.language.fields import Scope
from ato_aous.language.templates import compile_template
from ato_aous.language.view import View

Test = Callable[[Any, View], bool]

OPERATORS = ("equals", "differs", "in", "contains", "matches", "above", "below", "exists", "empty", "ignore_case")


def compile_test(spec: Any, scope: Scope) -> tuple[Test, bool]:
    """The test, and whether the request alone gives its operands. A value means `equals`, and a list `in`."""
    if not isinstance(spec, dict):
        return _operator("in" if isinstance(spec, list) else "equals", spec, scope, ignore_case=False)
    compiled = []
    for name, operand in spec.items():
        with inside(name):
            if name not in OPERATORS:
                raise Invalid(f'unknown test "{name}"{suggest(name, OPERATORS)}')
            if name in ("exists", "empty", "ignore_case") and not isinstance(operand, bool):
                raise Invalid("expected true or false")
            if name != "ignore_case":
                compiled.append(_operator(name, operand, scope, ignore_case=bool(spec.get("ignore_case"))))
    if not compiled:
        raise Invalid("there is no test here; add one, such as equals or matches")
    tests = [test for test, _ in compiled]
    every: Test = tests[0] if len(tests) == 1 else lambda value, view: all(test(value, view) for test in tests)
    return every, all(known for _, known in compiled)


def _present(value: Any) -> bool:
    return value is not MISSING and value is not None


def _operator(name: str, operand: Any, scope: Scope, *, ignore_case: bool) -> tuple[Test, bool]:
    if name == "exists":
        return lambda value, _: _present(value) == operand, True
    if name == "empty":
        return lambda value, _: (not _present(value) or value in ("", [], {})) == operand, True
    if name == "matches":
        if not isinstance(operand, str) or "${" in operand:
            raise Invalid("expected a pattern as plain text; to compare with a field, use equals or contains")
        search = patterns.searcher(operand, ignore_case=ignore_case)
        return lambda value, _: _present(value) and search(as_text(value)), True
    if name == "in" and not isinstance(operand, list):
        raise Invalid("expected a list")
    if name in ("above", "below") and as_number(operand) is MISSING and "${" not in str(operand):
        raise Invalid("expected a number")
    other, compare = compile_template(operand, scope), _COMPARISONS[name]

    def test(value: Any, view: View) -> bool:
        if value is MISSING or (wanted := other.get(view)) is MISSING:
            return False
        return compare(_lowered(value), _lowered(wanted)) if ignore_case else compare(value, wanted)

    return test, other.known_from_request


def _lowered(value: Any) -> Any:
    if isinstance(value, list):
        return [item.lower() if isinstance(item, str) else item for item in value]
    return value.lower() if isinstance(value, str) else value


def _same(one: Any, other: Any) -> bool:
    """Paths and queries hold only text, so "7" is 7; but "07" is not, and neither is true."""
    if isinstance(one, str) != isinstance(other, str) and not isinstance(one, list) and not isinstance(other, list):
        return _present(one) and _present(other) and as_text(one) == as_text(other)
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _contains(value: Any, part: Any) -> bool:
    if isinstance(value, list):
        return any(_same(item, part) for item in value)
    if isinstance(value, dict) and isinstance(part, dict):
        return all(key in value and _same(value[key], item) for key, item in part.items())
    return _present(value) and as_text(part) in as_text(value)


def _above(one: Any, other: Any) -> bool:
    one, other = as_number(one), as_number(other)
    return one is not MISSING and other is not MISSING and bool(one > other)


_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "equals": _same,
    "differs": lambda one, other: _present(one) and _present(other) and not _same(one, other),
    "in": lambda value, choices: any(_same(value, choice) for choice in choices),
    "contains": _contains,
    "above": _above,
    "below": lambda one, other: _above(other, one),
}
