"""`ato --help`."""

import pkgutil

from ato.cli import commands


def test_help_lists_every_command_once_and_a_newcomers_first(ato):
    listed = ato("--help").stdout.partition("Start here:\n")[2].splitlines()
    names = [line.split()[0] for line in listed if line.startswith("  ") and not line.startswith("   ")]
    assert names[:3] == ["doctor", "trial", "run"]
    assert sorted(names) == sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))
