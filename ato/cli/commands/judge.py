from pathlib import Path
from typing import Annotated

import typer

from ato.cli import judge_options as options


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")],
    models: options.Models = None,
    base_url: options.BaseUrl = None,
    judges: options.JudgesFile = None,
    judge: options.JudgeFunction = None,
    units: Annotated[
        list[str] | None,
        typer.Option("--unit", metavar="UNIT", help="A corrected unit file, by which the stored logs are read again."),
    ] = None,
    labels: Annotated[
        str | None, typer.Option(metavar="NAME", help="The label set to make or resume. Default: named by its judges.")
    ] = None,
    max_cost: options.MaxCost = None,
    workers: options.Workers = 4,
    reports_only: Annotated[bool, typer.Option("--reports-only", help="Leave out the trajectory judges.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Take no cached answer from another label set.")] = False,
    estimate_only: options.EstimateOnly = False,
    yes: options.Yes = False,
    list_sets: Annotated[bool, typer.Option("--list", help="List the label sets, and judge nothing.")] = False,
    compare: Annotated[
        tuple[str, str] | None, typer.Option(metavar="NAME NAME", help="List what flipped between two label sets.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Label a campaign's episodes again, with models, your own judge or the rule judge. No agent is run."""
    import json
    import shlex
    from dataclasses import asdict

    from ato.campaign.runlog import say
    from ato.cli import label_sets
    from ato.cli.judges import confirm_spending
    from ato.judging.judges.choice import JudgeOptions, choose_panel
    from ato.judging.run import Judging
    from ato.judging.sets import compare as comparing
    from ato.judging.sets.summary import summarize
    from ato.results import Campaign, load
    from ato_analysis.output.terminal import show

    panel = choose_panel(models or (), base_url, judges)
    chosen = JudgeOptions(labels, panel, judge, units or (), max_cost, reports_only, fresh, estimate_only)
    with load(folder) as campaign:
        if list_sets:
            return show(label_sets.listing(campaign, as_json=as_json))
        if compare:
            return show(label_sets.flips(comparing.compare(campaign, *compare), as_json=as_json))
        judging = Judging(campaign, chosen)
        if estimate_only:
            estimate = judging.estimate()
            document = {"labels": judging.name, "episodes": judging.pending, **asdict(estimate)}
            text = f'Estimate for {judging.pending} episodes of the label set "{judging.name}": {estimate}.'
            return show(json.dumps(document, indent=2) if as_json else text)

        which = shlex.join([str(folder), "--labels", judging.name])
        resume = f"Every answer so far is kept. Resume with: ato judge {which}"
        try:
            done = judging.run(workers, lambda: confirm_spending(judging.cap, yes=yes))
        except KeyboardInterrupt:
            say(f"Interrupted. {resume}")
            raise typer.Exit(130) from None
        show(label_sets.outcome(summarize(Campaign(campaign.store, done.labels)), done, as_json=as_json))
    if done.halted:
        say(f"Stopped: {done.halted}. {resume}" + (" --max-cost DOLLARS" if judging.cap else ""))
        raise typer.Exit(1)
    return say(f"Next: ato report {which}")
