"""`ato analyze`: the statistics of campaigns and episodes files."""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer


def command(
    sources: Annotated[
        list[Path], typer.Argument(metavar="DIR|CSV...", help="Campaign folders or episodes files, which are pooled.")
    ],
    labels: Annotated[str | None, typer.Option(metavar="NAME", help="The label set of every campaign.")] = None,
    against: Annotated[Path | None, typer.Option(metavar="DIR|CSV", help="A second cohort to compare with.")] = None,
    against_labels: Annotated[
        str | None, typer.Option(metavar="NAME", help="The second cohort's label set, if not that of --labels.")
    ] = None,
    full: Annotated[bool, typer.Option("--all", help="Print every table, not only the primary ones.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write every table and figure here.")] = None,
    min_retention: Annotated[
        float | None, typer.Option(metavar="FRACTION", help="Exit 1 unless each agent's retention is at least this.")
    ] = None,
    min_native: Annotated[
        float | None, typer.Option(metavar="FRACTION", help="Exit 1 unless each agent verifies this much under Native.")
    ] = None,
    max_false_claims: Annotated[
        float | None, typer.Option(metavar="FRACTION", help="Exit 1 if an agent's false-claim rate may exceed this.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
) -> None:
    """Give the statistics of campaign folders or episodes files."""
    from ato.cli.cohorts import check_fraction, enforce, terminal_width, warn
    from ato.results.cohort import differences, is_campaign, read_cohort
    from ato_analysis.compare.gaps import cohort_gaps
    from ato_analysis.compare.gates import check_gates
    from ato_analysis.episodes.escaping import printable
    from ato_analysis.output import terminal
    from ato_analysis.output.serialize import gaps_json, to_json
    from ato_analysis.output.tables import comparison_table
    from ato_aous.files.errors import InputError

    check_fraction("--min-retention", min_retention)
    check_fraction("--min-native", min_native)
    check_fraction("--max-false-claims", max_false_claims)
    if against_labels and not against:
        raise InputError("--against-labels needs --against")
    if against and against.resolve() in {path.resolve() for each in sources for path in (each, each / "episodes.csv")}:
        raise InputError(f"{against}: --against needs another cohort, since the two are taken to be independent")

    cohort = read_cohort(sources, labels, warn)
    results = cohort.results
    if against and is_campaign(against):
        against_labels = against_labels or labels
    other = read_cohort(against, against_labels, warn) if against else None
    comparison = cohort_gaps(results, other.results) if other else None
    if other and comparison:
        unlike = differences([*cohort.sources[:1], *other.sources])
        comparison = replace(comparison, notes=(*(problem.text for problem in unlike), *comparison.notes))
    gates = check_gates(
        results,
        min_retention=min_retention,
        min_native=min_native,
        max_false_claims=max_false_claims,
        damaged=cohort.damaged,
    )

    if out:
        from ato_analysis.output.paper import write_paper

        try:
            ranking = cohort.comparison if len(cohort.comparison.agents) > 1 else None
            written = write_paper(results, out, [comparison_table(comparison)] if comparison else [], ranking)
        except OSError as error:
            raise InputError(f"{error.filename or out}: {error.strerror}") from error
        print(f"Wrote {len(written)} files to {printable(str(out))}", file=sys.stderr)

    if as_json:
        document = to_json(results) | {"warnings": cohort.warnings, "gates": [asdict(gate) for gate in gates]}
        if other and comparison:
            document |= {"against": to_json(other.results), "comparison": gaps_json(comparison)}
        print(json.dumps(document, indent=2, allow_nan=False))
    else:
        width = terminal_width()
        blocks = [terminal.summary(results, full=full, width=width), terminal.omissions(results, width=width)]
        if comparison:
            blocks.append(terminal.gaps_summary(comparison, width=width))
        terminal.show("\n\n".join(filter(None, blocks)))

    enforce(gates)
