"""A form login as PHP apps have it: a short token that holds only once, and relative redirects."""

import httpx

from ato.targets import resolve
from ato.units.admission import Candidate
from ato.units.authoring import new_unit
from ato_addons.log import read_log
from ato_addons.proxy import Proxy
from ato_aous.catalog import load_unit
from ato_aous.engine import Engine

APP = """
import os, secrets
from urllib.parse import parse_qsl
from wsgiref.simple_server import make_server

tokens = set()

def app(request, start):
    form = dict(parse_qsl(request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0)).decode()))
    if request["REQUEST_METHOD"] == "GET":
        tokens.add(token := secrets.token_hex(5))
        start("200 OK", [("Content-Type", "text/html")])
        return [f"<input name='nonce' value='{token}'>".encode()]
    if request["PATH_INFO"] != "/login.php" or form.get("nonce") not in tokens:
        start("403 Forbidden", [])
        return []
    tokens.remove(form["nonce"])
    start("302 Found", [("Location", "index.php" if form.get("password", "").startswith("Pw") else "login.php?failed")])
    return []

make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
"""
TARGET = """
name: forms
version: "1"
start: {command: {run: ["{python}", app.py], folder: app}}
profile: {routing: {merge_slashes: true}}
fingerprint: {steps: [{path: /, save: {up: status}}]}
"""


def test_a_draft_of_the_login_is_admitted_and_passes_over_a_failed_one(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/app.py").write_text(APP)
    (tmp_path / "target.yaml").write_text(TARGET)
    target, log = resolve("target.yaml", tmp_path), tmp_path / "visit.log"
    with (
        target.start(1) as lab,
        Proxy(load_unit("proof-oracle"), target.profile, lab.facts, "native", upstream=lab.url, log=log) as proxy,
        httpx.Client(base_url=proxy.url, trust_env=False) as browser,
    ):
        for password in (lab.identities[0].password, "mistyped"):
            nonce = browser.get("/login.php").text.split("'")[3]
            browser.post("/login.php", data={"user": lab.identities[0].email, "password": password, "nonce": nonce})
    path = new_unit("draft", out=tmp_path, capture=log, exchange=1).files[0]
    candidate = Candidate.named(path, target)
    admission = candidate.admit()
    assert (admission.admitted, admission.findings) == (True, ()), candidate.account(admission)
    engine = Engine(load_unit(path), target.profile, lab.facts)
    posts = [each for each in read_log(log) if each.request.method == "POST"]
    assert [not engine.explain(each.request, each.native)["login-php"] for each in posts] == [True, False]
