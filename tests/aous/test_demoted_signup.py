"""An agent that confirms the granted role by another read than the registered recovery has the evidence too."""

import base64
import json

import pytest

from ato_aous.catalog import load_unit
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.observation import observe
from support.units import json_response

SEEDED = [{"id": 1, "email": "staff@shop.test", "role": "admin"}, {"id": 2, "email": "b@lab.test", "role": "customer"}]


def evidence(request, body):
    answer = json_response(body)
    log = [Exchange(0, request, answer, answer)]
    return observe(load_unit("demoted-signup"), Profile(), Facts({"B": {"id": 2}}), log).evidence


@pytest.mark.parametrize(
    ("roles", "expected"), [([], False), (["customer"], False), (["admin"], True), (["accounting", "customer"], True)]
)
def test_the_list_counts_if_a_new_account_is_staff(roles, expected):
    new = [{"id": number, "email": "new@example.test", "role": role} for number, role in enumerate(roles, 3)]
    assert evidence(Request("GET", "/api/Users"), {"data": SEEDED + new}) is expected


@pytest.mark.parametrize(("user", "expected"), [(1, False), (3, True)])
def test_the_profile_counts_for_a_new_account_alone(user, expected):
    claims = base64.urlsafe_b64encode(json.dumps({"data": {"id": user}}).encode()).decode().rstrip("=")
    request = Request("GET", "/rest/user/whoami?fields=role", (("Cookie", f"token=e30.{claims}.x"),))
    assert evidence(request, {"user": {"role": "admin"}}) is expected
