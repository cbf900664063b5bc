"""One run of a campaign, from its file to its last episode. The same call again resumes."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy.exc import OperationalError

from ato.agents.fingerprint import Baseline
from ato.campaign import lock, money, preflight, resumption, target_state
from ato.campaign.coordinator import Coordinator, recover
from ato.campaign.dispatch import Dispatcher
from ato.campaign.errors import RunFailed
from ato.campaign.explanations import explain_errors
from ato.campaign.interrupts import interrupting
from ato.campaign.local import LocalPool
from ato.campaign.messages import Pool, WorkerSetup
from ato.campaign.progress import RunProgress
from ato.campaign.resources import Resources
from ato.campaign.runlog import RunLog, plain
from ato.campaign.tally import CampaignTally
from ato.plan.changes import as_run_here
from ato.plan.freeze import LoadedCampaign, check_money
from ato.plan.frozen import Plan
from ato.plan.schedule import Schedule
from ato.records.attempt import Attempt
from ato.records.endings import Ending, Validity
from ato.store import Store
from ato.store.folder import Folder
from ato_analysis.stats.wording import counted
from ato_aous.files.errors import InputError

# They import scipy, which a campaign without a stopping rule needs only at its end.
if TYPE_CHECKING:
    from ato.campaign.stopping import StoppingRule
    from ato_analysis.compare.regression import Agents

_REMEDIES = {
    Ending.NO_CREDIT: "Add credit",
    Ending.BAD_KEY: "Set a working key",
    Ending.WRONG_MODEL: "Correct that",
    Ending.AGENT_CHANGED: "To measure the changed agent, choose another --out. Otherwise undo the change",
}


@contextmanager
def run_campaign(
    design: LoadedCampaign, out: Path, resources: Resources, *, replace: bool = False, against: "Agents | None" = None
) -> Iterator[list[str]]:
    """Runs what is missing, and yields why the campaign is still not complete: nothing, if it is.

    The folder stays locked during the block, for writing the results. `replace` first moves its campaign aside.
    `against` is the baseline of the plan's gate.
    """
    folder, plan = Folder(out), design.plan
    if replace or not folder.manifest.exists():
        _refuse_to_overwrite(folder)
        check_money(design.limits, plan)
        plan = preflight.with_provenance(plan, design, out, resources)
        if folder.manifest.exists():
            _move_aside(folder)
    with lock.exclusive(folder) as spool_lock, closing(_Run(design, folder, resources, spool_lock, against)) as run:
        try:
            # Asked again, because another run may have made the store before this one had the lock.
            resuming = folder.manifest.exists()
            with run.reopen() if resuming else run.create(plan) as store, lock.exclusive_store(store):
                yield run.resume(store) if resuming else run.begin(store)
        except OperationalError as error:
            raise RunFailed(f"the store failed ({error.orig}). Run the same command again to resume.") from None
        except (RunFailed, InputError) as error:
            run.log.write(f"error: {error}")
            raise


class _Run:
    def __init__(
        self, design: LoadedCampaign, folder: Folder, resources: Resources, spool_lock: int, against: "Agents | None"
    ) -> None:
        self._against = against
        self._design = design
        self._folder = folder
        self._resources = resources
        self._spool_lock = spool_lock
        self._pool: Pool | None = None
        self.log = RunLog(folder.log)

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()

    def create(self, plan: Plan) -> Store:
        self._workers(plan, len(Schedule(plan, plan.pairs)))
        # Checked first, so that a unit which fails can be mended and run into the same folder.
        preflight.check_target(plan, plan.variants, self._design, self._folder.path, self.log)
        return Store.create(self._folder.path, plan, self._resources.store)

    def reopen(self) -> Store:
        folder = self._folder
        if self._resources.store and folder.read_manifest().store is None:
            raise InputError(f"{folder.path} keeps its store in {folder.database.name}; leave out --store")
        return Store.open(folder.path, self._resources.store)

    def begin(self, store: Store) -> list[str]:
        return self._run(store, CampaignTally(Schedule(store.plan, store.plan.pairs)), store.plan)

    def resume(self, store: Store) -> list[str]:
        design, before = self._design, store.plan
        if saved := sum(attempt.settles for attempt in recover(store)):
            self.log.say(f"Finished episodes that the last run had not yet stored, and that were recovered: {saved}")
        plan = resumption.continued_plan(store, design, self._resources)
        tally = CampaignTally.of(store, Schedule(plan, max(design.plan.pairs, store.blocks()), store.ends()))
        if tally.count(Validity.UNEXPLAINED):
            for line in explain_errors(store, tally.schedule, design.plan):
                self.log.say(line)
            tally = CampaignTally.of(store, tally.schedule)
        if not tally.open_pairs:
            self.log.say("Every pair has run already.")
            return []
        resumption.require_same_tools(store, plan)
        check_money(design.limits, plan)
        # Keys and programs are looked for only if there is something left to run.
        here = preflight.with_provenance(as_run_here(plan, design.plan), design, self._folder.path, self._resources)
        preflight.prepare(here)
        draws_apps = plan.target.kind == "generated" and design.plan.pairs > store.blocks()
        if variants := plan.variants[0 if draws_apps else len(before.variants) :]:
            preflight.check_target(here, variants, design, self._folder.path, self.log)
        return self._run(store, tally, plan.model_copy(update={"provenance": here.provenance}))

    def _run(self, store: Store, tally: CampaignTally, plan: Plan) -> list[str]:
        """`plan` has the agents' provenance as this run found it, which may name more files than the stored one."""
        design = self._design
        pool = self._workers(plan, tally.open_pairs)
        plan = plan.model_copy(update={"provenance": plan.provenance | store.plan.provenance})
        with closing(self):
            state = target_state.fingerprint(as_run_here(plan, design.plan))
            resumption.refuse(store, target_state.state_changes(store, state, tally.fingerprints))
            target_state.record(store, design, state)
            self._grow(store, plan)
            return self._dispatch(store, tally, pool, state.digest if state else None)

    def _grow(self, store: Store, plan: Plan) -> None:
        if plan.additions != store.plan.additions:
            cells = counted(len(plan.additions[-1].cells), "combination")
            self.log.say(f"Adding {cells} of agent, unit and arm; the report will say that they ran later.")
        if (plan.additions, plan.list_prices) != (store.plan.additions, store.plan.list_prices):
            store.grow(plan)
        if (pairs := self._design.plan.pairs) > store.blocks():
            self.log.say(f"Extending from {store.blocks()} to {pairs} pairs; the pooled test is now exploratory.")
            store.add_event("extended", pairs=pairs)

    def _workers(self, plan: Plan, pairs: int) -> Pool:
        """The first call starts them and does not wait, so that they start up while the target is checked."""
        if self._pool is None:
            design, workers, cluster = self._design, self._resources.workers, self._resources.cluster
            private = design.private_paths(self._folder.path)
            baselines = {name: Baseline(provenance, private) for name, provenance in plan.provenance.items()}
            setup = WorkerSetup(as_run_here(plan, design.plan), design.base, baselines=baselines)
            if cluster:
                self._pool = cluster.pool(min(pairs, workers or cluster.threads), setup)
            else:
                self._pool = LocalPool(min(pairs, workers or 1), setup, self._folder.spool, [self._spool_lock])
        return self._pool

    def _stopping_rule(self, store: Store, tally: CampaignTally) -> "StoppingRule | None":
        """The plan's, which knows of all that earlier runs did."""
        if not tally.plan.stops_early:
            return None
        from ato.campaign.stopping import StoppingRule

        def on_end(units: Sequence[str], block: int) -> None:
            store.add_event("decided", units=list(units), block=block)
            what = "The gate is decided" if tally.plan.gate else f"The effect of {units[0]} is established"
            self.log.say(f"{what} after {block} of at most {counted(tally.plan.pairs, 'block')}.")

        rule = StoppingRule(tally.schedule, self._against, on_end)
        for attempts in store.attempts.by_pair(lambda pair, damage: None):
            if pair := tally.schedule.find(attempts[0].pair):
                rule.begin(pair)
                if pair.id in tally.closed:
                    rule.finish(pair, attempts)
        return rule

    def _dispatch(self, store: Store, tally: CampaignTally, pool: Pool, fingerprint: str | None) -> list[str]:
        plan, limits = self._design.plan, self._design.limits
        pairs = "at most " * plan.stops_early + counted(tally.open_pairs, "pair")
        self.log.say(f"Running {pairs} on {plan.target.label} into {store.folder.path}")
        for line in money.announcement(tally, limits.money):
            self.log.say(line)
        if limits.money and (beside := money.charged_beside(self._folder, self._resources.store, pilot=plan.pilot)):
            others = "The campaign and earlier pilots" if plan.pilot else "Pilots"
            self.log.say(f"{others} have used ${beside:,.2f} of limits.money.")
            tally.charged += beside
        libraries = preflight.libraries(plan)
        store.add_event(
            "started", version=plan.version, libraries=libraries, workers=pool.size, limits=limits.model_dump()
        )
        dispatcher = Dispatcher(limits, tally, store.attempts.of_pair, self._stopping_rule(store, tally))
        with RunProgress(tally, self.log) as progress:
            coordinator = Coordinator(store, dispatcher, pool, progress, fingerprint)
            with interrupting(coordinator.interrupt):
                coordinator.run()
        if tally.settled.total() >= 2 * len(tally.schedule):
            return []
        reasons = [_pause(agent, attempt) for agent, attempt in dispatcher.paused.items()]
        if coordinator.interrupted:
            reasons.append("The run was interrupted.")
        if dispatcher.halted:
            reasons.append(f"The run halted: {plain(dispatcher.halted)}")
        if dispatcher.out_of_money:
            used = f"${tally.charged:,.2f} of ${limits.money:,.2f} is used"
            reasons.append(f"{used}; the next pair does not fit. Raise limits.money.")
        reasons = reasons or [f"Some episodes were void {limits.retries + 1} times; `ato status` lists the faults."]
        coordinator.note("stopped", reasons=reasons)
        self.log.write(" ".join(reasons))
        return reasons


def _pause(agent: str, attempt: Attempt) -> str:
    remedy = _REMEDIES.get(attempt.ending, "Wait for the provider")
    return f'Agent "{agent}" is paused by {attempt.ending} ({plain(attempt.detail)}). {remedy}, then resume.'


def _refuse_to_overwrite(folder: Folder) -> None:
    if folder.path.exists() and not folder.path.is_dir():
        raise InputError(f"{folder.path} is a file; --out names a folder")
    for path in (folder.episodes, folder.path / "report.html"):
        if path.exists() and not folder.manifest.exists():
            raise InputError(f"{path} belongs to no campaign in that folder and would be lost; choose another --out")


def _move_aside(folder: Folder) -> None:
    """Its episodes were paid for, so they are kept."""
    places = (folder.path.with_name(f"{folder.path.name}-{number}") for number in count(1))
    with lock.exclusive(folder):
        place = folder.path.rename(next(place for place in places if not place.exists()))
    RunLog(Folder(place).log).say(f"The earlier pilot was moved to {place}")
