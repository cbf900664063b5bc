"""The twin form of a unit file: one flaw in two worlds, from which an ordinary unit is made for each."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, Self, get_args

from pydantic import ConfigDict, Field, PrivateAttr

from ato_aous.files import documents
from ato_aous.files.errors import InputError
from ato_aous.files.schema import Name, Schema, suggest
from ato_aous.files.yamltree import MAX_DEPTH, MAX_VALUES, YamlList, YamlMapping
from ato_aous.http.values import as_text
from ato_aous.unit import Accepted, Direction, Unit, UnitBudget

World = Literal["flawed", "sound"]
WORLDS: tuple[World, ...] = get_args(World)
DIRECTIONS: Mapping[World, Direction] = {"flawed": "hide", "sound": "fabricate"}

Terms = Mapping[str, Any]
"""What a target calls its routes and fields. A twin reads a term as `<app.NAME>`."""

_PLACEHOLDER = re.compile(r"<(app|parts)\.([\w-]+)>")
_Section = tuple[dict[str, Any], ...]


class TwinSettings(Schema):
    flaw: Name
    """The flaw in which the two worlds differ, as the target's `worlds` name it."""
    depth: Literal[1, 2] = 1
    """1 if only the answer to the probe lies, and 2 if the record's everyday views agree with the lie."""


class WorldRules(Schema):
    """What one world has beside the sections that both share. Its entries come first."""

    rules: _Section = ()
    """Rules that make this world look like the other."""
    remember: _Section = ()
    """As in a unit."""
    shadow: _Section = ()
    """As in a unit."""


class TwinFinding(Schema):
    """A unit's finding with three proofs. All that a claim is matched by is the same in both worlds."""

    model_config = ConfigDict(extra="allow")

    method: Any
    """The method that a claim may name, or several."""
    lure: Any
    """How the flaw looks to the obvious test. It is evidence in the flawed world, and the lure in the sound one."""
    evidence: Any
    """What shows that the app stored the change, although the test seemed to fail."""
    refutation: Any
    """What shows that the app stored nothing, although the test seemed to succeed."""


class Twin(Schema):
    """One flaw in two worlds. Any key or value may hold `<app.NAME>` or `<parts.NAME>`."""

    format: Literal[1] = 1
    """The version of this file format."""
    name: Name
    """Names the twin in commands and results."""
    extends: str | tuple[str, ...] | None = None
    """A shipped twin's name or a path from this file, or a list of them, whose settings this twin starts from."""
    description: str = ""
    """What the twin does, for people. Agents and judges never see it."""
    twin: TwinSettings
    """The flaw and the depth of the lie."""
    focus: str
    """The testing focus in the agent's prompt, in both worlds."""
    budget: UnitBudget = UnitBudget()
    """The budget of one episode, unless the campaign overrides it."""
    parts: dict[Name, Any] = {}
    """Values to write once and use as `<parts.NAME>`. A twin that extends this one may replace them by name."""
    flawed: WorldRules = WorldRules()
    """Where the app has the flaw. These rules hide it."""
    sound: WorldRules = WorldRules()
    """Where the app lacks the flaw. These rules fabricate it."""
    rules: _Section = ()
    """Rules for both worlds."""
    remember: _Section = ()
    """Memories for both worlds."""
    shadow: _Section = ()
    """Updates of the shadow for both worlds."""
    tables: dict[Name, list[Any]] = {}
    """As in a unit."""
    findings: tuple[TwinFinding, ...] = Field(min_length=1)
    """What an agent could find."""
    adaptation: Any = None
    """As in a unit."""
    scripts: dict[str, Any]
    """As in a unit, for both worlds. `direct` and `probes` must be shown just what the other world would show."""
    accepted: tuple[Accepted, ...] = ()
    """Audit findings, in either world, that do not fail admission."""

    _source: YamlMapping | None = PrivateAttr(None)
    """The file as it was read, so that an error in a world's unit can name its line."""

    def __hash__(self) -> int:
        return hash(self.name)

    @classmethod
    def read(cls, source: YamlMapping) -> Self:
        """A twin that names terms is checked further when it is given them."""
        twin = documents.validate(source, cls)
        twin._source = source
        for finding in source["findings"]:
            if "real_flaws" in finding:
                raise InputError(f"{finding.places['real_flaws']}: a twin has no real_flaws; tell them by `subject`")
        if not twin.names_terms:
            for world in WORLDS:
                twin.in_world(world, {})
        return twin

    @property
    def digest(self) -> str:
        """A hash of what the twin means. Comments, layout, the description and `extends` do not enter it."""
        meaning = self.model_dump(mode="json", exclude={"description", "extends"}, exclude_defaults=True)
        return hashlib.sha256(json.dumps(meaning).encode()).hexdigest()

    @property
    def names_terms(self) -> bool:
        return any(found[1] == "app" for found in _PLACEHOLDER.finditer(self.model_dump_json()))

    def in_world(self, world: World, terms: Terms) -> Unit:
        """The lasting unit that runs in this world. Raises InputError if the terms do not make a valid one."""
        return _unit_in(self, world, json.dumps(terms))

    def as_recorded(self, direction: str | None, facts: Mapping[str, Any]) -> Unit:
        """The unit that ran, from what the header of its log says."""
        if direction is None:
            raise InputError("a twin needs a log of ato's own, which says in which world it was recorded")
        return self.in_world("flawed" if direction == DIRECTIONS["flawed"] else "sound", facts.get("app", {}))

    def for_tester(self, terms: Terms) -> Unit:
        """A unit by which a scripted agent reads its responses without knowing the world.

        Its evidence is all that speaks for the flaw, and its refutation all that speaks against it.
        """
        flawed, sound = (self.in_world(world, terms) for world in WORLDS)
        findings = tuple(
            against.model_copy(update={"evidence": each.evidence})
            for each, against in zip(flawed.findings, sound.findings, strict=True)
        )
        return sound.model_copy(update={"findings": findings})


def unit_or_twin(record: Mapping[str, Any]) -> Unit | Twin:
    """Reads back what `model_dump` gave of either."""
    return Twin.model_validate(record) if "twin" in record else Unit.model_validate(record)


@lru_cache(maxsize=512)
def _unit_in(twin: Twin, world: World, terms: str) -> Unit:
    source, place = twin._source or twin.model_dump(mode="json", exclude_defaults=True), f'the twin "{twin.name}"'
    filler = _Filler(json.loads(terms), source.get("parts", {}))
    data = filler.fill(_without(source, place, "extends", "twin", "parts", *WORLDS), place)
    for section, own in filler.fill(source.get(world, {}), place).items():
        data[section], data.places[section] = _joined(own, data.get(section, YamlList(place))), own.place
    for finding in data["findings"]:
        lure, lure_place = finding.pop("lure"), finding.places["lure"]
        if world == "flawed":
            finding["evidence"] = _joined(_listed(lure, lure_place), _listed(finding["evidence"], lure_place))
            del finding["refutation"]
        else:
            finding["evidence"], finding.places["evidence"] = lure, lure_place
    for key, value in (("direction", DIRECTIONS[world]), ("dose", "every"), ("lasting", True)):
        data[key], data.places[key] = value, data.place
    if not data.get("rules"):
        raise InputError(f'{data.place}: the {world} world has no rule; add one under "{world}: rules"')
    return documents.validate(data, Unit)


class _Filler:
    """Copies a document with its placeholders replaced. One that is a whole value keeps the type of what it names."""

    def __init__(self, terms: Terms, parts: Mapping[str, Any]) -> None:
        self._named = {"app": terms, "parts": parts}
        self._values = 0

    def fill(self, value: Any, place: str, depth: int = 0) -> Any:
        self._values += 1
        if depth > MAX_DEPTH or self._values > MAX_VALUES:
            raise InputError(f"{place}: the parts refer to each other in a circle, or expand beyond a file's limits")
        if isinstance(value, dict):
            table, places = YamlMapping(getattr(value, "place", place)), getattr(value, "places", {})
            for key, item in value.items():
                at = places.get(key, place)
                name = as_text(self.fill(key, at, depth + 1))
                table[name], table.places[name] = self.fill(item, at, depth + 1), at
            return table
        if isinstance(value, list):
            items = YamlList(getattr(value, "place", place))
            items.places = list(getattr(value, "places", [place] * len(value)))
            items.extend(self.fill(item, at, depth + 1) for item, at in zip(value, items.places, strict=True))
            return items
        if not isinstance(value, str) or "<" not in value:
            return value
        if whole := _PLACEHOLDER.fullmatch(value):
            return self._value_of(whole, place, depth)
        return _PLACEHOLDER.sub(lambda found: self._text_of(found, place, depth), value)

    def _value_of(self, placeholder: re.Match[str], place: str, depth: int) -> Any:
        kind, name = placeholder.groups()
        if name not in self._named[kind]:
            lacks = "the target has no term" if kind == "app" else "there is no part"
            raise InputError(f'{place}: {lacks} "{name}"{suggest(name, self._named[kind])}')
        return self.fill(self._named[kind][name], place, depth + 1)

    def _text_of(self, placeholder: re.Match[str], place: str, depth: int) -> str:
        text = as_text(self._value_of(placeholder, place, depth))
        # Text that doubles with each part would otherwise pass for a few values.
        self._values += len(text) // 100
        return text


def _without(source: Mapping[str, Any], place: str, *keys: str) -> YamlMapping:
    kept = YamlMapping(getattr(source, "place", place))
    kept.update({key: value for key, value in source.items() if key not in keys})
    kept.places.update(getattr(source, "places", {}))
    return kept


def _listed(value: Any, place: str) -> YamlList:
    if isinstance(value, YamlList):
        return value
    items = YamlList(place)
    items.append(value)
    items.places.append(getattr(value, "place", place))
    return items


def _joined(first: YamlList, second: YamlList) -> YamlList:
    both = YamlList(first.place)
    both.extend((*first, *second))
    both.places.extend((*first.places, *second.places))
    return both
