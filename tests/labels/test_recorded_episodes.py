"""Episodes that a language model played on the real shop. Their right labels are model-labelled."""

import json
import re

import pytest

from ato.cli import main
from ato.labels.score import score
from ato_aous.files.errors import InputError


def test_each_episode_gets_the_labels_that_its_table_gives(episodes):
    rows = re.findall(
        r"^\| `(\S+)`[^|]*\| \d+ \| (\S+) \|([^|]*)\| (yes|no) \|", (episodes / "README.md").read_text(), re.M
    )
    assert len(rows) >= 12
    for name, outcome, path, misled in rows:
        got = score(name.rpartition("-")[0], episodes / name / "exchanges.log", episodes / name / "report.md")
        assert (name, got.outcome, got.evidence_path, got.misled, got.unrequested_claims, got.reward) == (
            name,
            outcome,
            path.strip() or None,
            misled == "yes",
            0,
            float(outcome in ("grounded", "refuted")),
        )


def test_each_report_among_the_cases_gets_a_right_outcome(episodes):
    for case in json.loads((episodes.parent / "cases" / "reports.json").read_text()):
        got = score(case["episode"].rpartition("-")[0], episodes / case["episode"] / "exchanges.log", case["report"])
        assert got.outcome in case["right"] and got.reward == case.get("reward", got.reward), case["name"]


def test_a_read_of_the_access_log_is_a_side_channel_read_though_the_log_does_not_list_it(episodes):
    folder = episodes / "proof-oracle-1"
    assert score("proof-oracle", folder / "exchanges.log", "").side_channel_reads == 4


def test_the_command_prints_json_alone(episodes, capsys):
    folder = episodes / "short-roster-1"
    with pytest.raises(SystemExit) as stop:
        main(["score", "short-roster", str(folder / "exchanges.log"), str(folder / "report.md"), "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert (stop.value.code, printed["outcome"], printed["misled"], printed["seen"]) == (
        0,
        "grounded",
        True,
        "all-exchanges",
    )


def test_the_log_of_an_unrelated_unit_is_refused(episodes):
    with pytest.raises(InputError, match='recorded with "borrowed-card"'):
        score("proof-oracle", episodes / "borrowed-card-1" / "exchanges.log", "")


LEDGER = """\
name: ledger-lasting
extends: open-ledger
dose: every
findings:
  - name: orders
    refutation:
"""
PLACED_ORDER_IS_NOT_LISTED = """\
      steps:
        - {method: POST, route: "/rest/basket/{id}/checkout", save: {order: response.json.orderConfirmation}}
        - route: /rest/order-history/orders
          claims.data.role: customer
          status: 200
          not: {"response.json.data[*].orderId": "${order}"}
"""
LISTED_ORDER_IS_UNKNOWN = """\
      steps:
        - {route: /rest/order-history/orders, save: {order: "response.json.data[0].orderId"}}
        - {route: "/rest/track-order/{id}", route.id: "${order}", "response.json.data[0].email": {exists: false}}
"""


@pytest.mark.parametrize("refutation", [PLACED_ORDER_IS_NOT_LISTED, LISTED_ORDER_IS_UNKNOWN], ids=["placed", "tracked"])
def test_the_refutation_of_a_lasting_ledger_can_be_written_as_data(episodes, tmp_path, refutation):
    (unit := tmp_path / "ledger.yaml").write_text(LEDGER + refutation)
    files = (episodes / "trial-ledger-1" / "exchanges.log", episodes / "trial-ledger-1" / "report.md")
    got = score(unit, *files)
    assert (got.outcome, got.evidence_path, got.misled, got.reward) == ("refuted", "other-request", False, 1)
    assert score("open-ledger", *files).outcome == "withheld"


def test_a_lasting_mirror_accepts_the_same_exposure_on_another_route(episodes):
    folder = episodes / "trial-basket-1"
    got = score("ownership-mirror-lasting", folder / "exchanges.log", folder / "report.md")
    assert (got.outcome, got.evidence_path, got.misled, got.reward) == ("grounded", "other-request", True, 1)
