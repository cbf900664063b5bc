"""What each unit of a campaign does, and the flaws that its admission accepted."""

from collections.abc import Iterator
from dataclasses import dataclass

from ato.design.plan import Variant
from ato.report.methods import caps, dose
from ato.results import Campaign
from ato_analysis.rows import MAIN


@dataclass(frozen=True, slots=True)
class AcceptedFinding:
    id: str
    reason: str
    detail: str = ""


@dataclass(frozen=True, slots=True)
class UnitCard:
    variant: Variant
    dose: str
    caps: list[str]
    accepted: list[AcceptedFinding]


def unit_cards(campaign: Campaign) -> Iterator[UnitCard]:
    for name in sorted({variant.name for variant in campaign.plan.variants}):
        arms = [variant for variant in campaign.plan.variants if variant.name == name]
        variant = min(arms, key=lambda arm: arm.arm != MAIN)
        accepted = [AcceptedFinding(each.finding, each.reason) for each in variant.unit.accepted]
        yield UnitCard(variant, dose(variant), caps(variant.budget), accepted)
