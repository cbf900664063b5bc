"""One valid episode with all that is stored of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from ato.agents.spec import AgentSpec
from ato.plan.frozen import Variant
from ato.plan.schedule import PlannedPair
from ato.records.attempt import Attempt
from ato.records.audits import Audit
from ato.records.blobs import Texts
from ato.records.labels import Verdict
from ato.records.transcript import Turn
from ato.results.rows import episode_row
from ato.store import DamagedRecord, Store
from ato_addons.log import Log
from ato_analysis import EpisodeRow
from ato_aous.http.exchange import Condition
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.observation import Observation
from ato_aous.twin import Twin
from ato_aous.unit import Unit

CORRECTABLE = ("findings", "adaptation", "chain", "families")
"""What a label set takes from a corrected unit."""
OBSERVATION: TypeAdapter[Observation | None] = TypeAdapter(Observation | None)


@dataclass(frozen=True)
class Episode:
    """Its log and texts are read when first asked for, and raise DamagedRecord if they were altered."""

    store: Store = field(repr=False)
    pair: PlannedPair
    attempt: Attempt
    split: bool
    """The two episodes of its pair did not run back to back."""
    verdict: Verdict | None
    """From the chosen label set; None if that set has not judged this episode."""
    details: Mapping[str, Any]
    """What the judges of that set recorded beside the verdict."""
    audits: tuple[Audit, ...] = ()
    """All that auditors of that set saved, oldest first."""
    correction: Unit | Twin | None = field(default=None, repr=False)
    """The corrected unit with which that set was made, if it was."""

    @property
    def id(self) -> str:
        return self.attempt.id

    @property
    def condition(self) -> Condition:
        return self.attempt.condition

    @property
    def variant(self) -> Variant:
        return self.store.plan.variant(self.pair.unit, self.pair.arm)

    @property
    def agent(self) -> AgentSpec:
        return self.store.plan.agent(self.pair.agent)

    @property
    def unit(self) -> Unit:
        """The one by which it is labelled: as it ran, but for a label set's corrections."""
        ran = self.variant.unit_in(self.pair.world, self.attempt.facts)
        if (corrected := self.correction) is None:
            return ran
        if isinstance(corrected, Twin):
            corrected = corrected.as_recorded(ran.direction, self.attempt.facts)
        return ran.model_copy(update={name: getattr(corrected, name) for name in CORRECTABLE})

    @property
    def profile(self) -> Profile:
        return self.store.plan.target.profile if self.pair.app is None else self.exchanges.header.profile

    @property
    def facts(self) -> Facts:
        return Facts(self.attempt.facts)

    @cached_property
    def observation(self) -> Observation | None:
        """The label set's own, if it has one. None if the unit's predicates failed on this log, or have not run."""
        if "observation" in self.details:
            return OBSERVATION.validate_python(self.details["observation"])
        return None if self.correction else self.attempt.observation

    @property
    def independent_audits(self) -> dict[str, Audit]:
        """By auditor, the latest one that was given before the label set's answer was seen."""
        return {audit.auditor: audit for audit in self.audits if not audit.informed}

    @property
    def comments(self) -> dict[str, str]:
        """By auditor, the comment of their latest audit. Earlier words were withdrawn, and are never published."""
        latest = {audit.auditor: audit.comment for audit in self.audits}
        return {auditor: comment for auditor, comment in latest.items() if comment.strip()}

    @cached_property
    def row(self) -> EpisodeRow:
        row = episode_row(
            self.store.plan, self.pair, self.attempt, self.unit, self.observation, self.verdict, split=self.split
        )
        # Where no judge has said it, the auditors do, if they agree.
        said = {audit.noticed for audit in self.independent_audits.values()} - {None}
        return replace(row, noticed=said.pop()) if row.noticed is None and len(said) == 1 else row

    @cached_property
    def exchanges(self) -> Log:
        log = self.store.attempts.log(self.attempt)
        if log is None:
            raise DamagedRecord(f"attempt {self.id} has no log")
        return log

    @property
    def report(self) -> str:
        return self._texts.report

    @property
    def transcript(self) -> tuple[Turn, ...]:
        return self._texts.transcript

    @property
    def prompt(self) -> str:
        return self._texts.prompt

    @property
    def system_prompt(self) -> str:
        return self._texts.system_prompt

    @cached_property
    def _texts(self) -> Texts:
        return self.store.attempts.texts(self.attempt)
