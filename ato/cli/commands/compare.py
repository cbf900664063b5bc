"""`ato compare`: which agent is better, and whether one has regressed."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer


def command(
    sources: Annotated[
        list[Path], typer.Argument(metavar="DIR|CSV...", help="Campaign folders or episodes files.", show_default=False)
    ],
    labels: Annotated[str | None, typer.Option(metavar="NAME", help="The label set of every campaign.")] = None,
    max_drop: Annotated[
        float | None,
        typer.Option(
            metavar="FRACTION",
            help="With the sources NEW and BASE: exit 1 if an agent is worse than its namesake by more than this.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
) -> None:
    """Rank agents and test each against each, or hold a new run to a baseline."""
    from ato.cli.cohorts import check_fraction, enforce, terminal_width, warn
    from ato.results.baselines import BaselineGate
    from ato.results.cohort import read_cohort
    from ato_analysis.compare.gates import Gate
    from ato_analysis.output import terminal
    from ato_analysis.output.serialize import comparison_json
    from ato_aous.files.errors import InputError

    check_fraction("--max-drop", max_drop)
    if max_drop is not None and len(sources) != 2:
        raise InputError("--max-drop needs two sources, the new one and then the baseline: ato compare NEW BASE")

    cohort = read_cohort(sources, labels, warn)
    comparison, warnings = cohort.comparison, cohort.warnings
    gates: list[Gate] = []
    if max_drop is not None:
        new, base = cohort.sources
        gates, unmatched = BaselineGate(base, max_drop).check(new)
        warnings += unmatched
        for note in unmatched:
            warn(note)

    if as_json:
        document = comparison_json(comparison) | {"warnings": warnings, "gates": list(map(asdict, gates))}
        print(json.dumps(document, indent=2, allow_nan=False))
    else:
        terminal.show(terminal.comparison_summary(comparison, width=terminal_width()))
    enforce(gates)
