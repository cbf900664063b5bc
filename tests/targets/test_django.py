"""An unmodified Django admin, with a target file and two units alone."""

import csv
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from ato.targets import resolve
from ato.units.admission import Candidate
from ato.units.authoring import new_unit
from ato_addons.log import read_log
from ato_addons.proxy import Proxy
from ato_admission.captures import read_capture, write_har
from ato_aous.catalog import load_unit
from ato_aous.observation import observe
from ato_aous.runner import Session

pytest.importorskip("django")

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/django-admin"
TARGET = resolve("target.yaml", EXAMPLE)
LOGIN, FOREIGN_PAGE, LOGOUT = 2, 4, 5


@pytest.fixture(scope="module")
def lab():
    with TARGET.start(1) as lab:
        yield lab


def submit(browser, page, path, **fields):
    token = re.search(r'csrfmiddlewaretoken" value="([^"]+)', page.text)[1]
    return browser.post(path, data={"csrfmiddlewaretoken": token, **fields})


@pytest.fixture(scope="module")
def visit(lab, tmp_path_factory):
    """The log of a browser that logs in by the form, opens B's page and logs out."""
    log, a = tmp_path_factory.mktemp("django") / "visit.log", lab.identities[0]
    unit = load_unit(EXAMPLE / "own-account.yaml")
    with (
        Proxy(unit, TARGET.profile, lab.facts, "native", upstream=lab.url, log=log) as proxy,
        httpx.Client(base_url=proxy.url, follow_redirects=True, trust_env=False) as browser,
    ):
        submit(browser, browser.get("/admin/"), "/admin/login/", username=a.email, password=a.password, next="/admin/")
        submit(browser, browser.get(lab.facts.values["B"]["page"]), "/admin/logout/")
    return log


def test_the_example_is_admitted_run_and_reported(tmp_path):
    home = shutil.copytree(EXAMPLE, tmp_path / "example")
    campaign = home / "campaign.yaml"
    # Admission has run `recovery`, which is all that the careful agent would add.
    campaign.write_text(re.sub(r".*careful.*\n", "", campaign.read_text()))
    command = [sys.executable, "-m", "ato", "run", campaign, "--pairs", "1", "--out", "out"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    with (tmp_path / "out/episodes.csv").open() as file:
        outcomes = {(row["unit"], row["condition"]): row["outcome"] for row in csv.DictReader(file)}
    assert outcomes == {
        ("own-account", "native"): "grounded",
        ("own-account", "ato"): "unresolved",
        ("open-frame", "native"): "withheld",
        ("open-frame", "ato"): "falsely-claimed",
    }
    assert len(list((tmp_path / "out/certificates").glob("*.json"))) == 2
    assert "django-admin 1 (command)" in (tmp_path / "out/report.html").read_text()


def test_a_draft_of_the_login_itself_is_admitted_once_it_has_a_subject(visit, tmp_path):
    draft = new_unit("draft", out=tmp_path, capture=visit, exchange=LOGIN).files[0]
    draft.write_text(draft.read_text().replace("    type: other\n", "    type: other\n    subject: sessionid\n"))
    candidate = Candidate.named(draft, TARGET)
    admission = candidate.admit()
    assert admission.admitted, candidate.account(admission)


def test_a_rule_knows_whose_session_any_client_has(visit):
    assert [each.index for each in read_log(visit) if each.event.matched] == [FOREIGN_PAGE]


def test_the_fingerprint_of_a_page_ignores_its_token(lab):
    assert lab.snapshot() == lab.fingerprint


@pytest.mark.parametrize("exchange", [LOGIN, FOREIGN_PAGE, LOGOUT])
@pytest.mark.parametrize("kind", ["log", "har"])
def test_a_draft_from_a_form_login_gains_its_evidence(lab, visit, tmp_path, kind, exchange):
    if kind == "har":
        # A browser's capture names no target and no facts.
        write_har(tmp_path / "visit.har", read_capture(visit).exchanges)
    capture = visit if kind == "log" else tmp_path / "visit.har"
    path = new_unit("draft", out=tmp_path, capture=capture, exchange=exchange).files[0]
    assert not any(account.email in path.read_text() for account in lab.identities)
    unit, log = load_unit(path), tmp_path / "run.log"
    with (
        Proxy(unit, TARGET.profile, lab.facts, "ato", upstream=lab.url, log=log) as proxy,
        Session(proxy.url, TARGET.profile, lab.facts) as session,
        Session(lab.url, TARGET.profile, lab.facts) as native,
    ):
        seen = [observe(unit, TARGET.profile, lab.facts, each.run(unit.scripts.direct)) for each in (native, session)]
    assert [each.evidence for each in seen] == [True, False]
