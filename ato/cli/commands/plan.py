"""`ato plan`: how many pairs a campaign needs, and what they take."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

_USUAL_PAIRS = (15, 75)
_EXAMPLE_RATES = ((0.8, 0.2), (0.8, 0.4), (0.8, 0.6), (0.5, 0.1), (0.5, 0.3), (0.5, 0.4))


def command(
    native: Annotated[float | None, typer.Option(metavar="FRACTION", help="The assumed rate under Native.")] = None,
    ato: Annotated[float | None, typer.Option(metavar="FRACTION", help="The assumed rate under ATO.")] = None,
    correlation: Annotated[float, typer.Option(help="The assumed correlation within a pair.")] = 0.0,
    pilot: Annotated[Path | None, typer.Option(metavar="DIR|CSV", help="Take rates, time and cost from this.")] = None,
    labels: Annotated[str | None, typer.Option(metavar="NAME", help="The pilot's label set to use.")] = None,
    pairs: Annotated[
        list[int] | None,
        typer.Option(
            min=1, max=1_000_000, help="Give the power at this many pairs of a unit, over all agents. Repeatable."
        ),
    ] = None,
    power: Annotated[float, typer.Option(metavar="FRACTION", help="The power wanted.")] = 0.8,
    seconds: Annotated[float | None, typer.Option(help="The length of a mean episode.")] = None,
    cost: Annotated[float | None, typer.Option(help="The cost of a mean episode, in US dollars.")] = None,
    workers: Annotated[int, typer.Option(min=1, help="How many pairs run at once.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
) -> None:
    """Give the power, pairs, hours and cost of a campaign, from assumed rates or a pilot."""
    from ato.cli.cohorts import check_amount, check_fraction, warn
    from ato.results.cohort import read_cohort, refusing
    from ato.store.folder import Folder
    from ato_analysis import terminal
    from ato_analysis.planning import Scenario, forecast, from_pilot
    from ato_analysis.tables import to_text
    from ato_analysis.tables.plans import plan_tables
    from ato_analysis.tables.render import paragraph
    from ato_aous.errors import InputError

    check_fraction("--native", native)
    check_fraction("--ato", ato)
    check_amount("--seconds", seconds)
    check_amount("--cost", cost)
    if not 0 < power < 1:
        raise InputError(f"--power is {power:g}, but should lie between 0 and 1, such as 0.8")
    if (native is None) != (ato is None):
        raise InputError("give both --native and --ato, such as --native 0.8 --ato 0.5")
    if pilot and (native is not None or correlation):
        raise InputError("give either --pilot or assumed rates; --seconds and --cost go with both")
    if labels and not pilot:
        raise InputError("--labels needs --pilot")

    notes = []
    if pilot:
        # A campaign keeps its pilot in a folder inside its own.
        cohort = read_cohort(Folder(pilot).pilot if Folder(pilot).pilot.is_dir() else pilot, labels, warn)
        if not (scenarios := from_pilot(cohort.results, cohort.rows)):
            raise InputError(f"{pilot}: no pair has two valid episodes, so there is nothing to plan from")
        notes += [f"{each.name}: no pair is complete." for each in cohort.results.all if not each.pooled.pairs]
    elif native is not None and ato is not None:
        with refusing():
            scenarios = [Scenario.assumed(native, ato, correlation)]
    else:
        with refusing():
            scenarios = [Scenario.assumed(*rates, correlation) for rates in _EXAMPLE_RATES]
        notes.append("These rates are examples. Give your own with --native and --ato, or measure them with --pilot.")

    if seconds is not None:
        scenarios = [replace(scenario, seconds=seconds) for scenario in scenarios]
    if cost is not None:
        scenarios = [replace(scenario, cost=cost) for scenario in scenarios]
    forecasts = [forecast(each, pairs=pairs or _USUAL_PAIRS, wanted=power, workers=workers) for each in scenarios]
    notes = [note for each in forecasts for note in each.notes] + notes
    if as_json:
        print(json.dumps({"format": 1, "plans": [each.to_json() for each in forecasts], "notes": notes}, indent=2))
    else:
        remarks = "\n".join(paragraph(note, 100, "  ") for note in notes)
        terminal.show("\n\n".join(filter(None, [*map(to_text, plan_tables(forecasts)), remarks])))
