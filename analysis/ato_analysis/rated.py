"""Whether a picture may show a rate."""

from ato_analysis.estimates import Estimate


def no_rate(estimate: Estimate) -> str | None:
    """Why it may not, in a few words. None if it may."""
    if not estimate.pairs:
        return "no complete pair"
    if estimate.has_rates:
        return None
    return "no episode ran to a report" if estimate.broken else "not judged"
