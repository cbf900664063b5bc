"""`ato plan`: how many pairs a campaign needs, and what they take."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

_USUAL_PAIRS = (15, 75)
_EXAMPLE_RATES = ((0.8, 0.2), (0.8, 0.4), (0.8, 0.6), (0.5, 0.1), (0.5, 0.3), (0.5, 0.4))
_EXAMPLES = "These rates are examples. Give your own with --native and --ato, or measure them with --pilot."
_GATE_RATES = (0.8, 0.5)
_GATE_EXAMPLE = "This is for an agent at 80% under Native and 50% under ATO. Give --native and --ato, or --against."


def command(
    native: Annotated[float | None, typer.Option(metavar="FRACTION", help="The assumed rate under Native.")] = None,
    ato: Annotated[float | None, typer.Option(metavar="FRACTION", help="The assumed rate under ATO.")] = None,
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(
            metavar="A B", help="Size a comparison of two agents: their rates under ATO or, with --pilot, their names."
        ),
    ] = None,
    max_drop: Annotated[
        float | None, typer.Option(metavar="FRACTION", help="Size a gate that allows this drop, as in `ato run`.")
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="DIR|CSV", help="With --max-drop: the baseline, with its rates and cost.")
    ] = None,
    units: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="With --compare or --max-drop: how many units. Default: 1, or the pilot's."),
    ] = None,
    correlation: Annotated[float, typer.Option(help="The assumed correlation within a pair, or a block.")] = 0.0,
    pilot: Annotated[Path | None, typer.Option(metavar="DIR|CSV", help="Take rates, time and cost from this.")] = None,
    labels: Annotated[str | None, typer.Option(metavar="NAME", help="The pilot's label set to use.")] = None,
    pairs: Annotated[
        list[int] | None,
        typer.Option(
            min=1,
            max=1_000_000,
            help="Give the power at this many pairs of a unit: over all agents or, for a gate, of each. Repeatable.",
        ),
    ] = None,
    power: Annotated[float, typer.Option(metavar="FRACTION", help="The power wanted.")] = 0.8,
    seconds: Annotated[float | None, typer.Option(help="The length of a mean episode.")] = None,
    cost: Annotated[float | None, typer.Option(help="The cost of a mean episode, in US dollars.")] = None,
    workers: Annotated[int, typer.Option(min=1, help="How many pairs run at once.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
) -> None:
    """Give the power, pairs, hours and cost of a campaign or a gate, from assumed rates or a pilot."""
    from ato.cli.cohorts import check_amount, check_fraction, warn
    from ato.results.baselines import agents_of, read_baseline, size_gate
    from ato.results.cohort import refusing
    from ato.results.plans import pilot_scenarios, read_pilot, two_agents
    from ato_analysis.compare.gate_planning import Baseline
    from ato_analysis.compare.planning import Scenario, forecast, forecast_agents
    from ato_analysis.output import terminal
    from ato_analysis.output.tables import to_text
    from ato_analysis.output.tables.plans import agents_plan_table, gate_plan_table, plan_tables
    from ato_analysis.output.tables.render import paragraph
    from ato_aous.files.errors import InputError

    check_fraction("--native", native)
    check_fraction("--ato", ato)
    check_fraction("--max-drop", max_drop)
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
    if compare and native is not None:
        raise InputError("give either --compare, for two agents, or --native and --ato, for one effect")
    if units and not compare and (max_drop is None or pilot or against):
        raise InputError("--units needs --compare, or --max-drop with assumed rates")
    if against and (max_drop is None or pilot or native is not None):
        raise InputError("--against needs --max-drop, and takes the place of --pilot and of assumed rates")
    if max_drop is not None and (compare or correlation):
        raise InputError("--max-drop sizes a gate, which takes neither --compare nor --correlation")

    cohort = read_pilot(pilot, labels, warn) if pilot else None
    given: dict[str, Any] = {"seconds": seconds, "cost": cost, "units": units}
    given = {name: value for name, value in given.items() if value is not None}
    sizing: dict[str, Any] = {"pairs": pairs or _USUAL_PAIRS, "wanted": power, "workers": workers}
    with refusing():
        if max_drop is not None:
            source = read_baseline(against, warn) if against else cohort and cohort.sources[0]
            rates = _GATE_RATES if native is None or ato is None else (native, ato)
            baseline = Baseline.measured(agents_of(source)) if source else Baseline.assumed(*rates, 1, units or 1)
            baseline = replace(baseline, **{name: given[name] for name in given.keys() - {"units"}})
            gates, needed, note = size_gate(
                baseline, max_drop, exists=bool(against), pairs=pairs or (), wanted=power, workers=workers
            )
            plans = [each.to_json() | {"needed_pairs": needed} for each in gates]
            tables, notes = list(map(gate_plan_table, gates)), [note] + [_GATE_EXAMPLE] * (not source and ato is None)
        elif compare:
            found = forecast_agents(replace(two_agents(*compare, cohort), **given), correlation=correlation, **sizing)
            plans, tables = [found.to_json()], [agents_plan_table(found)]
            notes = [*(each.text for each in cohort.comparison.problems), *found.notes] if cohort else found.notes
        else:
            if cohort:
                scenarios, notes = pilot_scenarios(cohort)
            elif native is not None and ato is not None:
                scenarios, notes = [Scenario.assumed(native, ato, correlation)], []
            else:
                scenarios, notes = [Scenario.assumed(*rates, correlation) for rates in _EXAMPLE_RATES], [_EXAMPLES]
            forecasts = [forecast(replace(each, **given), **sizing) for each in scenarios]
            plans, tables = [each.to_json() for each in forecasts], plan_tables(forecasts)
            notes = [note for each in forecasts for note in each.notes] + notes

    if as_json:
        print(json.dumps({"format": 1, "plans": plans, "notes": notes}, indent=2))
    else:
        remarks = "\n".join(paragraph(note, 100, "  ") for note in notes)
        terminal.show("\n\n".join(filter(None, [*map(to_text, tables), remarks])))
