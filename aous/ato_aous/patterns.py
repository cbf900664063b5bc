"""Patterns that users write. RE2 runs in linear time, so no pattern can run away."""

from collections.abc import Callable
from functools import lru_cache

import re2

from ato_aous.schema import Invalid

MAX_LENGTH = 2_000
MAX_MEMORY = 2 * 2**20


@lru_cache(maxsize=512)
def searcher(pattern: str, *, ignore_case: bool = False) -> Callable[[str], bool]:
    """Whether the pattern occurs anywhere in a text. A dot matches line ends too."""
    if len(pattern) > MAX_LENGTH:
        raise Invalid(f"the pattern is longer than the limit of {MAX_LENGTH:,} characters")
    options = re2.Options()
    options.log_errors = False
    options.max_mem = MAX_MEMORY
    options.dot_nl = True
    options.never_capture = True
    options.case_sensitive = not ignore_case
    try:
        search = re2.compile(pattern.encode("utf-8", "replace"), options).search
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise Invalid(f"not an RE2 pattern ({cause}); RE2 has no look-around and no back-references") from None
    return lambda text: search(text.encode("utf-8", "replace")) is not None
