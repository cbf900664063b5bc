"""What each unit of a campaign does, and the flaws that its admission accepted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ato.plan.frozen import Variant
from ato.report.methods import caps, dose
from ato.results import Campaign
from ato.units import Certificate, certificates
from ato_analysis.rows import MAIN
from ato_aous.errors import InputError


@dataclass(frozen=True, slots=True)
class UnitCard:
    variant: Variant
    dose: str
    caps: list[str]
    certificate: Certificate | None
    accepted: dict[str, dict[str, str]]
    """By the reason for accepting them: each audit finding's id, and the case in which it was seen."""


def unit_cards(campaign: Campaign, damaged: list[str]) -> list[UnitCard]:
    """A certificate that cannot be read joins `damaged`; the plan still says what its unit accepts."""
    try:
        issued = certificates(campaign.folder)
    except InputError as error:
        damaged.append(str(error).replace(f"{campaign.folder}/", ""))
        issued = []
    main = sorted((variant for variant in campaign.plan.variants if variant.arm == MAIN), key=lambda each: each.name)
    return [_card(variant, issued) for variant in main]


def _card(variant: Variant, issued: Sequence[Certificate]) -> UnitCard:
    certificate = next((each for each in issued if each.digest == variant.unit.digest), None)
    accepted: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for finding, detail, reason in _findings(variant, certificate):
        accepted[reason][finding] = detail
    return UnitCard(variant, dose(variant), caps(variant.budget), certificate, dict(accepted))


def _findings(variant: Variant, certificate: Certificate | None) -> Iterator[tuple[str, str, str]]:
    seen = {finding.id: finding.detail for finding in certificate.findings} if certificate else {}
    for accepted in variant.unit.accepted:
        unseen = "The audit did not see this on this target." if certificate else ""
        yield accepted.finding, seen.get(accepted.finding, unseen), accepted.reason
