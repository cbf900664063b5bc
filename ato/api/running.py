"""Runs a campaign, and writes its table and its report."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ato.campaign import pilot as pilots
from ato.campaign.errors import RunFailed
from ato.campaign.resources import Resources, Tls, connect
from ato.campaign.run import run_campaign
from ato.campaign.runlog import say
from ato.plan.freeze import CampaignSource, freeze
from ato.results import Campaign, load
from ato.results.cohort import Cohort
from ato.store.folder import Folder
from ato_analysis import write_episodes
from ato_analysis.episodes.escaping import printable
from ato_analysis.output.notebook import NotebookResults
from ato_analysis.results.results import Results
from ato_aous.files.errors import InputError

# They import scipy, which a campaign without a gate needs only at its end.
if TYPE_CHECKING:
    from ato.results.baselines import BaselineGate
    from ato_analysis.compare.gates import Gate


@dataclass(frozen=True, slots=True)
class RunOutcome:
    results: Results | None
    """None without a valid episode."""
    pilot_summary: str | None
    episodes: Path
    report: Path
    problems: list[str]
    """Why the run does not count as a success."""
    gates: Sequence["Gate"] = ()
    """With a baseline: the run counts as a success only if all have passed."""


def run(
    campaign: CampaignSource = None,
    *,
    out: str | Path | None = None,
    pairs: int | None = None,
    target: str | Path | None = None,
    workers: int | None = None,
    pilot: bool = False,
    replace: bool = False,
    store: str | None = None,
    scheduler: str | None = None,
    against: str | Path | None = None,
    max_drop: float | None = None,
) -> Results:
    """Runs what a campaign still lacks, writes episodes.csv and report.html in its folder, and returns its results.

    `campaign` is a campaign file, a dictionary with such a file's keys (its paths start at the working folder), or
    None for the scripted demo. `out` is the campaign's folder; the default is runs/ and the file's name. The other
    arguments are the options of `ato run`. Progress goes to standard error.
    Raises InputError for a wrong campaign, and for one that differs from what `out` holds. Raises RunFailed if pairs
    are left, as after Ctrl-C, or if the pilot failed; the same call again resumes. With `against` and `max_drop`, it
    runs until that gate is decided, and raises RunFailed unless the gate passes.
    """
    outcome = run_and_publish(
        campaign,
        out=out,
        pairs=pairs,
        target=target,
        workers=workers,
        pilot=pilot,
        replace=replace,
        store=store,
        scheduler=scheduler,
        against=against,
        max_drop=max_drop,
    )
    results = outcome.results and NotebookResults.of(outcome.results)
    unpassed = [f"Gate {each.status}: {each.reason}." for each in outcome.gates if each.status != "passed"]
    if (problems := [*outcome.problems, *unpassed]) or results is None:
        failure = RunFailed(" ".join(problems) or "No episode is valid; `ato status` lists the causes.")
        failure.results = results
        raise failure
    return results


def run_and_publish(
    campaign: CampaignSource,
    *,
    out: str | Path | None,
    pairs: int | None,
    target: str | Path | None,
    workers: int | None,
    pilot: bool,
    replace: bool,
    store: str | None,
    scheduler: str | None,
    against: str | Path | None = None,
    max_drop: float | None = None,
    tls: Tls | None = None,
) -> RunOutcome:
    """Every file is written by the time that this returns, so printing can lose nothing."""
    if replace and not pilot:
        raise InputError("--replace goes with --pilot; a cohort is never replaced, so give a new one another --out")
    name = "campaign" if isinstance(campaign, Mapping) else Path(campaign or "demo").stem
    folder = Path(out or Path("runs", name))
    folder = Folder(folder).pilot if pilot else folder
    base = _baseline(against, max_drop, folder, pilot=pilot)
    design = freeze(
        campaign,
        pairs=pairs,
        target=None if target is None else str(target),
        pilot=pilot,
        gate=base.frozen if base else None,
    )
    if base and (missing := base.unplanned(design.plan)):
        raise RunFailed(printable(f"The gate is undecided, so nothing was run: {'; '.join(missing)}."))
    with ExitStack() as stack:
        if cluster := connect(scheduler, tls or Tls()):
            stack.enter_context(closing(cluster))
        reasons = stack.enter_context(
            run_campaign(
                design,
                folder,
                Resources(workers, store, cluster),
                replace=replace,
                against=base.agents if base else None,
            )
        )
        reasons = [*reasons, "Run the same command again to resume."] if reasons else []
        try:
            return _publish(stack.enter_context(load(folder, address=store)), reasons, base)
        except OSError as error:
            cause = f"The episodes are stored, but the results could not be written: {error}."
            raise RunFailed(" ".join([cause, *reasons])) from error


def _baseline(
    against: str | Path | None, max_drop: float | None, folder: Path, *, pilot: bool
) -> "BaselineGate | None":
    if against is None and max_drop is None:
        return None
    from ato.results.baselines import BaselineGate, read_baseline

    if against is None or max_drop is None:
        raise InputError("--against and --max-drop go together, as in --against runs/base --max-drop 0.1")
    if not 0 <= max_drop <= 1:
        raise InputError(f"--max-drop is {max_drop:g}, but should be a fraction from 0 to 1, such as 0.1")
    if pilot:
        raise InputError("a pilot is held to no baseline; leave out --pilot or --against")
    if Path(against).resolve() in (folder.resolve(), Folder(folder.resolve()).episodes):
        raise InputError(
            f"{against} is where this run would be stored; give the new run a folder of its own with --out"
        )
    gate = BaselineGate(read_baseline(Path(against), say), max_drop)
    if warning := gate.outdated():
        say(warning)
    return gate


def _publish(campaign: Campaign, reasons: list[str], base: "BaselineGate | None") -> RunOutcome:
    from ato.report import refresh_reports

    table, is_pilot = campaign.store.folder.episodes, campaign.plan.pilot
    write_episodes(campaign.rows, table)
    report = refresh_reports(campaign)
    failures = pilots.failures(campaign) if is_pilot and not reasons else []
    cohort = Cohort.of(campaign)
    gates: list[Gate] = []
    if base:
        gates, notes = base.check(cohort.sources[0])
        for note in (*base.differences(cohort.sources[0]), *notes):
            say(printable(note))
    return RunOutcome(
        results=cohort.results if campaign.rows else None,
        pilot_summary=pilots.summary(campaign) if is_pilot else None,
        episodes=table,
        report=report,
        problems=[*reasons, *failures, *(f"Left out: {record}." for record in campaign.damaged)],
        gates=gates,
    )
