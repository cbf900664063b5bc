"""What a label set stores: its settings, and beside each verdict how the judges came to it."""

from collections.abc import Iterable, Mapping
from typing import Literal

from ato.judging.panel import prompts
from ato.judging.panel.reports import ReportRecord
from ato.judging.panel.seats import Panel, identity
from ato.judging.panel.trajectories import DimensionRecord
from ato.records.combine import Triple, combine, strongest
from ato.records.labels import FindingVerdict
from ato_aous.schema import Schema

BETWEEN_JUDGES = "judge 1 and judge 2"


class LabelSetSettings(Schema):
    """All that decides the verdicts of a set. A set is resumed only with equal settings."""

    format: Literal[1] = 1
    rule: str | None = None
    """For the rule judge, the version of ato."""
    models: dict[str, dict[str, object]] = {}
    """By seat."""
    prompt_version: int | None = None
    prompts: dict[str, str] = {}
    """The SHA-256 of each prompt."""
    fresh: bool = False
    """No answer is taken from another set."""

    @classmethod
    def of(cls, panel: Panel, *, fresh: bool = False) -> "LabelSetSettings":
        return cls(
            models={seat: identity(model) for seat, model in panel.seats().items()},
            prompt_version=prompts.VERSION,
            prompts={str(role): digest for role, digest in prompts.digests().items()},
            fresh=fresh,
        )


class Rated(Schema):
    """Two raters' words on one label of an episode, as `ato.results` reads them."""

    raters: str
    label: str
    first: bool | str | None
    second: bool | str | None


class Details(Schema):
    format: Literal[1] = 1
    packet: str | None = None
    """The digest of the packet that was judged."""
    problem: str | None = None
    """What kept the episode from being judged in full, other than a judge."""
    report: ReportRecord | None = None
    trajectory: dict[str, DimensionRecord] = {}
    ratings: tuple[Rated, ...] = ()
    reasons: tuple[str, ...] = ()
    """The judges' reasons in one line each, for a page to show."""


def rate(raters: str, first: Iterable[FindingVerdict], second: Iterable[FindingVerdict]) -> tuple[Rated, ...]:
    """By episode, since the findings of one report are not independent items."""
    one, other = _of_episode(list(first)), _of_episode(list(second))
    return tuple(Rated(raters=raters, label=label, first=one[label], second=other[label]) for label in one)


def _of_episode(findings: list[FindingVerdict]) -> Mapping[str, bool | str | None]:
    findings = findings or [FindingVerdict()]
    labels = combine([Triple(None, finding.closure, finding.support) for finding in findings])
    return {"closure": labels.closure, "support": labels.support, "stance": strongest([f.stance for f in findings])}
