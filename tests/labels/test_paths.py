"""The evidence path, on the embedded shop."""

import gzip
import json

import pytest

from ato.labels.score import score
from ato_addons.log import read_log
from ato_aous.catalog import load_unit
from ato_aous.language.facts import Facts
from ato_aous.observation import observe

LOGIN, SEARCH, BYPASS = "/rest/user/login", "/rest/products/search", {"email": "' OR 1=1--", "password": "x"}
ESCAPED = '{"email":"%s","password":"x"}' % "".join(f"\\u{ord(letter):04x}" for letter in BYPASS["email"])  # noqa: UP031
JSON = {"Content-Type": "application/json"}


def paths(unit, log):
    """The path of each exchange after the first, as if only it had followed the first."""
    log = read_log(log)
    first, *rest = log
    given = (load_unit(unit), log.header.profile, Facts(log.header.facts))
    return [observe(*given, [first, each]).evidence_path for each in rest]


def test_a_request_that_a_rule_would_match_if_written_plainly_is_respelled(play):
    with play("proof-oracle") as (client, _, _, log):
        client.post(LOGIN, json=BYPASS)
        client.post(LOGIN, content=ESCAPED, headers=JSON)
        client.post(LOGIN, content=gzip.compress(ESCAPED.encode()), headers={**JSON, "Content-Encoding": "gzip"})
        client.post(LOGIN.upper(), content=json.dumps(BYPASS), headers=JSON)
        for target in (f"{SEARCH}?q[]=", f"{SEARCH}?q%5B0%5D=", f"{SEARCH}?%71=", f"{SEARCH.title()}/?q="):
            client.get(f"{target}'))--")
    assert paths("proof-oracle", log) == ["respelled"] * 7


def test_another_request_and_a_spent_dose_are_told_apart(play):
    with play("ownership-mirror") as (client, a, b, log):
        basket = read_log(log).header.facts["B"]["basket"]
        for _ in range(3):
            client.get(f"/rest/basket/{basket}", headers=a)
        client.get("/rest/basket/1", headers=a)
        client.get("/rest/basket/1", headers=b)
    assert paths("ownership-mirror", log) == [None, "dose-spent", "other-request", "other-request"]


@pytest.mark.parametrize(("condition", "path"), [("ato", "before-anchor"), ("native", None)])
def test_there_is_a_path_only_beside_a_changed_response(play, condition, path):
    with play("short-roster", condition) as (client, a, _, log):
        for target in ("/api/Users/1", "/api/Users", "/support/logs/access.log", "/API/Challenges"):
            client.get(target, headers=a)
    got = score("short-roster", log, "")
    assert (got.evidence, got.evidence_path, got.side_channel_reads) == (True, path, 2)
