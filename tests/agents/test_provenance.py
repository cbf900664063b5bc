import hashlib
import shutil

import pytest

from ato.agents.fingerprint import summary
from ato.agents.preflight import changes, provenance
from ato.agents.spec import AgentSpec

FILES = ("agent.sh", "solo.py", "mine/__init__.py", "mine/prompt.txt", "tools/deep/list.txt", "version")
SCRIPT = {"command": ["sh", "agent.sh"]}


@pytest.fixture
def base(tmp_path):
    for name in FILES:
        write(tmp_path / "base" / name)
    return tmp_path / "base"


def write(path, text="# one\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def of(settings, base, *private):
    return provenance(AgentSpec(name="a", sandbox="none", **settings), base, private)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (SCRIPT, "agent.sh"),
        ({"command": ["sh", "-e", "./agent.sh"]}, "agent.sh"),
        ({"function": "solo:run"}, "solo.py"),
        ({"function": "mine:run"}, "mine/prompt.txt"),
        ({**SCRIPT, "paths": ["tools"]}, "tools/deep/list.txt"),
        ({**SCRIPT, "paths": ["version"]}, "./version"),
        ({"model": "openai:m", "shell": True, "paths": ["tools/"]}, "tools/deep/list.txt"),
    ],
)
def test_an_edited_file_is_named(base, settings, name):
    stored = of(settings, base)
    write(base / name, "# two\n")
    assert changes(stored, of(settings, base)) == [f"{name} has changed"]
    assert summary(stored) != summary(of(settings, base))


def test_a_script_behind_a_launcher_counts(base):
    settings = {"command": ["env", "A=1", "sh", str(base / "agent.sh")]}
    stored = of(settings, base)
    write(base / "agent.sh", "# two\n")
    assert changes(stored, of(settings, base)) == [f"{base / 'agent.sh'} has changed"]


def test_added_and_removed_files_are_named_and_an_installed_package_is_one_entry(base):
    settings = {**SCRIPT, "paths": ["tools"]}
    stored = of(settings, base)
    (base / "tools/deep/list.txt").unlink()
    write(base / "tools/site-packages/lib/a.py")
    assert changes(stored, of(settings, base)) == [
        "tools/deep/list.txt was removed",
        "tools/site-packages/lib was added",
    ]


def test_caches_results_and_a_move_are_no_change(base):
    settings = {"function": "mine:run", "paths": ["."]}
    stored = of(settings, base)
    for name in ("mine/__pycache__/a.pyc", ".git/index", "runs/a/.lock", "runs/a/campaign.json", "campaign.yaml"):
        write(base / name)
    (base / "tools/loop").symlink_to(".")
    moved = shutil.move(base, base.with_name("moved"))
    assert of(settings, moved, moved / "campaign.yaml") == stored


def test_what_the_first_release_recorded_still_compares(base):
    digest = hashlib.sha256(b"# one\n").hexdigest()
    package = hashlib.sha256(f'{{"__init__.py": "{digest}"}}'.encode()).hexdigest()
    with_paths = {**SCRIPT, "paths": ["tools"]}
    assert changes({"sha256": digest}, of(with_paths, base)) == []
    assert changes({"sha256": package}, of({"function": "mine:run"}, base)) == []
    assert changes({}, of({"command": ["true"], "paths": ["tools"]}, base)) == []
    write(base / "agent.sh", "# two\n")
    assert changes({"sha256": digest}, of(with_paths, base)) == ["agent.sh has changed"]
    assert changes({"version": "1"}, {"version": "2"}) == ['its version was "1" and is now "2"']
