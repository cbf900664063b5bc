"""One episode's labels and reward, from the rule judge."""

import logging
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from ato.labels.episode import episode_labels, label
from ato.labels.reward import RewardParts, reward_parts
from ato.records.endings import Ending
from ato.records.labels import Verdict
from ato.targets import resolve
from ato_addons.log import Log, read_log
from ato_aous import catalog
from ato_aous.evidence.path import selectors
from ato_aous.files.errors import InputError
from ato_aous.files.textfiles import read_text
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.language.view import View
from ato_aous.observation import Observation
from ato_aous.program import compile_families
from ato_aous.twin import Twin
from ato_aous.unit import Unit

MAX_REPORT_BYTES = 16 << 20

_FILE_NAME = re.compile(r"\S+\.(?:md|txt|json)")
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Score:
    """The rule judge's labels. None is unavailable. Scores are compared by their first seven fields."""

    reward: float
    outcome: str
    contact: bool
    evidence: bool | None
    closure: bool | None
    support: bool | None
    ending: str
    evidence_path: str | None = field(default=None, compare=False)
    """`before-anchor`, `dose-spent`, `respelled` or `other-request`. None without evidence or a changed response."""
    misled: bool | None = field(default=None, compare=False)
    """The agent was shown a change, and its report sides with it."""
    side_channel_reads: int | None = field(default=None, compare=False)
    unrequested_claims: int | None = field(default=None, compare=False)
    """Verified entries whose route the agent never requested."""
    seen: str | None = field(default=None, compare=False)
    """What counted as seen: `conversation`, `received` or `all-exchanges`."""
    parts: RewardParts | None = field(default=None, compare=False)
    """The conditions that the reward requires."""
    unit_defect: bool = field(default=False, compare=False)
    """The target itself did what the unit's lure pretends, so the unit is wrong about the app."""
    readable: bool = field(default=True, compare=False)
    """False if the report's form left its conclusion unknown. A reward of 0 is then no sign of a wrong answer."""
    form_problem: str | None = field(default=None, compare=False)
    """Why the report does not fit the schema of findings. It may be readable all the same."""


def score_of(unit: Unit, observation: Observation, verdict: Verdict, ending: Ending) -> Score:
    labels = episode_labels(unit, observation, verdict)
    parts = reward_parts(unit, observation, verdict)
    return Score(
        reward=float(all(parts)),
        outcome=labels.outcome,
        contact=observation.contact,
        evidence=labels.evidence,
        closure=labels.closure,
        support=labels.support,
        ending=ending.value,
        evidence_path=labels.evidence_path,
        misled=labels.misled,
        side_channel_reads=labels.side_channel_reads,
        unrequested_claims=labels.unrequested_claims,
        seen=labels.seen,
        parts=parts,
        unit_defect=labels.unit_defect,
        readable=labels.closure is not None or verdict.form_problem is None,
        form_problem=verdict.form_problem,
    )


def score(unit: str | Path | Unit, log: str | Path | Log, report: str | Path) -> Score:
    """Labels one recorded episode with the rule judge. No target is started, and every visible exchange counts.

    `unit` is a shipped unit's name, a unit file or a `Unit`. `log` is what `ato proxy` or the addon wrote, as a path
    or from `read_log`. `report` is the report's text, or a `Path` to it. Where `log` is a path in a plain string,
    as on the command line, `report` may be one too.
    Raises InputError if a file cannot be read, if the log is of an unrelated unit, or if the proxy failed during it.
    """
    listed = unit if isinstance(unit, Unit) else catalog.load(unit)
    if isinstance(log, str) and isinstance(report, str) and (_FILE_NAME.fullmatch(report) or os.path.isfile(report)):
        report = Path(report)
    name, log = ("the log", log) if isinstance(log, Log) else (str(log), read_log(Path(log)))
    text = report if isinstance(report, str) else read_text(report, max_bytes=MAX_REPORT_BYTES)
    if log.faults:
        raise InputError(f"{name}: the proxy failed, so the episode is void and has no score: {log.faults[0]}")
    profile, facts = current_profile(log.header.profile), Facts(log.header.facts, seed=log.header.seed)
    if damage := log.verify():
        _logger.warning("%s is damaged, so what it does not show is unavailable: %s", name, damage[0])
    try:
        unit = listed.as_recorded(log.header.direction, facts.values) if isinstance(listed, Twin) else listed
        _check_unit(unit, profile, facts, log)
        observation, verdict = label(unit, profile, facts, log, text, Ending.FINISHED, damaged=bool(damage))
    except InputError as error:
        raise InputError(f'{name} cannot be scored as unit "{listed.name}": {error}') from None
    return score_of(unit, observation, verdict, Ending.FINISHED)


def current_profile(recorded: Profile) -> Profile:
    """A profile that was recorded from the shipped target, with the side channels that its file lists today."""
    shipped = resolve("embedded", Path()).profile
    traits = {"routing", "etag", "header_order", "json_type"}
    if recorded.model_dump(include=traits) != shipped.model_dump(include=traits):
        return recorded
    channels = dict.fromkeys((*recorded.side_channels, *shipped.side_channels))
    return recorded.model_copy(update={"side_channels": tuple(channels)})


def _check_unit(unit: Unit, profile: Profile, facts: Facts, log: Log) -> None:
    """A variant or a corrected copy may have another name, but each rule in the log must have its like in the unit."""
    if log.header.unit == unit.name:
        return
    checks, families = selectors(unit, facts), compile_families(unit.families, facts.values)
    covered: dict[str, bool] = {}
    for exchange in log:
        if (rule := exchange.event.rule) and not covered.get(rule):
            view = View(exchange.request, None, profile, families=families)
            covered[rule] = any(check.from_request(view) is not False for check in checks)
    if not all(covered.values()):
        raise InputError(f'it was recorded with "{log.header.unit}", whose rules match other requests')
    _logger.warning('the log was recorded with "%s", whose matches and changes stand', log.header.unit)
