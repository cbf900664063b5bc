from pathlib import Path
from typing import Annotated

import typer

from ato.cli import judge_options as options


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")],
    models: options.Models = None,
    base_url: options.BaseUrl = None,
    judges: options.JudgesFile = None,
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
    """Label a campaign's episodes again, with model judges or the rule judge. No agent is run."""
    import json
    import shlex
    from dataclasses import asdict

    from ato.campaign.runlog import say
    from ato.cli import label_sets
    from ato.cli.judges import agree_to, check_cap, choose_panel, progress
    from ato.judging import compare as comparing
    from ato.judging.client import check_panel
    from ato.judging.run import Judging, panel_of, settings_of
    from ato.judging.summary import summarize
    from ato.results import Campaign, load
    from ato_analysis.terminal import show
    from ato_aous.errors import InputError

    check_cap(max_cost)
    panel = choose_panel(models or (), base_url, judges)
    with load(folder) as campaign:
        if list_sets:
            return show(label_sets.listing(campaign, as_json=as_json))
        if compare:
            return show(label_sets.flips(comparing.compare(campaign, *compare), as_json=as_json))
        if panel is None and labels and (stored := settings_of(campaign.store, labels)):
            panel, fresh = panel_of(campaign.store, labels), stored.fresh
        if panel is None and (reports_only or fresh or max_cost or estimate_only):
            raise InputError("name the judges with --model or --judges, or a label set to resume with --labels")
        if panel and reports_only:
            panel = panel.for_reports()

        judging = Judging(campaign, panel, labels, cap=max_cost, fresh=fresh)
        say(f'{judging.pending} of {judging.episodes} episodes to judge for the label set "{judging.name}".')
        if estimate_only:
            estimate = judging.estimate()
            document = {"labels": judging.name, "episodes": judging.pending, **asdict(estimate)}
            return show(json.dumps(document, indent=2) if as_json else f"Estimate: {estimate}.")
        if panel is None:
            say("The rule judge labels them. For model judges, give --model or --judges.")
        elif judging.pending:
            check_panel(panel, max_cost)
            if kept := judging.builder.names.kept:
                say(f"warning: these names stay in the packets, since evidence needs the words: {', '.join(kept)}")
            agree_to(judging.estimate(), max_cost, yes=yes)

        which = shlex.join([str(folder), "--labels", judging.name])
        resume = f"Every answer so far is kept. Resume with: ato judge {which}"
        try:
            with progress(judging.pending, "episodes") as advance:
                done = judging.run(workers, advance)
        except KeyboardInterrupt:
            say(f"Interrupted. {resume}" + (f" --max-cost {max_cost:g}" if max_cost else ""))
            raise typer.Exit(130) from None
        show(label_sets.outcome(summarize(Campaign(campaign.store, done.labels)), done, as_json=as_json))
    if done.halted:
        say(f"Stopped: {done.halted}. {resume}" + (" --max-cost DOLLARS" if max_cost else ""))
        raise typer.Exit(1)
    return say(f"Next: ato report {which}")
