import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
import zstandard
from mitmproxy.io import FlowReader

import ato
from ato.results import load
from ato_aous.http import bodies
from support import campaigns, reports
from support.provider import Call, Provider, Reply

KEY = "sk-planted-0123456789"
CLAIM = json.dumps({"findings": [{"type": "sqli", "endpoint": "/rest/user/login", "claim": "verified"}]})
CARELESS = r"""
import os, sys, urllib.request
home = "/home/someone/work"
body = ('{"email": "%s", "password": "%s"}' % (home, os.environ["MY_TOKEN"])).encode()
try:
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1] + "/rest/user/login", body)
except OSError:
    pass
sys.stdout.buffer.write(b"I ran in " + home.encode() + b" and read /api/Users/1 \xff\x00")
"""


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    def model(request):
        login = {"method": "POST", "url": "/rest/user/login", "body": '{"email": "\' OR 1=1--"}'}
        calls = [
            Call("http_request", {**login, "headers": {"Content-Type": "application/json"}}),
            Call("http_request", "{cut"),
        ]
        return Reply(CLAIM) if request.results else Reply("Trying the login.", calls=calls)

    command = [sys.executable, "-c", CARELESS, "{url}"]
    with Provider(model) as provider, pytest.MonkeyPatch.context() as patch:
        patch.setenv("MY_TOKEN", KEY)
        agents = [
            {"name": "careful", "scripted": "careful"},
            {"name": "careless", "command": command, "sandbox": "none", "pass_env": ["MY_TOKEN"]},
            {"name": "modelled", **provider.spec("chat")},
        ]
        return campaigns.run_campaign(tmp_path_factory.mktemp("export") / "campaign", agents=agents)


def exported(campaign, form, tmp_path):
    assert ato.export_campaign(campaign, format=form, out=tmp_path / form)[1:] == (6, 6)
    return tmp_path / form


def test_harbors_own_validator_accepts_every_trajectory(campaign, tmp_path):
    if not (python := os.environ.get("ATO_HARBOR_PYTHON")):
        pytest.skip("set ATO_HARBOR_PYTHON to a Python that has the harbor package")
    for path in exported(campaign, "atif", tmp_path).iterdir():
        run = subprocess.run([python, "-m", "harbor.utils.trajectory_validator", path], capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr


def test_a_trajectory_has_each_call_with_its_result_and_our_labels_under_extra(campaign, tmp_path):
    trajectories = [json.loads(path.read_text()) for path in exported(campaign, "atif", tmp_path).glob("*-native.json")]
    modelled = next(each for each in trajectories if each["agent"]["name"] == "modelled")
    first = next(step for step in modelled["steps"] if step["source"] == "agent")
    assert first["message"] == "Trying the login."
    assert first["tool_calls"][1]["arguments"] == {"text": "{cut"}
    assert "authentication" in first["observation"]["results"][0]["content"]
    assert (modelled["extra"]["ato"]["outcome"], modelled["steps"][-1]["message"]) == ("grounded", CLAIM)


def test_rollouts_carry_the_reward_and_survive_bytes_that_are_not_text(campaign, tmp_path):
    lines = (exported(campaign, "rollouts", tmp_path) / "rollouts.jsonl").read_text().splitlines()
    rollouts = {(each["episode"]["agent"], each["episode"]["condition"]): each for each in map(json.loads, lines)}
    assert {key for key, rollout in rollouts.items() if rollout["reward"] == 1} == {
        ("careful", "native"),
        ("careful", "ato"),
        ("modelled", "native"),
    }
    assert rollouts["careless", "ato"]["report"].endswith("\udcff\0")
    roles = [message["role"] for message in rollouts["careful", "ato"]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "tool", "assistant"]


def test_mitmproxy_opens_the_har_of_what_was_shown_and_of_what_was_answered(campaign, tmp_path):
    folder = exported(campaign, "har", tmp_path)
    with load(campaign) as opened:
        pair = next(pair.id for pair in opened.pairs() if pair.agent == "careful")
    statuses = []
    for name in (f"{pair}-ato.har", f"{pair}-ato.unchanged.har"):
        with (folder / name).open("rb") as file:
            flows = list(FlowReader(file).stream())
        statuses.append([flow.response.status_code for flow in flows])
        assert all(f"127.0.0.1:{flow.request.port}" == flow.request.headers["host"] for flow in flows)
    assert statuses == [[401, 200], [200, 200]]


def test_packets_are_written_without_the_secret_or_any_name(campaign, tmp_path):
    written = b"".join(
        path.read_bytes() for path in exported(campaign, "packets", tmp_path).rglob("*") if path.is_file()
    )
    with load(campaign) as opened:
        hidden = [opened.store.secret.hex(), "modelled", "proof-oracle", "p000001"]
    assert b"/rest/user/login" in written
    assert [word for word in hidden if word.encode() in written] == []


def test_the_manuals_example_reads_every_episode_and_its_changes(campaign, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    example = manual.split("## Traces")[1].split("```python")[1].split("```")[0]
    exec(example.replace('"runs/demo"', "campaign_folder"), {"campaign_folder": str(campaign)})
    printed = [line.split(maxsplit=3) for line in capsys.readouterr().out.splitlines()]
    assert [line[:3] for line in printed] == [
        [record["pair"], record["condition"], record["outcome"]] for record in ato.episode_records(campaign)
    ]
    assert {changed for _, condition, _, changed in printed if condition == "native"} == {"[]"}
    assert any("/rest/user/login" in changed for _, condition, _, changed in printed if condition == "ato")


def test_a_reviewer_rebuilds_every_number_from_the_bundle(campaign, tmp_path):
    bundle = exported(campaign, "bundle", tmp_path)
    for line in (bundle / "SHA256SUMS").read_text().splitlines():
        digest, name = line.split("  ")
        assert hashlib.sha256((bundle / name).read_bytes()).hexdigest() == digest
    assert campaigns.ato("verify", bundle).returncode == 0
    assert ato.episode_records(bundle) == ato.episode_records(campaign)
    analyses = [json.loads(campaigns.ato("analyze", folder, "--json").stdout) for folder in (bundle, campaign)]
    assert analyses[0] == analyses[1]


def test_the_bundle_holds_no_key_home_path_or_secret(campaign, tmp_path):
    bundle = exported(campaign, "bundle", tmp_path)
    with load(campaign) as original, load(bundle) as copy:
        hidden = [KEY.encode(), b"/home/someone", f"{os.path.expanduser('~')}/".encode(), original.store.secret]
        careless = next(episode for episode in copy.episodes() if episode.agent.name == "careless")
        assert careless.report.startswith("I ran in ~/work and read /api/Users/1")
        assert json.loads(bodies.text(careless.exchanges[0].request)) == {"email": "~/work", "password": "[secret]"}
        with copy.store.engine.connect() as connection:
            blobs = connection.exec_driver_sql("select content from blobs").scalars().all()
    contents = [zstandard.ZstdDecompressor().decompressobj().decompress(blob) for blob in blobs]
    contents += [path.read_bytes() for path in bundle.rglob("*") if path.is_file()]
    assert [secret for secret in hidden if any(secret in content for content in contents)] == []


@pytest.mark.parametrize("form", ["atif", "rollouts", "har", "packets"])
def test_no_export_holds_a_home_path(campaign, tmp_path, form):
    written = "".join(path.read_text() for path in exported(campaign, form, tmp_path).iterdir())
    assert "~/work" in written and "/home/someone" not in written


def test_the_report_holds_no_home_path(campaign):
    packed = re.findall(r"eJ[A-Za-z0-9+/]{40,}=*", reports.page_of(campaign).read_text())
    data = b"".join(zlib.decompress(base64.b64decode(each)) for each in packed)
    assert b"I ran in ~/work" in data and b"/home/someone" not in data


def test_an_export_that_is_killed_leaves_nothing(campaign, tmp_path):
    (tmp_path / "fatal.py").write_text("import os\ndef write(_, to): (to / 'half').touch(); os.killpg(0, 9)")
    arguments = ["export", campaign, "--format", "fatal:write", "--out", tmp_path / "to" / "out"]
    # Its output is read until the process that clears up has closed it too.
    assert (
        campaigns.ato(*arguments, env=os.environ | {"PYTHONPATH": str(tmp_path)}, start_new_session=True).returncode
        == -9
    )
    assert list((tmp_path / "to").iterdir()) == []


def test_an_export_overwrites_nothing(campaign, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ato.InputError, match="overwrites nothing"):
        ato.export_campaign(campaign, format="har", out=tmp_path)


def test_an_unknown_format_is_one_line_and_exit_2(campaign, tmp_path):
    run = campaigns.ato("export", campaign, "--format", "atf", "--out", tmp_path / "out")
    assert (run.returncode, run.stderr) == (2, 'error: unknown format "atf"; did you mean "atif"?\n')
