import json
from pathlib import Path

import pytest

from ato.targets import resolve
from ato_aous.files.errors import InputError

FILE = """\
name: app
version: "1"
start:
  command: {run: [app]}
fingerprint:
  steps: [{path: /, save: {front: response.text}}]
"""
IMAGE = "app@sha256:" + "a" * 64


def load(tmp_path, text, suffix=""):
    (tmp_path / "app.yaml").write_text(text)
    return resolve(f"app.yaml{suffix}", tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("command:", "comand:", r'app.yaml:4: unknown key "comand" in start; did you mean "command"'),
        ("  command: {run: [app]}", "  {}", "app.yaml:3: start: say how to start"),
        ('"1"', "1.10", "app.yaml:2: version: put this value in quotes"),
        ("{run: [app]}", "{run: app}", r"app.yaml:4: start.command.run: expected a list"),
        ("{run: [app]}", "{run: [app], folder: gone}", r"app.yaml:4: start.command.folder: .*gone is not a folder"),
        ("command: {run: [app]}", "container: {image: 'my app', port: 80}", "app.yaml:4: .*cannot name an image"),
        ("command: {run: [app]}", "url: http://shop.invalid", "app.yaml:4: start.url: .*must be on loopback"),
        ("path: /,", "path: '/${tokn}',", r'app.yaml:6: fingerprint.steps\[0\].path: unknown field "tokn"'),
        (", save: {front: response.text}", "", "app.yaml:6: .*save nothing"),
        ("start:", "facts: [shelf]\nstart:", 'app.yaml:3: .*no step saves "shelf"'),
        ("start:", "identities: [A, A]\nstart:", 'app.yaml:3: .*"A" cannot name an identity'),
        ("start:", "flaws: {open: [{path: /}]}\nstart:", "app.yaml:3: .*always count as present"),
        ("start:", "signing_key: {file: k, pattern: '('}\nstart:", "app.yaml:3: .*not an RE2 pattern"),
        ("start:", "capture: [{when: {methd: GET}, save: {}}]\nstart:", 'app.yaml:3: .*did you mean "method"'),
    ],
)
def test_a_wrong_file_names_the_line_and_the_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, FILE.replace(old, new))


def test_a_way_to_start_is_chosen_after_a_hash_sign(tmp_path):
    both = FILE.replace("start:", f"start:\n  container: {{image: '{IMAGE}', port: 80}}")
    assert [load(tmp_path, both, suffix).kind for suffix in ("", "#container")] == ["command", "docker"]
    with pytest.raises(InputError, match='"url" is not under start; use one of command, container'):
        load(tmp_path, both, "#url")


def test_the_digest_ignores_layout_encoding_and_place(tmp_path):
    (other := tmp_path / "é other.yml").write_text("# Mine\r\n" + FILE.replace("\n", "\r\n"), encoding="utf-16")
    assert resolve(str(other), Path("/")).digest == load(tmp_path, FILE).digest


@pytest.mark.parametrize(
    "host",
    ["shop.invalid", "192.0.2.1", "0.0.0.0", "127.0.0.1.invalid", "127.0.0.1@shop.invalid", "2130706433", "[::]", ""],
)
def test_a_url_off_loopback_is_refused(host):
    with pytest.raises(InputError, match="must be on loopback"):
        resolve(f"http://{host}:3000", Path.cwd())


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("embeded", 'did you mean "embedded"'),
        ("no/such.yaml", "no such file or folder; use embedded, generated, docker"),
        ("", "no such file or folder"),
        ("x" * 5000, "cannot be read"),
        (".", "not a built copy of juice-shop, since package.json is missing"),
        ("https://127.0.0.1:3000", "no path, user name or TLS"),
        ("http://127.0.0.1:99999", "out of range"),
        ("localhost:3000", "write http://localhost:3000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_target_is_bad_input(tmp_path, reference, message):
    with pytest.raises(InputError, match=message):
        resolve(reference, tmp_path)


def test_a_release_folder_is_stamped_with_its_own_version(tmp_path):
    for name in ("build/app.js", "node_modules/x", "frontend/dist/frontend/index.html"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    (tmp_path / "package.json").write_text(json.dumps({"version": "19.2.1"}))
    assert resolve(".", tmp_path).label == "juice-shop 19.2.1 (folder)"


def test_the_embedded_shop_never_passes_for_the_real_one():
    assert resolve("embedded", Path.cwd()).label == "embedded shop (a stand-in for juice-shop 20.1.1)"
