"""One run of a campaign, from its file to its last episode. The same call again resumes."""

import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from sqlalchemy.exc import OperationalError

from ato.campaign import lock, preflight
from ato.campaign.coordinator import Coordinator, recover
from ato.campaign.dispatch import Dispatcher
from ato.campaign.errors import RunFailed
from ato.campaign.local import LocalPool
from ato.campaign.messages import Pool, WorkerSetup
from ato.campaign.progress import RunProgress, plain, say
from ato.campaign.resources import Resources
from ato.campaign.tally import CampaignTally
from ato.plan.freeze import LoadedCampaign
from ato.plan.frozen import Plan
from ato.plan.schedule import Schedule
from ato.records.attempt import Attempt
from ato.records.endings import Ending
from ato.store import Store
from ato.store.folder import Folder
from ato_aous.errors import InputError

_SHOWN_CHANGES = 6
_REMEDIES = {Ending.NO_CREDIT: "Add credit", Ending.BAD_KEY: "Set a working key"}


@contextmanager
def run_campaign(design: LoadedCampaign, out: Path, resources: Resources) -> Iterator[list[str]]:
    """Runs what is missing, and yields why the campaign is still not complete: nothing, if it is.

    The folder stays locked during the block, for writing the results.
    """
    folder = Folder(out)
    resuming = folder.manifest.exists()
    if not resuming:
        _refuse_to_overwrite(folder)
        design = _with_provenance(design, folder, resources)
    with lock.exclusive(folder) as spool_lock:
        # Asked again, because another run may have made the store before this one had the lock.
        opener = _reopen if folder.manifest.exists() else _create
        try:
            with opener(design, folder, resources) as store, lock.exclusive_store(store):
                yield _complete(store, design, resources, spool_lock, resuming=resuming)
        except OperationalError as error:
            raise RunFailed(f"the store failed ({error.orig}). Run the same command again to resume.") from None


def _complete(
    store: Store, design: LoadedCampaign, resources: Resources, spool_lock: int, *, resuming: bool
) -> list[str]:
    if saved := sum(attempt.settles for attempt in recover(store)):
        say(f"Finished episodes that the last run had not yet stored, and that were recovered: {saved}")
    schedule = Schedule(store.plan, _blocks(store, design.plan.pairs))
    tally = CampaignTally.of(store, schedule)
    if len(tally.closed) >= len(schedule):
        say("Every pair has run already.")
        return []
    if resuming:
        _refuse_changes(store, _with_provenance(design, store.folder, resources).plan)
        preflight.prepare(design.plan)
    if design.plan.pairs > store.blocks():
        say(f"Extending from {store.blocks()} to {design.plan.pairs} pairs; the pooled test is now exploratory.")
        store.add_event("extended", pairs=design.plan.pairs)
    # The target may have moved since the plan was frozen; its meaning has not.
    setup = WorkerSetup(store.plan.model_copy(update={"target": design.plan.target}), design.base)
    with closing(_pool(setup, store.folder, resources, spool_lock, len(schedule) - len(tally.closed))) as pool:
        return _run(store, design, schedule, tally, pool)


def _run(store: Store, design: LoadedCampaign, schedule: Schedule, tally: CampaignTally, pool: Pool) -> list[str]:
    say(f"Running {len(schedule) - len(tally.closed)} pairs on {store.plan.target.label} into {store.folder.path}")
    limits = design.limits
    libraries = preflight.libraries(design.plan)
    store.add_event(
        "started", version=design.plan.version, libraries=libraries, workers=pool.size, limits=limits.model_dump()
    )
    dispatcher = Dispatcher(schedule, limits, tally, store.attempts.of_pair)
    with RunProgress(tally, 2 * len(schedule) // len(store.plan.agents)) as progress:
        coordinator = Coordinator(store, dispatcher, pool, progress)
        with _interrupting(coordinator):
            coordinator.run()
    if tally.settled.total() >= 2 * len(schedule):
        return []
    reasons = [_pause(agent, attempt) for agent, attempt in dispatcher.paused.items()]
    if coordinator.interrupted:
        reasons.append("The run was interrupted.")
    if dispatcher.halted:
        reasons.append(f"The run halted: {plain(dispatcher.halted)}")
    if dispatcher.out_of_money:
        reasons.append(
            f"${tally.charged:,.2f} of ${limits.money:,.2f} is used; the next pair does not fit. Raise limits.money."
        )
    reasons = reasons or [f"Some episodes were void {limits.retries + 1} times; `ato status` lists the faults."]
    coordinator.note("stopped", reasons=reasons)
    return reasons


def _pause(agent: str, attempt: Attempt) -> str:
    remedy = _REMEDIES.get(attempt.ending, "Wait for the provider")
    return f'Agent "{agent}" is paused by {attempt.ending} ({plain(attempt.detail)}). {remedy}, then resume.'


def _refuse_to_overwrite(folder: Folder) -> None:
    if folder.path.exists() and not folder.path.is_dir():
        raise InputError(f"{folder.path} is a file; --out names a folder")
    for path in (folder.episodes, folder.path / "report.html"):
        if path.exists():
            raise InputError(f"{path} belongs to no campaign in that folder and would be lost; choose another --out")


def _with_provenance(design: LoadedCampaign, folder: Folder, resources: Resources) -> LoadedCampaign:
    arguments = design.plan, design.base, [folder.path.absolute(), design.file, *design.unit_files.values()]
    if cluster := resources.cluster:
        if (theirs := cluster.agree("the version of ato", preflight.installed_version)) != design.plan.version:
            raise InputError(f"the workers have ato {theirs}, and this machine has {design.plan.version}")
        provenance = cluster.agree("the agents' programs", preflight.check_agents, *arguments)
    else:
        provenance = preflight.check_agents(*arguments)
    return replace(design, plan=design.plan.model_copy(update={"provenance": provenance}))


def _create(design: LoadedCampaign, folder: Folder, resources: Resources) -> Store:
    # Checked first, so that a unit which fails can be mended and run into the same folder.
    preflight.check_target(design, folder.path)
    return Store.create(folder.path, design.plan, resources.store)


@contextmanager
def _reopen(design: LoadedCampaign, folder: Folder, resources: Resources) -> Iterator[Store]:
    if resources.store and folder.read_manifest().store is None:
        raise InputError(f"{folder.path} keeps its store in {folder.database.name}; leave out --store")
    with Store.open(folder.path, resources.store) as store:
        # Keys and programs are looked for only if there is something left to run.
        _refuse_changes(store, design.plan.model_copy(update={"provenance": store.plan.provenance}))
        yield store


def _refuse_changes(store: Store, plan: Plan) -> None:
    if changes := store.plan.changes(plan):
        more = f"; and {len(changes) - _SHOWN_CHANGES} more" if len(changes) > _SHOWN_CHANGES else ""
        raise InputError(
            f"{store.folder.path} holds a campaign with another plan: {'; '.join(changes[:_SHOWN_CHANGES])}{more}. "
            "Undo that to resume, or choose another --out"
        )


def _blocks(store: Store, pairs: int) -> int:
    if pairs < store.blocks() and pairs != store.plan.pairs:
        raise InputError(
            f"{store.folder.path} holds a campaign with another plan: pairs was {store.blocks()} and is now {pairs}. "
            "A campaign can grow but not shrink; choose another --out"
        )
    return max(pairs, store.blocks())


def _pool(setup: WorkerSetup, folder: Folder, resources: Resources, spool_lock: int, pairs: int) -> Pool:
    if resources.cluster:
        return resources.cluster.pool(min(pairs, resources.workers or resources.cluster.threads), setup)
    return LocalPool(min(pairs, resources.workers or 1), setup, folder.spool, [spool_lock])


@contextmanager
def _interrupting(coordinator: Coordinator) -> Iterator[None]:
    """The first signal winds the run up. A second ends it at once, which the spool makes safe."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(number: int, _: object) -> None:
        coordinator.interrupted = True
        signal.signal(number, signal.SIG_DFL)

    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup the hang-up is ignored, and must stay so.
    numbers += [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN)
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
