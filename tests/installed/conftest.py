import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.pages import ROOT

SOURCES = ("ato", "aous", "addons", "juice_shop", "admission_tests", "analysis")


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The variables of a shell whose `ato` and `python` are those of a wheel, installed outside the checkout.

    ATO_INSTALLED names such an environment. `.ci/run` makes one that has only the declared dependencies.
    """
    environment = os.environ.get("ATO_INSTALLED") or install_offline(tmp_path_factory.mktemp("installed"))
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    path = f"{Path(environment, 'bin')}{os.pathsep}{os.environ['PATH']}"
    return variables | {"PATH": path, "COLUMNS": "100", "no_proxy": "127.0.0.1"}


def install_offline(folder):
    """Takes the dependencies from this environment, so that nothing is downloaded."""
    source, environment = folder / "source", folder / "environment"
    for name in SOURCES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    [packages] = environment.glob("lib/*/site-packages")
    # A path in a .pth file brings the dependencies, but not the .pth file of the editable install among them.
    bundled_pip = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled").glob("pip-*.whl")
    (packages / "dependencies.pth").write_text("\n".join(map(str, [sysconfig.get_path("purelib"), *bundled_pip])))
    # A sandbox shows the environment alone, so what the pages' agents import must be inside it.
    for name in ("httpx", "httpcore", "h11", "idna", "certifi"):
        shutil.copytree(Path(sysconfig.get_path("purelib"), name), packages / name)
    pip = [environment / "bin" / "python", "-m", "pip", "--disable-pip-version-check", "--no-cache-dir", "install"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([*pip, *offline, source], check=True, cwd=folder)
    shutil.rmtree(source)
    return environment
