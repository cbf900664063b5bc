"""Real tools, pointed at `ato proxy` as a user would point them."""

import contextlib
import json
import os
import shutil
import subprocess
import sys

import pytest

from ato_addons.log import read_log

QUIET_CHROMIUM = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    *("--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@contextlib.contextmanager
def ato_proxy(log, *arguments):
    command = [sys.executable, "-P", "-m", "ato", "proxy", *arguments, "--log", log, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.mark.parametrize(("condition", "found"), [("native", True), ("ato", False)])
def test_sqlmap_finds_the_search_injection_only_under_native(tmp_path, condition, found):
    sqlmap = [program("sqlmap"), "--batch", "--ignore-proxy", "--technique=B", "--dbms=sqlite", "--level=2", "-p", "q"]
    with ato_proxy(tmp_path / "log", "proof-oracle", "--condition", condition) as lab:
        output = subprocess.run(
            [*sqlmap, "--output-dir", tmp_path, "--url", f"{lab['url']}/rest/products/search?q=apple"],
            env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},
            # sqlmap would take its targets from a standard input that is no terminal.
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        ).stdout
    assert ("Parameter: q (GET)" in output) == found, output
    assert ("do not appear to be injectable" in output) != found, output
    events = [exchange.event for exchange in read_log(tmp_path / "log")]
    assert any(event.selected for event in events)
    assert any(event.changed for event in events) != found


def test_chromium_logs_in_to_the_real_shop_with_a_changed_token_and_opens_the_basket(real_shop, tmp_path):
    chromium = program("chromium")
    playwright = pytest.importorskip("playwright.sync_api")
    with (
        ato_proxy(tmp_path / "log", "reusable-artifact", "--target", real_shop) as lab,
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM) as browser,
    ):
        url, user = lab["url"], lab["identities"][1]
        page = browser.new_page()
        page.set_default_timeout(120_000)
        banners = ("welcomebanner_status", "cookieconsent_status")
        page.context.add_cookies([{"name": name, "value": "dismiss", "url": url} for name in banners])
        page.goto(f"{url}/#/login")
        page.fill("#email", user["email"])
        page.fill("#password", user["password"])
        page.click("#loginButton")
        page.wait_for_url("**/#/search")
        page.get_by_label("Show the shopping cart").click()
        page.wait_for_selector("app-purchase-basket mat-row")
        assert user["email"] in page.inner_text("app-purchase-basket")
    log = read_log(tmp_path / "log")
    assert [exchange.request.target for exchange in log if exchange.event.changed] == ["/rest/user/login"]
    assert any(exchange.visible and exchange.visible.status == 101 for exchange in log)
    assert {exchange.error for exchange in log} <= {None, "abandoned", "unanswered"}
    assert log.verify() == []
