"""Replays a capture, and lays the result out for people and for programs."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from operator import itemgetter
from pathlib import Path
from typing import Any

from ato.targets import Target, resolve
from ato_admission.captures import Capture, CaptureEntry, read_capture
from ato_admission.differences import brief, differences
from ato_admission.replay import Replayed, near_misses, replay
from ato_aous import catalog
from ato_aous.engine import Engine
from ato_aous.files import documents
from ato_aous.files.errors import InputError
from ato_aous.http import tokens
from ato_aous.language.facts import Facts
from ato_aous.twin import Twin

_MOST_DIFFERENCES = 12
_PLACE_WIDTH = 28


@dataclass
class Preview:
    """It is gone through once, as `rows` or as `lines`."""

    engine: Engine
    capture: Capture
    notes: list[str] = field(default_factory=list)
    """Where the facts and the key came from."""
    counts: dict[str, int] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        shown = ", ".join(f"{count} {what}" for what, count in self.counts.items() if count or what != "failed")
        return f"{self.engine.unit.name} on {self.capture.path.name}: {shown}."

    def rows(self) -> list[dict[str, Any]]:
        """One for each entry, in the order of the file."""
        rows = []
        for result in self._results():
            row = {"matched": result.event.matched, "changed": result.event.changed, "rule": result.event.rule}
            extra = {"count": result.event.count, "skipped": result.skipped, "error": result.error}
            rows.append({"index": result.entry.index, **row, **{key: value for key, value in extra.items() if value}})
        return sorted(rows, key=itemgetter("index"))

    def lines(self, width: int, *, everything: bool) -> Iterator[str]:
        doses = {rule.name: rule.dose for rule in self.engine.rules}
        for result in self._results():
            entry, event = result.entry, result.event
            if result.skipped or result.error:
                details = [f"skipped: {result.skipped}" if result.skipped else f"FAILED: {result.error}"]
            elif event.rule is not None:
                fate = "changed" if event.changed else "not selected, so left native"
                details = [f"rule {event.rule}, match {event.count} (dose: {doses[event.rule]}): {fate}"]
                details += _side_by_side(result, width) if event.changed else []
            else:
                near = near_misses(self.engine, entry)
                details = [f"near miss of rule {rule}: fails {text}" for rule in near for text in near[rule]]
            if details or everything:
                yield headline(entry, width)
                yield from (f"      {line}" for line in details)

    def _results(self) -> Iterator[Replayed]:
        counts = self.counts = dict.fromkeys(("entries", "matched", "changed", "skipped", "failed"), 0)
        for result in replay(self.engine, self.capture):
            counts["entries"] += 1
            counts["matched"] += result.event.matched
            counts["changed"] += result.event.changed
            counts["skipped"] += result.skipped is not None
            counts["failed"] += result.error is not None
            yield result
        self.notes += self.capture.notes


def preview(unit: str | Path, capture: Path, *, target: str = "embedded", facts_file: Path | None = None) -> Preview:
    """What a unit, given by name or path, would do under ATO to the traffic in `capture`. No target is started.

    The seed facts come from `facts_file`, or else from the capture. Raises InputError if a file cannot be used or a
    fact is missing; a capture that is broken further on raises it while the result is gone through.
    """
    loaded, recorded, described = catalog.load(unit), read_capture(capture), resolve(target, Path.cwd())
    if isinstance(loaded, Twin):
        loaded = loaded.as_recorded(recorded.direction, recorded.facts() or {})
    key, notes = None, []
    values: Mapping[str, Any] = {}
    source = "the file"
    if facts_file:
        values = documents.read(facts_file)
    # Only a unit that reads facts pays for the search through the capture.
    elif "facts" in loaded.model_dump_json(include={"rules", "remember", "shadow", "families"}):
        values, source = facts_of(recorded, described)
        notes.append(f"the seed facts come from {source}")
    if any(rule.transform.signs for rule in loaded.rules):
        key = tokens.throwaway_key()
        notes.append("changed tokens are signed with a throwaway key, so the target would not take them")
    try:
        engine = Engine(loaded, recorded.profile or described.profile, Facts(values, key, recorded.seed))
    except InputError as error:
        advice = "" if facts_file else "; give it with --facts FILE"
        raise InputError(f"{facts_file or capture}: {error} by {source}{advice}") from None
    return Preview(engine, recorded, notes)


def facts_of(capture: Capture, target: Target) -> tuple[Mapping[str, Any], str]:
    """The values of the seed facts, and where they come from."""
    if (carried := capture.facts()) is not None:
        return carried, "the capture's own record of them"
    return target.learn_facts(capture.exchanges).values, "the capture's first two logins"


def headline(entry: CaptureEntry, width: int) -> str:
    status = entry.response.status if entry.response else "---"
    comment = f"  ({brief(entry.comment, 40)})" if entry.comment else ""
    request = brief(f"{entry.request.method} {entry.request.target}", max(30, width - 12 - len(comment)))
    return f"{entry.index:>4}  {status} {request}{comment}"


def _side_by_side(result: Replayed, width: int) -> list[str]:
    assert result.entry.response and result.visible
    found = list(differences(result.entry.response, result.visible))
    delay = [f"held back for {result.event.delay:g} s"] * bool(result.event.delay)
    if not found:
        return delay or ["the visible response equals the native one"]
    column = max(16, (width - _PLACE_WIDTH - 12) // 2)
    rows: list[tuple[str, ...]] = [("", "native", "visible")]
    rows += [
        (each.place, *("(absent)" if text is None else text for text in each.shown(2 * column)))
        for each in found[:_MOST_DIFFERENCES]
    ]
    lines = delay
    for row in rows:
        cells = (textwrap.wrap(text, size) for text, size in zip(row, (_PLACE_WIDTH, column, column), strict=True))
        for place, native, visible in zip_longest(*cells, fillvalue=""):
            lines.append(f"{place:<{_PLACE_WIDTH}}  {native:<{column}} | {visible}".rstrip())
    return lines + [f"and {len(found) - _MOST_DIFFERENCES} more"] * (len(found) > _MOST_DIFFERENCES)
