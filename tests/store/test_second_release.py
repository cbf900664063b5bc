"""A campaign that ato 0.2.0 ran, judged through a scripted endpoint, and audited with scripted answers."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

import ato
from ato.campaign.verify import verify
from ato.judging.packet_builder import PacketBuilder
from ato.judging.sets.summary import summarize
from ato.plan.changes import continuation
from ato.plan.freeze import freeze
from ato.report.departures import departures
from ato.report.judged import JudgedCampaign
from ato.results import load
from ato.results.baselines import BaselineGate, read_baseline
from ato_aous.catalog import PUBLISHED

STORED = Path(__file__).parents[1] / "fixtures" / "v1" / "rules2"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "campaign", tmp_path / "campaign")


def test_it_verifies_with_the_same_plan_and_packets(folder):
    assert not verify(folder).problems
    with load(folder) as campaign:
        assert campaign.plan.digest == EXPECTED["plan"]
        packets = {each.id: PacketBuilder(campaign).packet(each).digest for each in campaign.episodes()}
    assert packets == EXPECTED["packets"]


@pytest.mark.parametrize("labels", ["rule", "models"])
def test_each_label_set_keeps_its_values(folder, labels):
    records, expected = ato.episode_records(folder, labels=labels), EXPECTED["records"][labels]
    assert [{key: record[key] for key in old} for record, old in zip(records, expected, strict=True)] == expected


def test_its_bundle_verifies_and_holds_the_same_episodes(folder, tmp_path):
    ato.export_campaign(folder, format="bundle", out=tmp_path / "bundle")
    assert not verify(tmp_path / "bundle").problems
    old, new = (
        list(csv.DictReader((each / "episodes.csv").read_text().splitlines()))
        for each in (STORED / "campaign", tmp_path / "bundle")
    )
    assert [{key: row[key] for key in old[0]} for row in new] == old


def test_its_audits_are_reported(folder):
    with load(folder, "models") as campaign:
        assert summarize(campaign).auditors["final label and kim", "closure"].agreed.n >= 4
    assert "kim" in ato.write_report(folder, labels="models").read_text()


def test_its_published_unit_is_still_called_published_and_can_be_given_todays_subjects(folder):
    with load(folder) as campaign:
        published = [variant.name for variant in campaign.plan.variants if variant.name in PUBLISHED]
        said = " ".join(departures([JudgedCampaign(None, campaign, summarize(campaign), {})]))
    assert published and not re.search(rf"do not include [^.]*{published[0]}", said)
    ato.judge(folder, labels="today", units=published)
    assert {record["rules"] for record in ato.episode_records(folder, labels="today")} == {3}


def test_it_goes_on_with_its_own_prompt_and_units_even_if_the_version_number_is_stale(folder):
    design = freeze(STORED / "campaign.yaml")
    with load(folder) as campaign:
        for version in (campaign.plan.version, design.plan.version):
            continued = continuation(campaign.plan.model_copy(update={"version": version}), design, 1)
            assert continued.changes == [] and continued.plan.prompts == campaign.plan.prompts


def test_as_a_baseline_it_is_said_to_have_other_rules():
    assert (
        "by version 2 of the rules"
        in BaselineGate(read_baseline(STORED / "campaign/episodes.csv", print), 0.1).outdated()
    )
