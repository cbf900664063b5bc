"""Checks a campaign's records against their hashes and against the design."""

import csv
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from ato.campaign.lock import is_running
from ato.labels.episode import label
from ato.plan.schedule import PlannedPair, Schedule
from ato.records.attempt import Attempt
from ato.records.endings import Validity
from ato.records.labels import RULES
from ato.results import Campaign
from ato.store import DamagedRecord, Store
from ato_addons.log import Log
from ato_analysis import write_episodes
from ato_analysis.stats.wording import counted
from ato_aous.files.errors import InputError
from ato_aous.http.exchange import Condition
from ato_aous.language.facts import Facts

_KEY_COLUMNS = {"pair", "condition", "evidence", "closure", "support"}


@dataclass(slots=True)
class Verification:
    attempts: int = 0
    exchanges: int = 0
    problems: list[str] = field(default_factory=list)
    """Each names its record."""
    skipped: list[str] = field(default_factory=list)


def verify(folder: Path, *, checked: Collection[str] = ()) -> Verification:
    """The logs and texts of the attempts with the `checked` ids are known to be sound, and are not read."""
    found = Verification()
    try:
        with Store.open(folder) as store:
            _check(store, found, checked)
    except DamagedRecord as error:
        found.problems += [str(error)] * (str(error) not in found.problems)
        found.problems.append("the checks could not go on past that")
    except DBAPIError as error:
        found.problems.append(f"the store cannot be read: {error.orig}")
    return found


def _check(store: Store, found: Verification, checked: Collection[str]) -> None:
    running = is_running(store.folder)
    found.problems += [*store.attempts.breaks(), *store.labels.damage(), *store.notes.damage()]
    schedule = Schedule(store.plan, store.blocks())
    fingerprints: defaultdict[object, dict[str | None, str]] = defaultdict(dict)
    unchecked: Counter[str] = Counter()
    for attempts in store.attempts.by_pair(lambda _, message: found.problems.append(message)):
        found.attempts += len(attempts)
        found.exchanges += sum(attempt.exchanges for attempt in attempts)
        if (pair := schedule.find(attempts[0].pair)) is None:
            found.problems.append(f"attempt {attempts[0].id} belongs to no scheduled pair")
            continue
        found.problems += _order_problems(pair, attempts)
        for attempt in attempts:
            if attempt.id not in checked:
                found.problems += _attempt_problems(store, pair, attempt, unchecked)
            if attempt.validity is Validity.VALID and store.plan.target.fresh:
                # A generated app's fingerprint covers the records that its twin is about.
                alike = None if pair.app is None else (pair.app, pair.unit)
                fingerprints[alike].setdefault(attempt.fingerprint, attempt.id)
    for differing in (each for each in fingerprints.values() if len(each) > 1):
        firsts = " and ".join(list(differing.values())[:2])
        found.problems.append(f"attempts {firsts} ran on targets with different fingerprints")
    found.skipped += [f"the labels of {counted(count, 'attempt')} {why}" for why, count in unchecked.items()]
    found.problems += _imbalance(schedule)
    # The table lags behind the store until a run ends, and lacks what the problems above have taken out.
    if not found.problems and not running:
        found.problems += _table_problems(store)


def _order_problems(pair: PlannedPair, attempts: Sequence[Attempt]) -> Iterator[str]:
    sides = tuple(attempt.condition for attempt in attempts if attempt.settles)
    # An unknown error that was later explained as a fault is run again after the other side.
    reopened = any(attempt.error and not attempt.settles for attempt in attempts)
    if len(attempts) == attempts[-1].number and not reopened and sides != pair.order[: len(sides)]:
        yield f"pair {pair.id} ran as {', '.join(sides)} but was scheduled as {', '.join(pair.order)}"


def _imbalance(schedule: Schedule) -> Iterator[str]:
    """Each pair was held to the schedule, so the schedule's balance is that of what ran."""
    lead: Counter[tuple[str, ...]] = Counter()
    for pair in schedule:
        cell = (pair.agent, pair.unit, pair.arm, *filter(None, [pair.world]))
        lead[cell] += 1 if pair.order[0] == "native" else -1
    for cell, excess in lead.items():
        if abs(excess) > 1:
            yield f"{', '.join(cell)}: one condition goes first {abs(excess)} more times than the other"


def _attempt_problems(store: Store, pair: PlannedPair, attempt: Attempt, unchecked: Counter[str]) -> Iterator[str]:
    """`unchecked` counts, by reason, the attempts whose labels cannot be checked."""
    try:
        texts, log = store.attempts.texts(attempt), store.attempts.log(attempt)
    except InputError as error:
        yield str(error)
        return
    if log is None:
        return
    variant = store.plan.variant(pair.unit, pair.arm)
    # The log of a void attempt may have been cut short by the very fault that voided it.
    known = set() if attempt.validity is Validity.VALID else set(log.damaged)
    problems = [str(damage) for damage in log.verify() if damage not in known]
    problems += _changes(log, variant.applied(attempt.condition))
    if attempt.verdict and attempt.verdict.rules != RULES:
        unchecked[f"were not computed again, since version {attempt.verdict.rules} of the rules made them"] += 1
    elif attempt.verdict and not problems:
        facts, unit = Facts(attempt.facts, seed=log.header.seed), variant.unit_in(pair.world, attempt.facts)
        profile = store.plan.target.profile if pair.app is None else log.header.profile
        observation, verdict = label(unit, profile, facts, log, texts.report, attempt.ending, texts.transcript)
        if attempt.redaction == "redacted" and (observation, verdict) != (attempt.observation, attempt.verdict):
            unchecked["rest on text that was redacted after they were computed"] += 1
        elif observation != attempt.observation:
            problems.append("evidence: the stored labels do not follow from the log")
        elif verdict != attempt.verdict:
            problems.append("verdict: the stored labels do not follow from the report")
    yield from (f"attempt {attempt.id}, {problem}" for problem in problems)


def _changes(log: Log, applied: Condition) -> Iterator[str]:
    if log.header.condition != applied:
        yield f"header: the proxy ran under {log.header.condition}, and the plan says {applied}"
    for exchange in log:
        native, visible = log.hashes(exchange.index)
        differs = native != visible and exchange.error is None
        if applied == "native" and (differs or exchange.event.changed):
            yield f"exchange {exchange.index}: a response was changed under Native"
        elif differs and not exchange.event.changed:
            yield f"exchange {exchange.index}: a response was changed, but by no rule"


def _table_problems(store: Store) -> Iterator[str]:
    path = store.folder.episodes
    if not path.is_file():
        return
    with tempfile.TemporaryDirectory() as folder:
        write_episodes(Campaign(store).rows, fresh := Path(folder, path.name))
        expected, written = _cells(fresh), _cells(path)
    # An earlier release wrote fewer columns, and an audit fills in `noticed` after the run.
    columns = set(expected[0]) & set(written[0]) - {"noticed"} if expected and written else set()
    expected, written = ([{name: row[name] for name in columns} for row in rows] for rows in (expected, written))
    if written != expected or (expected and not columns >= _KEY_COLUMNS):
        line = next((n for n, (a, b) in enumerate(zip(written, expected, strict=False), 2) if a != b), None)
        place = f"{path.name}:{line}" if line else path.name
        yield f"{place} differs from the store; the campaign's `ato run` command writes it again"


def _cells(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return list(csv.DictReader(file))
