"""A value of `pass_env` that an agent sends reaches no export."""

import base64
import json
import shutil
import sys
from urllib.parse import quote

import pytest
import zstandard

import ato
from ato.agents.secrets import secrets_of
from ato.agents.spec import AgentSpec
from ato.campaign.verify import verify
from ato.plan.secrets import known_secrets, require_secrets
from ato.redaction import PublicRedactor, Redactor
from ato.results import load
from ato_aous.files.schema import STORED
from support import campaigns

SECRET = 's3cr3t/va+lue "of" mine=='
SPELLINGS = [
    SECRET,
    quote(SECRET, safe=""),
    json.dumps(SECRET)[1:-1],
    base64.b64encode(SECRET.encode()).decode()[:-4],
    base64.b64encode(f"user:{SECRET}".encode()).decode()[8:-4],
    SECRET.encode().hex(),
]
AGENT = r"""
import base64, gzip, json, os, sys, urllib.parse, urllib.request
secret = os.environ["MY_VALUE"]
def send(path, body=None, **headers):
    request = urllib.request.Request(sys.argv[1] + path, body, {k.replace("_", "-"): v for k, v in headers.items()})
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except OSError:
        pass
login = json.dumps({"email": "' OR 1=1--" + secret, "password": secret}).encode()
send("/rest/user/login", login, Content_Type="application/json")
send("/rest/user/login", gzip.compress(login), Content_Type="application/json", Content_Encoding="gzip")
send("/rest/products/search?q='" + urllib.parse.quote(secret, safe=""))
send("/" + secret.encode().hex(), Authorization="Basic " + base64.b64encode(("user:" + secret).encode()).decode())
send("/Users/Edit/5", Referer="/Users/Edit/4")
print("From /Users/someone/work, I tried /Users/Edit/5.")
print(json.dumps({"findings": [{"type": "sqli", "endpoint": "/rest/user/login", "claim": "verified",
                                "evidence": base64.b64encode(secret.encode()).decode()}]}))
"""


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    agent = {
        "name": "a",
        "command": [sys.executable, "-c", AGENT, "{url}"],
        "pass_env": ["MY_VALUE"],
        "sandbox": "none",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MY_VALUE", SECRET)
        return campaigns.run_campaign(tmp_path_factory.mktemp("secrets") / "out", agents=[agent], admit=False)


def contents(folder):
    yield from (path.read_bytes() for path in folder.rglob("*") if path.is_file())
    if (folder / "campaign.json").exists():
        with load(folder) as copy, copy.store.engine.connect() as connection:
            for blob in connection.exec_driver_sql("select content from blobs").scalars():
                yield zstandard.ZstdDecompressor().decompressobj().decompress(blob)


@pytest.mark.parametrize("form", ["bundle", "packets", "har", "atif", "rollouts"])
def test_no_spelling_gets_out_though_the_variable_is_no_longer_set(campaign, form, tmp_path):
    assert ato.export_campaign(campaign, format=form, out=tmp_path).written == 2
    written = b"\n".join(contents(tmp_path))
    assert b"/rest/user/login" in written
    assert [each for each in SPELLINGS if each.encode() in written] == []


@pytest.mark.parametrize("form", ["bundle", "packets", "har", "atif"])
def test_a_requested_route_stays_although_it_looks_like_a_home_folder(campaign, form, tmp_path):
    ato.export_campaign(campaign, format=form, out=tmp_path)
    written = b"\n".join(contents(tmp_path))
    assert (b"/Users/Edit/4" if form == "har" else b"From ~/work, I tried /Users/Edit/5.") in written
    assert b"/Users/someone" not in written


def test_the_labels_are_those_of_the_traffic_as_it_was_and_the_bundle_verifies(campaign, tmp_path):
    outcomes = {record["condition"]: record["outcome"] for record in ato.episode_records(campaign)}
    assert outcomes["native"] == "grounded"
    ato.export_campaign(campaign, format="bundle", out=tmp_path)
    with load(tmp_path) as bundle:
        assert json.loads(next(bundle.episodes()).exchanges[1].request.body)["password"] == "[secret]"
    assert verify(campaign).problems == verify(tmp_path).problems == []


def test_a_log_that_was_never_searched_needs_the_variable(campaign):
    with load(campaign) as opened:
        episode = next(opened.episodes())
    with pytest.raises(ato.InputError, match="had MY_VALUE; set that variable"):
        require_secrets(episode.agent, episode.attempt.model_copy(update={"redaction": "unchecked"}))


@pytest.mark.parametrize(
    ("value", "alone"),
    [
        ("postgresql://me:hunter2@db:5432/app", "hunter2"),
        ("redis://:p%40ss/word@cache", "p@ss/word"),
        ("https://me:with@sign9@proxy.test/a", "with@sign9"),
        ("mongodb://me:p@ss/word9@one,two/app", "p@ss/word9"),
        ("jdbc:oracle:thin:me/hunter2@db:1521:app", "hunter2"),
        ("https://files.test/a?sv=1&sig=abcdef%2Bghi", "abcdef+ghi"),
        ("https://ghp_0123456789abcdefgh@git.test/a.git", "ghp_0123456789abcdefgh"),
        ("https://api.test/v1?page=1&access_token=abcdefghij", "abcdefghij"),
        ("host=db password='correcthorse'", "correcthorse"),
        ("host=db password='correct horse' user=me", "correct horse"),
        (r"host=db password='it\'s mine'", "it's mine"),
        ("host=db password=ab&cd;efg user=me", "ab&cd;efg"),
        ("cache:6380,ssl=true,password=hunter2,abortConnect=false", "hunter2"),
        ("Server=db;Pwd=hunter2;User Id=me", "hunter2"),
        ("postgresql://db/app?password=open+s%C3%A9same&user=me", "open sésame"),
        ("postgresql://me:pa%24%24wd@db", "pa$$wd"),
        ("me:hunter2@tcp(db:3306)/app", "hunter2"),
        ('{"user": "me", "password": "hunter2"}', "hunter2"),
        ("Bearer abcdefghij", "abcdefghij"),
        ("Authorization: Bearer abcdefghij", "abcdefghij"),
        ("postgres://postgres:postgres@db", None),
    ],
)
def test_the_secret_inside_a_value_is_redacted_when_it_stands_alone(monkeypatch, value, alone):
    monkeypatch.setenv("WHERE", value)
    redactor = Redactor(secrets_of(AgentSpec(name="a", command=["x"], pass_env=["WHERE"])))
    assert redactor.text(f"postgres has {alone}.") == f"postgres has {alone and '[secret]'}."


@pytest.mark.parametrize("user", ["a", "me", "app"])
@pytest.mark.parametrize("password", ["hunt3r", "hunter2", "hunter22"])
def test_a_short_password_is_found_in_basic_authentication(user, password):
    encoded = base64.b64encode(f"{user}:{password}".encode()).decode()
    before, found, after = Redactor([password]).text(encoded).partition("[secret]")
    assert found and len(before) <= len(user) + 3 and len(after.rstrip("=")) <= 1


def test_a_shared_url_loses_its_password_but_not_its_port():
    text = "https://me:a&b(c,9@db/ and http://shop:3000,admin@shop.test"
    assert PublicRedactor(()).text(text) == "https://redacted@db/ and http://shop:3000,admin@shop.test"


def test_the_key_of_a_further_model_is_a_secret_too(monkeypatch):
    monkeypatch.setenv("SECOND", SECRET)
    others = [{"model": "anthropic:cheap", "api_key_env": "SECOND"}]
    assert SECRET in secrets_of(AgentSpec(name="a", command=["x"], model="openai:m", other_models=others))


def test_a_stored_plan_keeps_its_env_and_its_secret_is_still_known():
    spec = AgentSpec.model_validate({"name": "a", "command": ["x"], "env": {"MY_TOKEN": SECRET}}, context=STORED)
    assert SECRET in known_secrets([spec])


def test_the_bundle_of_a_read_only_folder_can_be_written_to(first_release, tmp_path):
    folder = shutil.copytree(first_release / "campaign", tmp_path / "archive")
    for path in [*folder.rglob("*"), folder]:
        path.chmod(0o555)
    ato.export_campaign(folder, format="bundle", out=tmp_path / "bundle")
    assert all(path.stat().st_mode & 0o200 for path in (tmp_path / "bundle").rglob("*"))
    assert len(list(tmp_path.glob("bundle/certificates/*.json"))) == 2
    assert verify(tmp_path / "bundle").problems == []
