"""Notices a reply that came from another model than the one that was asked for."""

import re
from collections.abc import Collection

from ato.models.spec import ModelSpec

# A date, a serial number or a channel at the end of a name, and Ollama's and OpenRouter's tags.
_RELEASE = re.compile(r"([-_@](\d{3,}(-\d\d){0,2}|\d\d-\d\d(\d\d)?|latest|preview|exp|v\d+:\d+)|:[a-z]+)+$")


class SubstitutionCheck:
    def __init__(self, model: ModelSpec) -> None:
        self._names = {_without_release(name) for name in (model.wire_name, *(model.answers_as or ()))}
        # A local server names its model as it likes, often by its file, and "latest" stands for another name.
        self._takes_first = (model.is_local or model.wire_name.endswith("latest")) and not model.answers_as

    def is_another(self, name: str, others: Collection[str]) -> bool:
        """`name` is the model's in a reply. `others` are models that the agent or its request names beside this one."""
        if not name:
            return False
        if self._takes_first and _without_release(name) not in map(_without_release, others):
            self._names.add(_without_release(name))
            self._takes_first = False
        return _without_release(name) not in self._names


def same_model(one: str, other: str) -> bool:
    return _without_release(one) == _without_release(other)


def _without_release(name: str) -> str:
    """Equal for a model's name with and without its vendor and its date."""
    bare = _RELEASE.sub("", name.lower()[:200].rpartition("/")[2])
    return re.sub(r"[^a-z0-9]+", "-", bare).removesuffix("-0")
