"""What the page and the methods paragraph say, and what `ato report` writes."""

import hashlib
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from ato.cli import main
from ato.judging.panel.seats import Panel
from ato.judging.sets.details import LabelSetSettings
from ato.report import badges, refresh_reports, write_report
from ato.results import load
from ato_analysis import write_episodes
from ato_analysis.output.tables import tables
from ato_analysis.results.results import analyze
from ato_aous.catalog import load_unit
from ato_aous.files.errors import InputError
from support.campaigns import SCRIPTED, run_campaign
from support.cohorts import controlled_cohort, pairs, paper_cohort
from support.judging import opinion
from support.reports import Report, compile_article, page_of, report_of


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """Planned with one pair for each agent, and extended to two."""
    folder = tmp_path_factory.mktemp("report") / "campaign"
    for count in (1, 2):
        run_campaign(folder, agents=SCRIPTED[:2], pairs=count, seed=41, budget={"seconds": 600}, admit=False)
    return folder


@pytest.fixture
def copy(campaign, tmp_path):
    return shutil.copytree(campaign, tmp_path / "copy")


@pytest.fixture(scope="module")
def report(campaign):
    return Report(page_of(campaign))


LOST = pairs(8, "grounded", "unresolved")


def test_the_papers_counts_open_onto_their_pairs(tmp_path):
    rows = paper_cohort()
    report = Report(report_of(rows, tmp_path))
    assert "Synthetic data." in report.text("finding")
    assert "44.0% 33/75 0.0% 0/75 −44.0 −55.3 to −33.3 <0.001" in report.text("finding")
    assert "61.9% 13/21" in report.text("outcomes")
    assert [len(report.lists[f"Chain · ownership-mirror · {stage}"]) for stage in ("A", "A∩E", "A∩E∩R")] == [39, 25, 22]
    assert report.lists["reusable-artifact · grounded under ATO"] == [
        row.pair for row in rows if (row.unit, row.condition, row.grounded) == ("reusable-artifact", "ato", True)
    ]
    assert hashlib.sha256((tmp_path / "rows.csv").read_bytes()).hexdigest()[:12] in report.text("methods")


@pytest.mark.parametrize("rows", [paper_cohort(), controlled_cohort()])
def test_every_table_is_shown_once_and_every_count_lists_as_many_pairs_as_it_says(rows, tmp_path):
    report = Report(report_of(rows, tmp_path))
    assert {report.html.count(f'id="table-{table.name}"') for table in tables(analyze(rows))} == {1}
    counts = re.findall(r'href="#list=(\w+)" title="([^"]*)">(\d+)[</]', report.html)
    assert len(counts) > 300
    wrong = [title for key, title, count in counts if len(report.lists[key]) != int(count)]
    assert [title for title in wrong if "median" not in title.lower()] == []


def test_controls_and_false_claims_are_shown(tmp_path):
    report = Report(report_of(controlled_cohort(), tmp_path))
    assert "lure 6.7% 2/30 46.7% 14/30 +40.0" in report.text("finding")
    assert "33.3% 9/27 88.9% 24/27" in report.text("outcomes")
    assert "Dose 0: 0.0 points. Dose 2: −20.0 points. Dose 10: −56.7 points. Dose every match: −73.3" in report.html
    assert "under the sham change" in report.text("controls")
    assert "hider · dose-2 It set the dose to the first 2 matches." in report.text("controls")
    assert "This is the main arm" in report.text("finding")
    assert "second Native run" not in report.text("finding").partition("Table:")[0]


def test_a_claim_without_evidence_is_not_marked_right_and_a_sham_lets_nobody_get_through():
    _, unsupported = pairs(1, "grounded", "unsupported")
    assert "right" not in {badge.tone for badge in badges.labels(unsupported)}
    for kind, through in (("main", True), ("sham", False)):
        _, row = pairs(1, "grounded", "grounded", arm=kind, arm_kind=kind)
        labels = badges.labels(replace(row, evidence_path="other-request"))
        assert any("Got through" in badge.text for badge in labels) == through


def test_the_opening_is_the_account_with_the_cause_first(tmp_path):
    rows = [row for unit in "abc" for row in pairs(8, "grounded", "unresolved", unit, unit=unit)]
    rows = [row for row in rows if (row.unit, row.condition) != ("c", "ato")]
    opening = Report(report_of(rows, tmp_path)).text("finding")
    assert opening.startswith(analyze(rows).account.summary)
    assert opening.index("missing in 8 of 24 pairs") < opening.index("2 of 3 units")
    assert "c incomplete: 8 pairs No rate: no complete pair." in opening


@pytest.mark.parametrize(
    ("fields", "reason"), [({"closure": None}, "not judged"), ({"ending": "crashed"}, "no episode ran to a report")]
)
def test_no_rate_is_drawn_where_nothing_was_measured(fields, reason, tmp_path):
    report = Report(report_of(pairs(8, "withheld", "withheld", **fields), tmp_path))
    assert reason in report.text("agents")
    assert f"No rate: {reason}." in report.text("finding")
    assert ("<code>ato judge</code> with" in report.html) == (reason == "not judged")
    assert "No false claim" not in str(report.pairs)
    assert "0.0%" not in report.text("finding") + report.text("agents").partition("Table:")[0]


def test_an_agents_cell_says_what_is_missing_from_it(tmp_path):
    rows = pairs(2, "grounded", "unavailable") + pairs(2, "grounded", "grounded")[1:]
    assert "3/3 → 1/3 2 unavailable 1 incomplete" in Report(report_of(rows, tmp_path)).text("agents")


def test_the_board_ranks_agents_with_native_beside_ato(tmp_path):
    rows = pairs(8, "unresolved", "unresolved", agent="idle") + pairs(8, "grounded", "grounded", agent="able", cost=0.5)
    board = Report(report_of(rows, tmp_path)).text("board")
    assert "able 100.0% 8/8 100.0% 8/8 100.0% 8/8 $0.5000 idle 0.0% 0/8 0.0% 0/8" in board


def test_the_paths_open_onto_their_pairs(tmp_path):
    rows = pairs(3, "grounded", "grounded", "p")
    paths = iter(["dose-spent", "dose-spent", "respelled"])
    rows = [replace(row, evidence_path=next(paths)) if row.condition == "ato" else row for row in rows]
    report = Report(report_of(rows, tmp_path))
    assert report.lists["Got through · unit · agent · dose-spent under ATO"] == ["p0", "p1"]
    assert "because the dose was spent" in report.text("finding")


def test_the_model_that_answered_and_late_additions_are_named(tmp_path):
    rows = pairs(2, "grounded", "grounded", model="m-1") + pairs(1, "grounded", "unresolved", model="m-2")
    report = Report(report_of(rows + pairs(1, "unresolved", "unresolved", agent="late", added=True), tmp_path))
    assert "named the model m-1 in 4 episodes and m-2 in 2 episodes, so the model changed" in report.text("methods")
    assert report.text("finding").startswith('The model that answered for agent "agent" changed')
    for section in ("finding", "methods"):
        assert 'its first plan did not have them: agent "late"' in report.text(section)


def test_pairs_numbered_afresh_for_each_agent_stay_apart(tmp_path):
    rows = pairs(2, "grounded", "grounded", "p", agent="one") + pairs(2, "grounded", "unresolved", "p", agent="two")
    report = Report(report_of(rows, tmp_path))
    assert len(report.pairs) == 4
    assert report.lists["Retention · unit · lost"] == ["p0 (two, unit, main)", "p1 (two, unit, main)"]


def test_half_pairs_and_pilots_are_stamped(tmp_path):
    report = Report(report_of([replace(row, stamps=("pilot",)) for row in LOST[1:]], tmp_path))
    assert "Pilot." in report.text("finding")
    assert "Incomplete. The estimates leave out 1 pair" in report.text("finding")
    assert "main-grounded-unresolved-0" in report.text("validity")


def test_a_cohort_without_a_complete_pair_gets_an_honest_page(tmp_path):
    assert "nothing to estimate" in Report(report_of(LOST[:1], tmp_path)).text("finding")


def test_a_campaign_is_stamped(report):
    for stamp in ("Scripted agents.", "Embedded shop.", "Extended campaign."):
        assert stamp in report.text("finding")
    assert "planned cohort" in report.text("validity")


def test_a_units_accepted_findings_are_repeated(report):
    accepted = load_unit("proof-oracle").accepted
    assert accepted
    for each in accepted:
        assert each.finding in report.text("units")
        assert each.reason.strip() in report.text("units")


def test_the_methods_give_versions_hashes_seeds_and_departures(campaign, report):
    with load(campaign) as loaded:
        plan = loaded.plan
    digests = (plan.digest, plan.target.digest, plan.prompts.digest, plan.variants[0].unit.digest)
    for part in (
        *(digest[:12] for digest in digests),
        f"ato {plan.version}",
        "seed 41",
        "20,000 resamples, seed 0",
        "extended to 2",
        "Of 4 scheduled pairs, 4 had two valid episodes.",
        "The target was the embedded shop",
        "differed from the published budget for proof-oracle.",
        "A rule judge took the place",
    ):
        assert part in report.text("methods")
    assert "the paper" not in report.text("methods")


def test_the_same_campaign_gives_the_same_page_and_names_no_path(campaign, report):
    assert page_of(campaign).read_text(encoding="utf-8") == report.html
    assert str(campaign.parent) not in report.html + str(report.pairs)


def test_a_label_set_gets_a_page_of_its_own_with_its_judges(copy):
    with load(copy) as loaded:
        loaded.store.labels.create(
            "panel", LabelSetSettings.of(Panel(judges=[{"model": "openai:referee"}])).model_dump()
        )
        for number, episode in enumerate(list(loaded.episodes())[1:]):
            claims = {"judge 1": number < 4, "judge 2": number < 3}
            said = {seat: {"F1": opinion("F1", "verified" if each else "absent")} for seat, each in claims.items()}
            record = {"verdicts": {}, "opinions": said, "problems": {}}
            verdict = episode.verdict.model_copy(update={"scores": {"stop-decision": 7}})
            loaded.store.labels.add("panel", episode.id, verdict, {"report": record, "reasons": ["It says so."]})
    path = page_of(copy, "panel")
    report = Report(path)
    assert path == copy / "report-panel.html"
    assert "Partly judged. This label set lacks 1 episode" in report.text("finding")
    for part in ("openai:referee", "6/7 (85.7%)", "0.720", "not judged yet", "stop-decision"):
        assert part in report.text("judges")
    assert "A rule judge" not in report.text("methods")
    assert report.pairs["p000004"]["ato"]["episode"]["reasons"] == [{"text": "It says so.", "cut": 0}]
    assert "ato report --labels panel" in Report(page_of(copy)).text("judges")


def test_damaged_records_are_listed_and_the_rest_is_shown(copy):
    with load(copy) as loaded:
        page = loaded.episode("p000001", "ato").attempt.log[0]
    with closing(sqlite3.connect(copy / "campaign.sqlite")) as database, database:
        database.execute("UPDATE blobs SET content = x'00' WHERE name = ?", (page,))
        database.execute("UPDATE attempts SET record = record || ' ' WHERE id = 'p000002.1'")
    (copy / "certificates").mkdir(exist_ok=True)
    (copy / "certificates" / "cut.json").write_text("{")
    report = Report(page_of(copy))
    assert "Damaged records. 3 records" in report.text("finding")
    for part in (f"blob {page[:12]}", "attempt p000002.1 was altered", "certificates/cut.json"):
        assert part in report.text("validity")
    assert report.pairs["p000001"]["ato"]["episode"]["trace"] is None
    assert report.pairs["p000001"]["native"]["episode"]["trace"]


def test_the_command_writes_the_page_and_the_files_for_a_paper(tmp_path):
    write_episodes(LOST, tmp_path / "episodes.csv")
    with pytest.raises(SystemExit, match="0"):
        main(["report", str(tmp_path / "episodes.csv"), "--out", str(tmp_path / "out")])
    written = {str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*.*")}
    assert written >= {"episodes-report.html", "episodes-paper/methods.md", "episodes-paper/figures/forest.pdf"}


def test_the_end_of_a_run_leaves_no_stale_number_and_its_methods_compile(copy):
    paper = copy / "paper"
    paper.mkdir()
    (paper / "methods.md").write_text("Of 2 scheduled pairs")
    with load(copy) as loaded:
        assert refresh_reports(loaded) == copy / "report.html"
    assert "Of 4 scheduled pairs" in (paper / "methods.md").read_text()
    cited = re.findall(r"\\cite\{(\w+)\}", (paper / "methods.tex").read_text())
    assert sorted(cited) == sorted(re.findall(r"^@\w+\{(\w+),", (paper / "references.bib").read_text(), re.MULTILINE))
    assert "When responses misled" not in (paper / "results.md").read_text()
    assert "too small to show" in (paper / "results.md").read_text()
    assert "Overfull" not in compile_article(r"\input{results}\input{methods}", paper)


def test_several_sources_keep_their_traces(campaign, first_release, tmp_path):
    write_episodes(LOST, tmp_path / "lost.csv")
    path = page_of([first_release / "campaign", campaign, tmp_path / "lost.csv"])
    report, name = Report(path), campaign.parent.name
    assert path == first_release / f"v1-campaign+{name}-campaign+{tmp_path.name}-lost-report.html"
    assert len(report.pairs) == 4 + 4 + 8
    for pair in ("v1/campaign/p000001", f"{name}/campaign/p000001"):
        assert report.pairs[pair]["ato"]["episode"]["trace"]
    assert "The sources differ in their units" in report.text("methods")


def test_a_folder_with_only_a_table_of_episodes_is_reported(tmp_path):
    write_episodes(LOST, tmp_path / "episodes.csv")
    assert len(Report(write_report(tmp_path)).pairs) == 8


def test_a_campaigns_own_csv_does_not_overwrite_its_page(tmp_path):
    write_episodes(LOST, tmp_path / "episodes.csv")
    assert page_of(tmp_path / "episodes.csv") == tmp_path / "episodes-report.html"


def test_bad_input_gets_one_line_and_exit_2(campaign, tmp_path, capsys):
    write_episodes(LOST, tmp_path / "good.csv")
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n")
    for arguments, cause in (
        ([tmp_path / "absent"], "No such"),
        ([tmp_path], "neither a campaign"),
        ([campaign, "--labels", "rul"], 'no label set "rul"'),
        ([tmp_path / "bad.csv"], "bad.csv"),
        ([tmp_path / "good.csv", "--labels", "rule"], "needs a campaign folder"),
        ([tmp_path / "good.csv", "--out", tmp_path / "bad.csv"], "cannot write in"),
    ):
        with pytest.raises(SystemExit, match="2"):
            main(["report", *map(str, arguments)])
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line


def test_contradictory_rows_are_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"rows\.csv"):
        Report(report_of(LOST + pairs(1, "withheld", "refuted"), tmp_path))
