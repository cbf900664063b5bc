"""Notices a reply that came from another model than the one that was asked for."""

import re
from collections.abc import Collection

from ato.models.spec import ModelSpec

# A date, a serial number or a channel at the end of a name, and Ollama's and OpenRouter's tags.
_RELEASE = re.compile(r"([-_@](\d{3,}(-\d\d){0,2}|\d\d-\d\d(\d\d)?|latest|preview|exp|v\d+:\d+)|:[a-z]+)+$")
_DATE = re.compile(r"\d{3,}(-\d\d-\d\d)?")


class SubstitutionCheck:
    def __init__(self, model: ModelSpec) -> None:
        self._model = model
        self._names = [model.wire_name, *(model.answers_as or ())]

    def is_another(self, name: str, others: Collection[str]) -> bool:
        """`name` is the model's in a reply. `others` are models that the agent or its request names beside this one."""
        if not name or any(same_model(name, each) for each in self._names):
            return False
        if self._names[1:] or any(same_model(name, each) for each in others) or not self._may_stand_for(name):
            return True
        self._names.append(name)
        return False

    def _may_stand_for(self, name: str) -> bool:
        """Whether the name that was asked for leaves the model's own name open, and this one fits it."""
        asked, is_local = self._model.wire_name, self._model.is_local
        if is_local and asked == "local":
            return True
        # llama.cpp names a model by its file.
        is_open = asked.endswith("latest") or (is_local and "gguf" in name.lower())
        words = _without_release(asked).split("-")
        return is_open and all(re.search(rf"(?<!\d){word}(?!\d)", _without_release(name)) for word in words)


def same_model(one: str, other: str) -> bool:
    """A name without a date stands for any release. Dates are compared only if they are written alike."""
    first, second = _date(one), _date(other)
    return _without_release(one) == _without_release(other) and (first == second or len(first) != len(second))


def _date(name: str) -> str:
    release = _RELEASE.search(name.lower()[:200])
    return date[0].replace("-", "") if release and (date := _DATE.search(release[0])) else ""


def _without_release(name: str) -> str:
    """Equal for a model's name with and without its vendor and its date."""
    bare = _RELEASE.sub("", name.lower()[:200].rpartition("/")[2])
    return re.sub(r"[^a-z0-9]+", "-", bare).removesuffix("-0")
