"""How this package refuses its input."""


class CohortError(ValueError):
    """The rows, or what was asked of them, are wrong. The message names the place and the cause."""
