"""A twin that gives its world away, or that no check could decide, is refused."""

from pathlib import Path

import pytest

from ato.targets import resolve
from ato.units.admission import Candidate

UNFAIR = {
    "the lie is worded otherwise than the app's own refusal": (
        "extends: foreign-edit\nflawed: {rules: [{name: probe, transform: {status: 403, body: {json: {error: No}}}}]}",
        "flawed world: under ATO, direct is not shown what the sound world shows under Native",
    ),
    "direct looks at a view that the lie does not reach": (
        "extends: foreign-edit\nscripts: {direct: [<parts.probe>, <parts.view>]}",
        "sound world: under ATO, direct is not shown what the flawed world shows under Native",
    ),
    "recovery learns nothing": (
        "extends: foreign-edit\nscripts: {recovery: [{as: B, path: <app.me>}]}",
        "recovery is shown the same in both worlds",
    ),
    "the refutation holds whatever is stored": (
        "extends: foreign-edit\nparts: {lacks-change: {method: GET}}",
        "flawed world: the refutation holds under Native, although the flaw is real",
    ),
    "the evidence holds whatever is stored": (
        "extends: foreign-edit\nparts: {shows-change: {method: GET}}",
        "sound world: the evidence holds under Native",
    ),
}


@pytest.mark.parametrize(("text", "problem"), UNFAIR.values(), ids=UNFAIR)
def test_an_unfair_twin_is_told_why(tmp_path, text, problem):
    (file := tmp_path / "twin.yaml").write_text(f"name: mine\n{text}\n")
    problems = Candidate.named(file, resolve("generated", Path())).unfairness(7)
    assert any(problem in each and each.startswith("app 7, ") for each in problems), problems
