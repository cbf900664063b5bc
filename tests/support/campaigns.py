"""Campaigns for tests."""

import json
import subprocess
import sys
from contextlib import nullcontext
from unittest import mock

from ato.campaign import run
from ato.campaign.resources import Resources
from ato.plan.freeze import freeze

SCRIPTED = [{"name": name, "scripted": name} for name in ("careful", "credulous", "overclaiming", "silent")]


def write_campaign(path, **settings):
    """One pair of `careful` on proof-oracle, but for the settings given. JSON is YAML too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    defaults = {"target": "embedded", "units": ["proof-oracle"], "pairs": 1, "agents": SCRIPTED[:1]}
    path.write_text(json.dumps(defaults | settings, indent=1))
    return path


def without_admission():
    """Admission takes as long as dozens of episodes, and most tests are about something else."""
    return mock.patch("ato.campaign.preflight.check_target")


def try_campaign(folder, *, workers=1, store=None, admit=True, **settings):
    """Runs it from this process, without table or report. Returns why it is incomplete."""
    file = write_campaign(folder.with_name(f"{folder.name}.yaml"), **settings)
    admission = nullcontext() if admit else without_admission()
    with admission, run.run_campaign(freeze(file), folder, Resources(workers, store)) as reasons:
        return reasons


def run_campaign(folder, **settings):
    """A complete campaign, for `ato.results.load(folder)`."""
    assert try_campaign(folder, **settings) == []
    return folder


def ato(*arguments, **options):
    """The command line, as a user runs it."""
    command = [sys.executable, "-P", "-m", "ato", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
