"""Every shipped unit is admitted: on the embedded shop, and on the real one where ATO_JUICE_SHOP names its folder."""

import functools
import os
from pathlib import Path

import pytest

from ato.targets import resolve
from ato.units.admission import Candidate
from ato_aous.catalog import PUBLISHED, shipped_names

REAL = os.environ.get("ATO_JUICE_SHOP")
NO_REAL = pytest.mark.skipif(not REAL, reason="set ATO_JUICE_SHOP to the folder of an unpacked Juice Shop release")

pytestmark = pytest.mark.parametrize("target", ["embedded", pytest.param(REAL, marks=NO_REAL, id="real")])


@functools.cache
def admitted(name, target):
    candidate = Candidate.named(name, resolve(target, Path.cwd()))
    candidate.target.prepare()
    admission = candidate.admit()
    return admission, candidate.account(admission)


def found(name, target):
    return {finding.id for finding in admitted(name, target)[0].findings}


@pytest.mark.parametrize("name", shipped_names())
def test_unit_is_admitted(name, target):
    admission, account = admitted(name, target)
    assert admission.admitted, account


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_unit_accepts_just_what_the_audit_finds(name, target):
    assert admitted(name, target)[0].unseen == []


def test_audit_finds_the_known_flaws_of_proof_oracle(target):
    assert found("proof-oracle", target) >= {
        "tell/login/content-type",
        "gap/login/letter-case",
        "gap/search/letter-case",
        "gap/login/json-escapes",
        "gap/search/head",
        "false-hit/login/input.rememberMe",
        "false-hit/search/params.q",
    }


def test_audit_finds_the_known_flaws_of_ownership_mirror(target):
    assert found("ownership-mirror", target) >= {"gap/foreign-basket/leading-zeros", "gap/foreign-basket/conditional"}


def test_audit_finds_the_side_effects_of_reusable_artifact(target):
    assert found("reusable-artifact", target) >= {
        "side-effect/login-token/set-cookie",
        "side-effect/login-token/json.user.password",
    }


@pytest.mark.parametrize("name", [name for name in shipped_names() if name.endswith(("-sealed", "-lasting"))])
def test_sealed_or_lasting_unit_has_no_gap_false_hit_or_tell(name, target):
    assert [each for each in found(name, target) if not each.startswith("side-effect/")] == []
