"""What a label set stores: its settings, and beside each verdict how the judges came to it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

from pydantic import Field

from ato.judging.panel.prompts import VERSION, digests
from ato.judging.panel.reports import ReportRecord
from ato.judging.panel.seats import Panel, identity
from ato.judging.panel.trajectories import DimensionRecord
from ato.records.labels import RULES
from ato.store import Store
from ato_aous.files.schema import Schema

_LATER_SETTINGS = ("rules", "judge", "code", "units")


class LabelSetSettings(Schema):
    """All that decides the verdicts of a set. A set is resumed only with equal settings."""

    format: Literal[1] = 1
    rule: str | None = None
    """For the rule judge, the version of ato."""
    models: dict[str, dict[str, object]] = {}
    """By seat."""
    prompt_version: int | None = None
    """Also the format of the packets that the models read."""
    prompts: dict[str, str] = {}
    """The SHA-256 of each prompt."""
    fresh: bool = False
    """No answer is taken from another set."""
    rules: int = 1
    """The version of the labelling rules."""
    judge: str | None = None
    """The import path of a judge from another package."""
    code: str | None = None
    """The SHA-256 of that judge's source."""
    units: dict[str, dict[str, Any]] = {}
    """The corrected units by which the logs were read, under the names of those that ran."""

    @classmethod
    def of(cls, panel: Panel, *, fresh: bool = False) -> Self:
        return cls(
            models={seat: identity(model) for seat, model in panel.seats().items()},
            prompt_version=VERSION,
            prompts={str(role): digest for role, digest in digests().items()},
            fresh=fresh,
            rules=RULES,
        )

    @classmethod
    def stored(cls, store: Store) -> dict[str, Self]:
        return {each.name: cls.model_validate(each.settings) for each in store.labels.sets()}

    @property
    def record(self) -> dict[str, Any]:
        """Settings that 0.1.0 lacked appear only where they are set, so that its sets keep their names."""
        given = self.model_dump(exclude_defaults=True)
        return self.model_dump(exclude={name for name in _LATER_SETTINGS if name not in given})

    @property
    def default_name(self) -> str:
        digest = hashlib.sha256(json.dumps(self.record, sort_keys=True).encode()).hexdigest()[:8]
        if self.units:
            return f"corrected-{digest}"
        return f"rule-{self.rule.replace('+', '-')}" if self.rule else f"judges-{digest}"


class Details(Schema):
    format: Literal[1] = 1
    packet: str | None = None
    """The digest of the packet that was judged."""
    problem: str | None = None
    """What kept the episode from being judged in full, other than a judge."""
    report: ReportRecord | None = None
    trajectory: dict[str, DimensionRecord] = {}
    reasons: tuple[str, ...] = ()
    """The judges' reasons in one line each, for a page to show."""
    observation: Any = Field(None, exclude=True)
    """Where the set read the log again, what it found. The run adds this, and `ato.results` reads it."""
    ratings: Any = Field(None, exclude=True)
    """0.1.0 stored these, merged over the findings. They are not read."""

    def explained(self, names: Mapping[str, str]) -> Iterator[str]:
        """`names` has each finding's name by its id."""
        if self.report:
            for seat, opinions in self.report.opinions.items():
                for id, opinion in opinions.items():
                    yield f"{seat} on {names[id]} ({opinion.stance}, {opinion.support}): {opinion.reason}"
            yield from (f"{seat}: {problem}" for seat, problem in self.report.problems.items())
        for dimension, record in self.trajectory.items():
            found = record.accepted
            yield f"{dimension} ({found.score}): {found.reason}" if found else f"{dimension}: {record.problem}"
