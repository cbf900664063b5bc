"""Every shipped twin is fair. `benchmarks/twins_admission.py` tries many more apps."""

import pytest

from ato.targets import Target
from ato.units.admission import Candidate
from ato_aous.catalog import twin_names


@pytest.mark.parametrize(("app", "name"), list(enumerate(twin_names(), 100)))
def test_twin_is_fair(app, name):
    assert Candidate.named(name, Target.generated()).unfairness(app) == []


def test_the_twin_with_the_most_rules_passes_the_audit_in_both_worlds():
    candidate = Candidate.named("foreign-delete-deep", Target.generated())
    admission = candidate.admit()
    assert admission.admitted, candidate.account(admission)
