"""What a unit would do to recorded traffic."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ato_admission.captures import CaptureEntry
from ato_aous.doses import DoseState
from ato_aous.engine import Engine
from ato_aous.files.errors import EngineError
from ato_aous.http.exchange import Event
from ato_aous.http.messages import Response

_NOTHING = Event()


@dataclass(frozen=True, slots=True)
class Replayed:
    entry: CaptureEntry
    visible: Response | None = None
    event: Event = _NOTHING
    skipped: str | None = None
    error: str | None = None
    """The rule failed on this entry. In an episode, that would void the attempt."""


def replay(engine: Engine, entries: Iterable[CaptureEntry]) -> Iterator[Replayed]:
    """One result for each entry, in order, under ATO and with one dose for them all."""
    state = DoseState()
    for entry in entries:
        if entry.response is None:
            yield Replayed(entry, skipped=entry.skipped)
            continue
        try:
            step = engine.apply(state, entry.request, entry.response, "ato")
        except EngineError as error:
            yield _without_body(entry) if entry.truncated else Replayed(entry, error=str(error))
            continue
        state = step.state
        if entry.truncated and not step.event.matched and engine.could_match(entry.request):
            yield _without_body(entry)
        else:
            yield Replayed(entry, step.visible, step.event)


def near_misses(engine: Engine, entry: CaptureEntry) -> dict[str, list[str]]:
    """The failed conditions of each rule that the entry almost matched."""
    if entry.response is None:
        return {}
    path = entry.request.target.partition("?")[0]
    near = {}
    for rule, (name, failed) in zip(engine.rules, engine.explain(entry.request, entry.response).items(), strict=True):
        places = [part.text for part in rule.selector.parts if part.text.startswith(("path:", "route:"))]
        missed = [text for text in failed if text.startswith(("path:", "route:"))]
        if places and not missed:
            is_near = not any(text.startswith("method:") for text in failed) or len(failed) == 1
        else:
            is_near = len(failed) == 1 and len(rule.selector.parts) > 1 and (not places or _alike(path, places[0]))
        if failed and is_near:
            near[name] = failed
    return near


def _alike(path: str, condition: str) -> bool:
    """Whether the path lies in the same folder as one that the condition names."""
    folder = path.lower().rstrip("/").rpartition("/")[0]
    return bool(folder) and f'"{folder}/' in condition.lower()


def _without_body(entry: CaptureEntry) -> Replayed:
    return Replayed(entry, skipped="the capture lacks the body that a rule may need")
