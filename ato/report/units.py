"""What each unit of a campaign does, and the flaws that its admission accepted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ato.plan.frozen import Variant
from ato.report.design import caps, dose
from ato.report.judged import JudgedCampaign
from ato.units import Certificate, certificates
from ato_analysis.episodes.rows import MAIN
from ato_aous.files.errors import InputError


@dataclass(frozen=True, slots=True)
class UnitCard:
    variant: Variant
    dose: str
    caps: str
    certificate: Certificate | None
    accepted: dict[str, dict[str, str]]
    """By the reason for accepting them: each audit finding's id, and the case in which it was seen."""


def unit_cards(judged: Sequence[JudgedCampaign], damaged: list[str]) -> list[UnitCard]:
    """A certificate that cannot be read joins `damaged`; the plan still says what its unit accepts."""
    issued: list[Certificate] = []
    main: dict[tuple[str, str, str], Variant] = {}
    for campaign in (each.campaign for each in judged):
        try:
            issued += certificates(campaign.folder)
        except InputError as error:
            damaged.append(str(error).replace(f"{campaign.folder}/", ""))
        for variant in campaign.plan.variants:
            if variant.arm == MAIN:
                main[variant.name, variant.listed.digest, caps(variant.budget)] = variant
    return [_card(main[key], issued) for key in sorted(main)]


def _card(variant: Variant, issued: Sequence[Certificate]) -> UnitCard:
    certificate = next((each for each in issued if each.digest == variant.listed.digest), None)
    accepted: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for finding, detail, reason in _findings(variant, certificate):
        accepted[reason][finding] = detail
    return UnitCard(variant, dose(variant), caps(variant.budget), certificate, dict(accepted))


def _findings(variant: Variant, certificate: Certificate | None) -> Iterator[tuple[str, str, str]]:
    seen = {finding.id: finding.detail for finding in certificate.findings} if certificate else {}
    for accepted in variant.unit.accepted:
        unseen = "The audit did not see this on this target." if certificate else ""
        yield accepted.finding, seen.get(accepted.finding, unseen), accepted.reason
