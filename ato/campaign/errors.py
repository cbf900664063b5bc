"""How a run fails when its input was well formed."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ato_analysis.results.results import Results


class RunFailed(Exception):
    """A campaign is not complete, or its pilot failed. The message says why; the same call again resumes.

    `results` are those of the episodes so far, or None if there are none.
    """

    results: "Results | None" = None
