"""The package as users get it. Its dependencies come from this environment, so nothing is downloaded."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = ("ato", "aous", "addons", "juice_shop", "admission_tests", "analysis")


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_wheel_built_from_a_git_url_runs_beside_an_analysis_py(tmp_path):
    if not shutil.which("git"):
        pytest.skip("git is not on PATH")
    source, environment, home = tmp_path / "source", tmp_path / "environment", tmp_path / "home"
    for name in SOURCES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@lab.test", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run(*git, *arguments)

    run(sys.executable, "-m", "venv", "--without-pip", environment)
    python = environment / "bin" / "python"
    [packages] = environment.glob("lib/*/site-packages")
    # A path in a .pth file brings the dependencies, but not the .pth file of the editable install among them.
    bundled_pip = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled").glob("pip-*.whl")
    (packages / "dependencies.pth").write_text("\n".join(map(str, [sysconfig.get_path("purelib"), *bundled_pip])))
    pip = [python, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, f"git+{source.as_uri()}", cwd=tmp_path)
    run(*pip, "install", *offline, "--ignore-installed", *tmp_path.glob("ato-*.whl"), cwd=tmp_path)
    shutil.rmtree(source)

    home.mkdir()
    for name in ("analysis", "addons", "aous"):
        (home / f"{name}.py").write_text("raise SystemExit('this is the researcher\\'s own file')")
    alone = {"cwd": home, "env": {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}}
    assert run(python, "-c", "import ato_aous; print(ato_aous.__file__)", **alone).startswith(str(packages))
    assert "Grounded verification" in run(python, "-m", "ato.campaign", "--pairs", 1, **alone)
    assert len((home / "runs" / "demo" / "episodes.csv").read_text().splitlines()) == 1 + 24
    assert (home / "runs" / "demo" / "report.html").is_file()
