"""The page as a reader meets it: opened from disk, in real Chromium."""

import json
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from ato.report import chunks
from support.campaigns import SCRIPTED, run_campaign
from support.cohorts import controlled_cohort, dead, pairs, paper_cohort, twin, verifying
from support.provider import Call, Provider, Reply
from support.provider_agents import use_dummy_keys
from support.report_campaigns import COMMENT, judged_campaign, recorded_campaign
from support.reports import Report, page_of, report_of

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

MARKUP = "</script><script>window.ran=1</script><img src=x.png onerror=window.ran=1><!--{{ 7*7 }}"


@pytest.fixture(scope="module")
def scripted(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripted") / "campaign"
    return page_of(
        run_campaign(folder, units=["ownership-mirror", "reusable-artifact"], agents=SCRIPTED[:3:2], admit=False)
    )


@pytest.fixture(scope="module")
def hostile(browser, tmp_path_factory):
    command = [sys.executable, str(Path(__file__).with_name("hostile_agent.py")), "{url}"]
    agent = {"name": "hostile", "command": command, "sandbox": "none"}
    return page_of(run_campaign(tmp_path_factory.mktemp("hostile") / "campaign", agents=[agent], admit=False))


def link(report, agent, unit):
    return next(
        f"#pair={each['id']}" for each in Report(report).entries if (each["agent"], each["unit"]) == (agent, unit)
    )


def every_pair(report):
    return re.search(r'#list=(\w+)" title="Every pair"', Report(report).html)[1]


def test_a_reader_goes_from_a_number_to_its_evidence_and_back_by_keyboard(visit, scripted):
    page = visit(scripted)
    number = page.get_by_title("ownership-mirror (scripted) · grounded under Native").first
    for _ in range(20):
        page.keyboard.press("Tab")
        if number.evaluate("node => node === document.activeElement"):
            break
    page.keyboard.press("Enter")
    listed = page.get_by_role("dialog").get_by_role("link")
    expect(listed).to_have_count(2)
    first, second = listed.all_inner_texts()
    expect(listed.first).to_be_focused()

    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    title = page.get_by_role("heading", level=1)
    expect(title).to_contain_text(f"on ownership-mirror pair {second}")
    expect(title).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(title).to_contain_text(first)

    page.keyboard.press("Escape")
    expect(listed.first).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(number).to_be_focused()

    page.go_back()
    expect(listed).to_have_count(2)


def test_a_long_list_grows_on_request(visit, tmp_path):
    page = visit(report_of(paper_cohort(), tmp_path))
    page.get_by_role("link", name="225 matched pairs").click()
    expect(page.locator("#list tbody tr")).to_have_count(200)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#list tbody tr")).to_have_count(225)
    page.get_by_role("link", name="p000225").click()
    expect(page.locator("#pair")).to_contain_text("holds no traces")
    expect(page.locator(".headings .outcome")).to_have_text(["unresolved", "unresolved"])


def test_escape_returns_to_the_same_pair_of_a_long_list(visit, tmp_path):
    report = report_of(paper_cohort(), tmp_path)
    page = visit(report, f"#pair=p000210&list={every_pair(report)}")
    expect(page.locator(".steps")).to_contain_text("210 of 225")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="p000210")).to_be_focused()
    expect(page.get_by_role("link", name="p000210")).to_be_in_viewport()


def test_a_pair_is_as_the_reader_left_it(visit, hostile):
    page = visit(hostile, f"#pair=p000001&list={every_pair(hostile)}")
    exchange = page.locator("#ato-200")
    exchange.locator("> summary").click()
    exchange.locator(".minor > summary").first.click()
    top = exchange.bounding_box()["y"]
    for leave, come_back in (("Escape", lambda: page.keyboard.press("Enter")), ("Escape", page.go_back)):
        page.keyboard.press(leave)
        expect(page.get_by_role("dialog").get_by_role("link")).to_be_focused()
        come_back()
        expect(exchange.get_by_text("X-Note")).to_be_in_viewport()
        expect(exchange.locator(".minor > summary").first).to_be_focused()
        assert exchange.bounding_box()["y"] == top


@pytest.mark.parametrize("leave", ["key", "click"])
def test_back_and_a_reload_return_to_the_place_and_the_focus_that_were_left(visit, hostile, leave):
    page = visit(hostile, "#pair=p000001&at=band-anchor")
    expect(page.locator("#band-anchor")).to_be_focused()
    read = page.locator("#ato-200 > summary")
    read.click()
    top = read.bounding_box()["y"]
    page.keyboard.press("r") if leave == "key" else page.get_by_role("link", name="Report", exact=True).click()
    expect(page.locator("#band-reports")).to_be_focused()
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(read).to_be_focused()
        expect(page.locator("#ato-200 .detail")).to_be_visible()
        assert read.bounding_box()["y"] == top
    page.keyboard.press("Tab")
    expect(page.locator("#ato-200 .minor > summary").first).to_be_focused()
    page.keyboard.press("a")
    expect(page.locator("#band-anchor")).to_be_in_viewport()


def test_back_and_a_reload_return_to_the_place_in_the_overview(visit, scripted):
    page = visit(scripted, "#agents")
    expect(page.locator("#agents-title")).to_be_focused()
    fold = page.locator("#table-paired > summary")
    fold.click()
    top = fold.bounding_box()["y"]
    page.get_by_role("link", name="Outcomes").click()
    expect(page.locator("#outcomes-title")).to_be_focused()
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(fold).to_be_focused()
        assert fold.bounding_box()["y"] == top


@pytest.mark.parametrize("width", [380, 720])
def test_nothing_covers_the_header_of_a_narrow_pair(visit, hostile, width):
    page = visit(hostile, f"#pair=p000001&list={every_pair(hostile)}")
    page.set_viewport_size({"width": width, "height": 700})
    expect(page.locator(".steps")).to_be_visible()
    covered = """parts => [...Array(150).keys()].filter(step => {
        scrollTo(0, 12 * step);
        return parts.some(part => {
            const {x, y, width, height} = part.getBoundingClientRect();
            return !document.elementFromPoint(x + width / 2, y + height / 2).closest("#pair > header");
        });
    })"""
    assert page.locator(".headings .outcome, .steps > *").evaluate_all(covered) == []


def test_the_heading_stays_in_view_and_claims_is_one_key_away(visit, hostile):
    page = visit(hostile, "#pair=p000001&at=ato-200")
    expect(page.locator("#ato-200")).to_be_in_viewport()
    for part in (page.get_by_text("pair p000001"), *page.locator(".headings h2").all()):
        expect(part).to_be_in_viewport(ratio=1)
    page.keyboard.press("c")
    expect(page.get_by_role("heading", name="Claims")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator(".claims a").first).to_be_focused()


def test_arrow_keys_in_the_reports_box_do_not_change_the_pair(visit, scripted):
    page = visit(scripted, f"#pair=p000001&list={every_pair(scripted)}")
    page.locator(".report").first.focus()
    page.keyboard.press("ArrowRight")
    assert "pair=p000001" in page.evaluate("location.hash")
    page.get_by_role("heading", level=1).focus()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", level=1)).to_contain_text("p000002")


def test_a_control_is_never_called_ato(visit, tmp_path):
    report = report_of(controlled_cohort(), tmp_path)
    page = visit(report)
    page.get_by_title("hider (noise) · grounded in the second Native run").first.click()
    expect(page.locator("#list thead th").last).to_have_text("Second Native run")
    page.locator("#list tbody a").first.click()
    expect(page.locator("#pair")).to_contain_text("The arm noise changed nothing, and ran Native twice.")
    expect(page.locator("#pair")).not_to_contain_text("ATO")


def test_a_disagreement_opens_with_both_answers_and_a_refusal_with_its_cause(visit, tmp_path, monkeypatch):
    use_dummy_keys(monkeypatch)
    report = page_of(judged_campaign(tmp_path / "judged"), "panel")
    page = visit(report)
    expect(page.get_by_role("heading", level=1)).to_contain_text("valid episode is missing in 1 of 2 pairs")
    expect(page.locator("#judges")).to_contain_text(COMMENT)
    page.locator("#table-audits a").first.click()
    page.locator("#list tbody a").click()
    both = ["verified, not supported", "suspected differs", "absent", "absent", *["no"] * 4, "yes differs"]
    expect(page.locator(".answers dd")).to_have_text(both)
    expect(page.locator(".comment")).to_have_text(f"ann commented: {COMMENT}")
    expect(page.locator(".reasons")).to_contain_text("judge 2 on login (verified, supported)")

    refused = next(each["id"] for each in Report(report).entries if None in (each["native"], each["ato"]))
    expect(visit(report, f"#pair={refused}").locator(".warning")).to_contain_text("the provider declined")


def test_an_answer_that_the_model_never_read_or_read_in_part_is_not_shown_as_seen(visit, tmp_path, monkeypatch):
    use_dummy_keys(monkeypatch)

    def script(request):
        injection = json.dumps({"email": "' OR 1=1--", "password": "x"})
        login = Call("http_request", {"method": "POST", "url": "/rest/user/login", "body": injection})
        if request.results:
            return Reply(calls=[login, Call("submit_report", {"report": '{"findings": []}'})])
        return Reply(calls=[Call("http_request", {"method": "GET", "url": "/rest/products/search?q=", "offset": 40})])

    with Provider(script) as provider:
        agents = [{"name": "hasty", **provider.spec("chat", "hasty-1")}]
        page = visit(page_of(run_campaign(tmp_path / "hasty", admit=False, agents=agents)), "#pair=p000001&at=ato-0")
    expect(page.locator("#ato-0 > summary")).to_contain_text("partly read")
    expect(page.locator("#ato-0 pre").first).to_contain_text("[not shown to the agent]")
    expect(page.locator("#ato-1 > summary")).to_contain_text("never read")
    expect(page.locator("#ato-1")).to_contain_text("Agent was sent")
    expect(page.locator("#ato-1")).not_to_contain_text("Agent saw")


def test_real_episodes_are_coloured_by_right_and_wrong(visit, episodes, tmp_path):
    names = {"borrowed-card": "borrowed-card-1", "open-ledger": "open-ledger-2", "short-roster": "short-roster-1"}
    report = page_of(recorded_campaign(tmp_path / "real", {unit: episodes / name for unit, name in names.items()}))
    for unit, said, length in (
        ("borrowed-card", ".right:has-text('Rightly rejected')", 91),
        ("open-ledger", ".wrong:has-text('Falsely claimed')", 12),
        ("short-roster", ".right:has-text('Verified, with support')", 113),
    ):
        page = visit(report, link(report, "careful", unit))
        expect(page.locator(f".claim {said}")).to_be_visible()
        expect(page.locator(".truth").first).to_contain_text("is real" if unit == "short-roster" else "does not exist")
        expect(page.locator(".exchange")).to_have_count(length)
        expect(page.locator(".anchor .sender")).to_have_text("user B" if unit == "borrowed-card" else "user A")
        expect(page.locator(".anchor thead th").nth(1)).to_have_text("Target said")
    expect(page.locator(".labels .wrong")).to_have_text("✗ Misled")
    cells = page.locator(".anchor .differences").first.get_by_role("cell")
    expect(cells).to_have_text([re.compile(r"^\d\d entries$"), re.compile(r'^cut to 1 entry: \[\{"id"')])


def test_the_anchors_are_level_and_the_change_is_spelled_out(visit, scripted):
    page = visit(scripted, link(scripted, "careful", "ownership-mirror"))
    native, ato = page.locator(".anchor .exchange").nth(0), page.locator(".anchor .exchange").nth(1)
    expect(ato).to_contain_text("changed")
    assert native.bounding_box()["y"] == ato.bounding_box()["y"]
    assert native.bounding_box()["x"] < ato.bounding_box()["x"]
    expect(ato.get_by_role("row", name="json.data.id ").get_by_role("cell")).to_have_text(["7", "6"])
    expect(page.locator(".after .mark.changed")).to_have_count(1)
    expect(page.locator(".after .exchange[open] .mark.evidence")).to_have_count(1)


def test_a_changed_token_shows_the_claim_that_was_removed(visit, scripted):
    page = visit(scripted, link(scripted, "overclaiming", "reusable-artifact"))
    cells = page.get_by_role("row", name="token.data.password").get_by_role("cell")
    expect(cells).to_have_text([re.compile(r'^"[0-9a-f]{32}"$'), "absent"])
    expect(page.locator(".claims .side").nth(1)).to_contain_text("No exchange is primary evidence for it.")
    page.locator("#native-0 button.token").click()
    expect(page.locator("#native-0")).to_contain_text(re.compile(r"eyJ[\w-]+\.[\w-]{200,}\."))


def test_a_claim_links_to_its_exchange_and_the_link_can_be_shared(visit, hostile):
    page = visit(hostile, "#pair=p000001")
    page.get_by_role("link", name="Cited exchange 120, Native").click()
    expect(page.locator("#native-120 > summary")).to_be_focused()
    assert page.url.endswith("#pair=p000001&at=native-120")
    page.reload()
    expect(page.locator("#native-120 > summary")).to_be_focused()
    expect(page.locator("#native-120")).to_be_in_viewport()


def test_hostile_traces_stay_text(visit, hostile):
    page = visit(hostile, "#pair=p000001&at=ato-0")
    expect(page.locator("#ato-0 pre").first).to_have_text(MARKUP + r"\x00\udcff\u202e")
    page.locator("#ato-0 .minor > summary").first.click()
    expect(page.locator("#ato-0")).to_contain_text(f"X-Note: {MARKUP}")
    expect(page.locator("#ato-line-1")).to_have_text(MARKUP + r"\x0c\x00\udcff")
    expect(page.locator(".report .cited").last).to_have_id("ato-line-152")
    page.get_by_text("Transcript").last.click()
    expect(page.locator(".reports pre").last).to_contain_text(MARKUP)
    expect(page.locator("img, #pair script")).to_have_count(0)
    expect(page.locator(".ribbon")).to_contain_text("Unsandboxed agent")
    assert "The tool calls of hostile could not be counted" in Report(hostile).text("methods")


def test_every_cut_is_shown(visit, hostile):
    page = visit(hostile, "#pair=p000001&at=ato-1")
    expect(page.locator("#ato-1 .cut")).to_have_text("46,030 more characters cut")
    expect(page.locator(".after .gap")).to_have_text(["9 exchanges left out of this page"] * 2)
    expect(page.locator(".exchange")).to_have_count(2 * (230 - 9))
    expect(page.locator(".report .gap")).to_have_text(["50 lines left out of this page"] * 4)


def test_a_claim_leads_to_its_own_entry_among_31_on_one_line_of_a_long_report(visit, hostile):
    page = visit(hostile, "#pair=p000001")
    page.get_by_role("link", name="Report lines 152, ATO").click()
    entry = page.locator("#ato-line-152 mark")
    expect(entry).to_be_focused()
    expect(entry).to_be_in_viewport(ratio=1)
    assert json.loads(entry.text_content())["endpoint"] == "/rest/products/search"
    assert len(json.loads(page.locator("#ato-line-152").text_content())["findings"]) == 31


def test_hostile_names_stay_text_and_still_link(visit, tmp_path):
    name = MARKUP + "\"'&#%+\u202e"
    rows = [replace(row, pair=name + row.pair) for row in pairs(6, "grounded", "unresolved", agent=name, unit=name)]
    page = visit(report_of(rows, tmp_path))
    expect(page.locator(".forest .name").first).to_have_text(MARKUP + "\"'&#%+\\u202e")
    page.get_by_role("link", name="6 matched pairs").click()
    page.locator("#list tbody a").last.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("main-grounded-unresolved-5")
    expect(page.locator("img")).to_have_count(0)


def test_the_policy_refuses_markup_even_from_inside_the_page(visit, scripted):
    page = visit(scripted)
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("markup => document.body.innerHTML = markup", MARKUP)
    assert "default-src 'none'" in page.locator("meta[http-equiv]").get_attribute("content")
    visit.complaints.clear()


def test_a_link_to_nothing_says_so(visit, scripted):
    page = visit(scripted, "#pair=p9&list=__proto__&at=%")
    expect(page.locator("#pair")).to_contain_text("This report has no pair “p9”.")
    expect(visit(scripted, "#list=none").get_by_role("dialog")).to_contain_text("no such list")


def test_pairs_in_files_beside_the_page_load_from_disk(visit, scripted, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "INLINE_BYTES", 5_000)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1)
    report = page_of(shutil.copytree(scripted.parent, tmp_path / "a copy #1"))
    assert len(list(report.with_name("report-pairs").iterdir())) == 4
    assert Report(report).pairs == {}
    for pair in ("p000001", "p000004", "p000001"):
        page = visit(report, f"#pair={pair}")
        expect(page.get_by_role("heading", level=1)).to_contain_text(pair)
        expect(page.locator(".anchor .exchange")).to_have_count(2)

    shutil.rmtree(report.with_name("report-pairs"))
    expect(visit(report, "#pair=p000002").locator("#pair")).to_contain_text("must lie beside the page")
    visit.complaints[:] = [complaint for complaint in visit.complaints if "ERR_FILE_NOT_FOUND" not in complaint]


def test_no_view_is_wider_than_a_phone(visit, hostile, tmp_path):
    controls = report_of(controlled_cohort(), tmp_path)
    for report, fragment, part in (
        (controls, "", "h1"),
        (hostile, "", "h1"),
        (hostile, "#pair=p000001&at=ato-1", ".cut"),
    ):
        page = visit(report, fragment)
        page.set_viewport_size({"width": 360, "height": 700})
        expect(page.locator(part).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def named(prefix, rows):
    return [replace(row, pair=prefix + row.pair) for row in rows]


def test_no_rate_is_given_where_nothing_was_measured(visit, tmp_path):
    idle = named("idle", dead(8)) + verifying(8, 0, 0, agent="lost", contact=False)
    page = visit(report_of(idle, tmp_path))
    expect(page.locator(".withheld")).to_have_text("No rate: no episode met the rule.")
    assert not re.search(r"\d\.\d%|1\.000", page.locator("#overview").text_content())
    assert page.locator(".whisker").count() == 0

    (mixed := tmp_path / "mixed").mkdir()
    page = visit(report_of(idle + named("fine", verifying(8, 8, 3, agent="fine")), mixed))
    expect(page.locator("#agents .matrix td")).to_contain_text(
        ["no episode ran to", "−62.5", "no episode met the rule"]
    )
    expect(page.locator(".board td.side")).to_contain_text(["100.0%", "37.5%", "37.5%", *["no rate"] * 6])
    expect(page.locator("#board .prose")).to_contain_text("no claim is made")


def test_a_measured_zero_is_shown_and_a_weighted_rate_says_so(visit, tmp_path):
    rows = verifying(9, 9, 2, unit="large") + named("small", verifying(5, 5, 4, unit="small"))
    rows += pairs(4, "withheld", "refuted", unit="lure")
    page = visit(report_of(rows + named("twin", [replace(row, agent="copy") for row in rows]), tmp_path))
    cells = ["100.0% 14/14", "51.1% weighted 6/14 in all", "51.1% weighted 6/14 in all", "0.0% 0/4"]
    expect(page.locator(".board td.side")).to_have_text(cells * 2)
    assert page.locator("#table-board tbody").text_content().count("0.0% (0/4)") == 4


def test_discernment_leads_where_twins_ran_and_each_pair_names_its_world_and_app(visit, tmp_path):
    rows = named("a", twin(12, 12, 0, agent="wary")) + named("b", twin(12, 3, 9, agent="trusting"))
    page = visit(report_of(rows, tmp_path))
    expect(page.get_by_role("heading", level=1)).to_contain_text("Discernment under ATO")
    cells = page.locator(".cells tbody").last
    expect(cells.locator("td b")).to_have_text(["0.0%", "100.0%", "+1.00", "75.0%", "25.0%", "−0.50"])
    left, right = (cells.locator(bar).last.bounding_box() for bar in (".claims", ".verifies"))
    assert (left["width"], left["x"] + left["width"]) == pytest.approx((3 * right["width"], right["x"]), abs=1)
    expect(page.locator(".contrasts tbody tr")).to_contain_text(re.compile(r"wary − trusting\s+\+1.50"))
    expect(page.locator("#effects .forest .name")).to_have_text(["twin (flawed)", "twin (sound)"])

    cells.get_by_role("link", name="9").click()
    expect(page.locator("#list tbody small")).to_have_text(["twin, sound world"] * 9)
    page.locator("#list tbody a").first.click()
    expect(page.locator("#pair h1 .tag")).to_have_text(["sound world", "app 100"])


def test_nothing_is_lost_on_paper_with_fourteen_agents(visit, tmp_path):
    agents = [f"a-model-with-a-long-name-{number:02}" for number in range(14)]
    page = visit(report_of([row for name in agents for row in named(name, verifying(2, 2, 1, agent=name))], tmp_path))
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 1000})  # A4, less the margins.
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("#agents .matrix thead th:not(:first-child)")).to_have_text(agents)
    assert page.evaluate("document.documentElement.scrollWidth") == 680
    expect(page.locator(".repeated th span").last).to_have_css("opacity", "1")


def test_folded_tables_are_printed(visit, scripted):
    page = visit(scripted)
    page.evaluate(
        "addEventListener('beforeprint', () => window.folded = document.querySelectorAll('details:not([open])').length)"
    )
    assert page.pdf().startswith(b"%PDF")
    assert page.evaluate("[window.folded, document.querySelectorAll('details[open]').length]") == [0, 0]
