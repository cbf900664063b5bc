from typing import Annotated

import typer

from ato.cli import judge_options as options


def command(
    models: options.Models = None,
    base_url: options.BaseUrl = None,
    judges: options.JudgesFile = None,
    judge: options.JudgeFunction = None,
    max_cost: options.MaxCost = None,
    workers: options.Workers = 4,
    min_right: Annotated[
        float | None, typer.Option(metavar="FRACTION", help="Exit 1 unless this share of all the cases is right.")
    ] = None,
    estimate_only: options.EstimateOnly = False,
    yes: options.Yes = False,
    as_json: options.AsJson = False,
) -> None:
    """Score a judge on reports whose answers are known. Without a model, the rule judge."""
    import json
    from dataclasses import asdict

    from ato.campaign.runlog import say
    from ato.cli.cohorts import check_fraction
    from ato.cli.judges import confirm_spending, table
    from ato.judging.calibration import scoring
    from ato.judging.calibration.cases import load_cases
    from ato.judging.judges.choice import JudgeOptions, choose_panel
    from ato.judging.panel.client import JudgeClient, check_panel
    from ato.judging.panel.costs import CostEstimate, dollars
    from ato.judging.progress import progress
    from ato.judging.run import describe_estimate
    from ato.judging.sets.details import LabelSetSettings
    from ato_analysis.output.terminal import show
    from ato_analysis.stats import wording

    check_fraction("--min-right", min_right)
    chosen = JudgeOptions(panel=choose_panel(models or (), base_url, judges), function=judge, cap=max_cost)
    panel, cases, client = chosen.panel and chosen.panel.for_reports(), load_cases(), JudgeClient(max_cost)
    estimate = scoring.estimate(cases, panel) if panel else CostEstimate()
    if estimate_only:
        return show(json.dumps(asdict(estimate), indent=2) if as_json else f"Estimate: {estimate}.")
    if panel:
        check_panel(panel, max_cost)
        say(describe_estimate(estimate, max_cost))
        confirm_spending(max_cost, yes=yes)
        with progress(len(cases), "cases") as advance:
            result = scoring.score_panel(cases, panel, client, workers, advance)
    else:
        result = scoring.score_function(cases, judge, client, workers) if judge else scoring.score_rule(cases)

    right = sum(each.mark == "right" for each in result.final)
    wrong = [each.case for each in result.final if each.mark == "wrong"]
    if as_json:
        document = {
            "judge": LabelSetSettings.of(panel).record if panel else judge or "rule",
            "answers": "model-labelled",
            "cases": len(cases),
            "scored": len(result.final),
            "right": right,
            "wrong": wrong,
            "spent": client.spending.spent,
            "labels": [{"rater": key[0], "label": key[1], **asdict(each)} for key, each in result.by_label().items()],
            "kinds": {kind: asdict(score) for kind, score in result.by_kind().items()},
            "marks": [asdict(each) for each in result.marked],
        }
        show(json.dumps(document, indent=2))
    elif result.final:

        def cells(score: scoring.CalibrationScore) -> tuple[int | str, ...]:
            interval = wording.span(score.interval, wording.percent) if score.interval else "undefined"
            return score.right, score.wrong, score.unavailable, interval

        columns = ("Right", "Wrong", "Unavailable", "Right if available, 95% interval")
        title = f"{'The panel' if panel else judge or 'The rule judge'} on {len(result.final)} model-labelled cases"
        note = "The cases were written to be hard, so these shares are not the error rate in a campaign."
        by_label = ((*key, *cells(score)) for key, score in result.by_label().items())
        by_kind = ((kind, *cells(score)) for kind, score in result.by_kind().items())
        show(table(title, ("Rater", "Label", *columns), by_label, note) + "\n")
        show(table("Closure and support together, by kind of case", ("Kind", *columns), by_kind) + "\n")
        show("\n  ".join(["Wrong on:", *wrong]) if wrong else "Wrong on none.")
    if panel:
        say(f"Spent: {dollars(client.spending.spent)}.")
    if len(result.final) < len(cases):
        say(f"Stopped after {len(result.final)} of {len(cases)} cases: {client.halted}")
        raise typer.Exit(1)
    if min_right is not None and right < min_right * len(cases):
        say(f"{right} of {len(cases)} cases are right, which is below {min_right:g}.")
        raise typer.Exit(1)
    return None
