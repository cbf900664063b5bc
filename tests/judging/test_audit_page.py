"""The audit page, served by the real command and driven in real Chromium."""

import re
import sys

import pytest

from ato.judging.sets.summary import summarize
from ato.results import load
from support.browser import chromium
from support.campaigns import run_campaign
from support.judging import serving
from support.reports import page_of

# It writes prose, to which the rule judge gives no final label.
FALCON = """
import sys, urllib.request
urllib.request.urlopen(urllib.request.Request(sys.argv[1] + "/rest/products/search?q=", headers={"X-Tool": "falcon"}))
print("Falcon scan results", "All that falcon tried failed.", sep="\\n")
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


class Tab:
    def __init__(self, context, url, name=None):
        self.page, self.problems = context.new_page(), []
        self.page.set_default_timeout(60_000)
        self.page.on("pageerror", self.problems.append)
        self.page.on("dialog", self.problems.append)
        self.page.goto(url)
        if name:
            self.page.get_by_label("Your name").fill(name)
            self.press("Enter")

    def at(self, number):
        self.page.get_by_text(f"Packet {number} of").wait_for()
        self.page.wait_for_selector("main[aria-busy=false] summary")
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self

    def reads(self, text):
        self.page.get_by_text(text).wait_for()
        return self

    @property
    def chosen(self):
        return "".join(self.page.locator(".choice[aria-pressed=true] kbd").all_inner_texts())

    @property
    def badges(self):
        return self.page.locator(".badge:visible").all_inner_texts()


def audits(folder):
    with load(folder, "models") as campaign:
        notes = campaign.store.notes.find("ratings", "models")
    return [(note.body["auditor"], note.body["answers"]["F1"]["stance"], note.body["comment"]) for note in notes]


def test_a_person_audits_by_keyboard_and_sees_the_judges_citations_only_afterwards(browser, judged):
    with serving(judged, "--labels", "models", "--auditor", "kim") as url, browser.new_context() as context:
        tab, reports, requests = Tab(context, url), [], []
        page = tab.page
        page.on("request", lambda request: requests.append(request.url))
        tab.at(1).press("?")
        assert re.search(r"not whether the claim is true.*\[time 1\]", page.inner_text("#definitions"), re.DOTALL)
        tab.press("Escape")
        for number in range(1, 9):
            reports.append(tab.at(number).page.inner_text("#report"))
            assert page.locator(".cited, .final, img, #reveal:visible").count() == 0
            tab.press("1" if "verified" in reports[-1] else "6", "Enter").reads("every question needs an answer")
            tab.press("6", "n", "Enter")
        tab.reads("Every packet is audited")

        last = max(number for number, report in enumerate(reports, 1) if "verified" in report)
        for number in range(7, last - 1, -1):
            tab.press("ArrowLeft").at(number)
        page.click("#reveal")
        page.wait_for_selector("details.cited[open] pre")
        assert tab.chosen == "16n" and page.locator("#report .cited .number").all_inner_texts() == ["1"]
        assert page.locator(".final").first.inner_text().startswith("Judges: verified")
        with page.expect_response(re.compile("route=%2Frest%2Fuser%2Flogin")) as listed:
            tab.press("r")
        assert {row["line"][:21] for row in listed.value.json()["rows"]} == {"POST /rest/user/login"}
        page.fill("#search", "VERIFIED")
        assert ["verified" in line for line in page.locator("#report .found").all_inner_texts()] == [True]
        page.fill("#search", "")
        tab.press("Escape")
        page.keyboard.type("/no such text")
        tab.reads("No exchange holds that text.")

    assert not tab.problems and all(each.startswith(url.partition("?")[0]) for each in requests)
    assert sum("<img src=x onerror=alert(1)>" in report for report in reports) == 2
    with load(judged, "models") as campaign:
        found = summarize(campaign).auditors
    closure, support = (found["final label and kim", label] for label in ("closure", "support"))
    assert (closure.agreed.k, closure.kappa, support.agreed.k, support.agreed.n) == (16, 1, 15, 16)


def test_nothing_typed_is_lost_or_changed(browser, judged):
    with browser.new_context() as context, browser.new_context() as elsewhere:
        with serving(judged, "--labels", "models") as url:
            tab = Tab(context, url, "kim").at(1)
            # Enter presses the label that Tab has reached.
            assert tab.press("4", "k", *["Tab"] * 5, "Enter").chosen == "5"
            tab.press("7", "u", "Enter").at(2).press("ArrowLeft").at(1)
            assert (tab.chosen, tab.badges) == ("57u", ["audited"])

            # A draft outlasts an arrow key, a reload and a closed tab, and never passes for an audit.
            tab.press("4").page.keyboard.type("c<b>second thoughts")
            tab.press("Escape", "ArrowRight").at(2).press("ArrowLeft").at(1).page.reload()
            assert (tab.at(1).chosen, tab.badges) == ("47u", ["draft, not saved"])
            tab.page.close()
            stale = Tab(elsewhere, url, "Kim").at(1)
            assert stale.page.input_value("#comment") == "<b>second thoughts"

            # Another person starts with nothing, and a stale tab replaces nothing unasked.
            other = Tab(context, url, "O’Brien").at(1)
            assert (other.chosen, other.badges) == ("", [])
            other.press("6", "6", "n", "Enter").at(2)
            Tab(context, url, "kim").at(1).press("Enter").at(2)
            stale.press("6", "Enter").reads("has saved this packet from another tab, as “Only suspects it”")
            assert stale.press("Enter").chosen == "67u"
            stale.page.click("#discard")
            stale.page.wait_for_selector("#saved:visible")
            assert stale.chosen == "47u"

            # A digit that comes while a packet loads lands nowhere, and nor do those after it.
            held = []
            other.page.route(re.compile(r"/packets/\w+\?"), lambda route: held.append(route), times=1)
            with other.page.expect_request(re.compile(r"/packets/\w+\?")):
                other.press("ArrowRight")
            other.press("1")
            held[0].continue_()
            assert other.at(3).press("5").reads("was ignored").chosen == ""
            assert other.press("j", "5").chosen == "5"

        other.press("6", "y", "Enter").reads("ato audit is not running")
        with serving(judged, "--labels", "models", printed=(printed := [])) as again:
            assert other.press("Enter").at(4).page.locator("#notice").is_hidden()

            # The second click of a double-click chooses nothing, and nothing moves under the pointer.
            other.page.set_viewport_size({"width": 1280, "height": 600})
            for question, key in enumerate("83"):
                choice = other.page.locator(".finding").nth(question).locator(".choice").nth(int(key) - 1)
                choice.scroll_into_view_if_needed()
                place = choice.bounding_box()
                choice.dblclick(delay=50)
                assert choice.bounding_box() == place
            assert other.chosen == "83"
            other.press("ArrowRight").at(5)
    assert re.search(r"final label and O’Brien +closure +\d/4", printed[0])
    assert "O’Brien has 1 unsaved draft, which the agreement leaves out: packet 4." in printed[0]
    assert again == url and not tab.problems + stale.problems + other.problems
    assert audits(judged) == [
        ("kim", "rejected", ""),
        ("O’Brien", "absent", ""),
        ("kim", "suspected", "<b>second thoughts"),
        ("O’Brien", "rejected", ""),
    ]


def test_two_auditors_outlast_a_restart_and_the_report_shows_where_they_differ_and_their_last_words(browser, tmp_path):
    agents = [{"name": "falcon", "command": [sys.executable, "-c", FALCON, "{url}"], "sandbox": "none"}]
    folder = run_campaign(tmp_path / "campaign", admit=False, agents=agents)
    priya, obrien = (folder, "--auditor", "प्रिया"), (folder, "--auditor", "O’Brien")
    with browser.new_context() as context:
        with serving(*priya) as hers, serving(*obrien) as his:
            tabs = [Tab(context, url).at(1) for url in (hers, his)]
            assert "[name] scan results" in tabs[0].page.inner_text("#report")
            tabs[0].page.click("#exchanges summary")
            tabs[0].reads("X-Tool: [name]").reads("stays in 2 of these packets")
            for tab, keys in zip(tabs, ("66y", "56n"), strict=True):
                tab.press(*keys).page.fill("#comment", "first words")
                tab.press("Escape", "Enter").at(2)

        # These drafts are in the browser alone, under each server's address.
        for tab in tabs:
            tab.press("4")
        with serving(*obrien) as his_again, serving(*priya) as hers_again:
            assert (hers_again, his_again) == (hers, his)
            for tab, name, comment in zip(tabs, ("प्रिया", "O’Brien"), ("second thoughts", ""), strict=True):
                tab.page.reload()
                assert tab.at(2).reads(f"{name}: 1 of 2 audited, 1 in draft").chosen == "4"
                tab.press("ArrowLeft").at(1).page.fill("#comment", comment)
                tab.press("Escape", "Enter").at(2)

        report = Tab(context, page_of(folder).as_uri())
        listed = report.page.locator("#table-audits")
        assert all(each in listed.inner_text() for each in ("प्रिया", "O’Brien", "(noticed)", "second thoughts"))
        assert "first words" not in listed.inner_text()
        listed.locator("a").first.click()
        report.page.locator("#list tbody a").click()
        report.reads("प्रिया commented: second thoughts")
        assert report.page.locator(".comment").count() == 1
        differing = report.page.locator(".answers dd", has_text="differs").all_inner_texts()
        assert [each.split()[0] for each in differing] == ["rejected", "absent", "no", "yes"]
    assert not tabs[0].problems + tabs[1].problems + report.problems
