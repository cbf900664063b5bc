"""Whether a picture may show a rate."""

from ato_analysis.estimates import Estimate


def no_rate(estimate: Estimate) -> str | None:
    """Why it may not, in a few words. None if it may."""
    if not estimate.pairs:
        return "no complete pair"
    if estimate.broken:
        return "no episode ran to a report"
    return "not judged" if estimate.unjudged else None
