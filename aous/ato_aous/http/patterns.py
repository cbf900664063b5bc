"""Patterns that users write. RE2 runs in linear time, so no pattern can run away."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import re2

from ato_aous.files.schema import Invalid
from ato_aous.http.paths import MISSING

MAX_LENGTH = 2_000
MAX_MEMORY = 2 * 2**20


@lru_cache(maxsize=512)
def compiled(pattern: str, *, ignore_case: bool = False, groups: bool = True) -> Any:
    """An RE2 pattern over bytes, in which a dot matches line ends too."""
    if len(pattern) > MAX_LENGTH:
        raise Invalid(f"the pattern is longer than the limit of {MAX_LENGTH:,} characters")
    options = re2.Options()
    options.log_errors = False
    options.max_mem = MAX_MEMORY
    options.dot_nl = True
    options.never_capture = not groups
    options.case_sensitive = not ignore_case
    try:
        return re2.compile(_bytes(pattern), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise Invalid(f"not an RE2 pattern ({cause}); RE2 has no look-around and no back-references") from None


def searcher(pattern: str, *, ignore_case: bool = False) -> Callable[[str], bool]:
    """Whether the pattern occurs anywhere in a text."""
    search = compiled(pattern, ignore_case=ignore_case, groups=False).search
    return lambda text: search(text.encode("utf-8", "replace")) is not None


def extract(pattern: Any, text: str) -> Any:
    """Of the first match, the first group that took part, or all of it if there is none. MISSING without a match."""
    if (found := pattern.search(_bytes(text))) is None:
        return MISSING
    return _text(next((group for group in found.groups() if group is not None), found[0]))


def substitute(pattern: Any, text: str, replacement: Callable[[list[str]], str]) -> str:
    """Replaces every match. `replacement` gets the match and then its groups."""

    def replace(found: Any) -> bytes:
        return _bytes(replacement([_text(part or b"") for part in (found[0], *found.groups())]))

    return _text(pattern.sub(replace, _bytes(text)))


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _text(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")
