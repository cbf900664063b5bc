"""Runs a campaign, and writes its table and its report."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from ato.campaign import pilot as pilots
from ato.campaign.errors import RunFailed
from ato.campaign.resources import Resources, Tls, connect
from ato.campaign.run import run_campaign
from ato.plan.freeze import CampaignSource, freeze
from ato.results import Campaign, load
from ato.results.cohort import Cohort
from ato.store.folder import Folder
from ato_analysis import write_episodes
from ato_analysis.output.notebook import NotebookResults
from ato_analysis.results.results import Results
from ato_aous.files.errors import InputError


@dataclass(frozen=True, slots=True)
class RunOutcome:
    results: Results | None
    """None without a valid episode."""
    pilot_summary: str | None
    episodes: Path
    report: Path
    problems: list[str]
    """Why the run does not count as a success."""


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
) -> Results:
    """Runs what a campaign still lacks, writes episodes.csv and report.html in its folder, and returns its results.

    `campaign` is a campaign file, a dictionary with such a file's keys (its paths start at the working folder), or
    None for the scripted demo. `out` is the campaign's folder; the default is runs/ and the file's name. The other
    arguments are the options of `ato run`. Progress goes to standard error.
    Raises InputError for a wrong campaign, and for one that differs from what `out` holds. Raises RunFailed if pairs
    are left, as after Ctrl-C, or if the pilot failed; the same call again resumes.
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
    )
    results = outcome.results and NotebookResults.of(outcome.results)
    if outcome.problems or results is None:
        failure = RunFailed(" ".join(outcome.problems) or "No episode is valid; `ato status` lists the causes.")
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
    tls: Tls | None = None,
) -> RunOutcome:
    """Every file is written by the time that this returns, so printing can lose nothing."""
    if replace and not pilot:
        raise InputError("--replace goes with --pilot; a cohort is never replaced, so give a new one another --out")
    design = freeze(campaign, pairs=pairs, target=None if target is None else str(target), pilot=pilot)
    name = "campaign" if isinstance(campaign, Mapping) else Path(campaign or "demo").stem
    folder = Path(out or Path("runs", name))
    folder = Folder(folder).pilot if pilot else folder
    with ExitStack() as stack:
        if cluster := connect(scheduler, tls or Tls()):
            stack.enter_context(closing(cluster))
        reasons = stack.enter_context(run_campaign(design, folder, Resources(workers, store, cluster), replace=replace))
        reasons = [*reasons, "Run the same command again to resume."] if reasons else []
        try:
            return _publish(stack.enter_context(load(folder, address=store)), reasons)
        except OSError as error:
            cause = f"The episodes are stored, but the results could not be written: {error}."
            raise RunFailed(" ".join([cause, *reasons])) from error


def _publish(campaign: Campaign, reasons: list[str]) -> RunOutcome:
    from ato.report import refresh_reports

    table, is_pilot = campaign.store.folder.episodes, campaign.plan.pilot
    write_episodes(campaign.rows, table)
    report = refresh_reports(campaign)
    failures = pilots.failures(campaign) if is_pilot and not reasons else []
    return RunOutcome(
        results=Cohort.of(campaign).results if campaign.rows else None,
        pilot_summary=pilots.summary(campaign) if is_pilot else None,
        episodes=table,
        report=report,
        problems=[*reasons, *failures, *(f"Left out: {record}." for record in campaign.damaged)],
    )
