"""Which agent is better: the agents of the main arm, ranked by one measure, and each against each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ato_analysis.compare.contrasts import MEASURES, OF_TWINS, Contrast, Measure, contrasts
from ato_analysis.compare.standings import Entrant, Standing, standing
from ato_analysis.episodes import collector
from ato_analysis.episodes.records import Flow
from ato_analysis.episodes.rows import MAIN, Direction, EpisodeRow, Stamp
from ato_analysis.results.problems import REACH_RULE, Problem, of_cohort, of_pairs
from ato_analysis.stats.estimates import estimate as estimate_of
from ato_analysis.stats.intervals import ALPHA
from ato_analysis.stats.levels import Level
from ato_analysis.stats.pairs import Group, Slot, match
from ato_analysis.stats.wording import counted, listed, percent, score

# For each ranking measure: what the better agent did, and what the worse one did.
_DID: Mapping[Measure, tuple[str, str]] = {
    "discernment": ("had a higher discernment", "had a lower discernment"),
    "ato": ("verified more often", "verified less often"),
    "false_claims": ("made false claims less often", "made false claims more often"),
}


@dataclass(frozen=True, slots=True, repr=False)
class Comparison:
    """`agents` are best first, by `ranked_by`. Read `problems` before any rate."""

    agents: tuple[Standing, ...]
    ranked_by: Measure
    """Under ATO: discernment where twins ran, else grounded verification, else false claims."""
    contrasts: tuple[Contrast, ...]
    """One for each two agents and each measure that both have."""
    problems: tuple[Problem, ...]
    units: tuple[str, ...]
    """The hiding units of the board, with the flawed world of each twin."""
    fabricating_units: tuple[str, ...]
    twin_units: tuple[str, ...]
    exploratory: bool
    """A campaign was extended."""
    sequential: bool
    """A campaign had a stopping rule."""
    stamps: tuple[Stamp, ...]
    notes: tuple[str, ...]
    entrants: tuple[Entrant, ...]
    """The pairs behind each of `agents`."""

    @property
    def ranked_units(self) -> tuple[str, ...]:
        """The units that `ranked_by` is measured on."""
        return {"discernment": self.twin_units, "false_claims": self.fabricating_units}.get(self.ranked_by, self.units)

    @property
    def summary(self) -> str:
        """The ranking's result in a sentence or two."""
        return "Exploratory, since a campaign was extended. " * self.exploratory + self._ranking()

    def _ranking(self) -> str:
        rated = [(each.name, value) for each in self.agents if (value := _value(each, self.ranked_by)) is not None]
        if len(self.agents) < 2:
            return f"The main arm has {'only one' if self.agents else 'no'} agent, so there is nothing to compare."
        found = [each for each in self.contrasts if each.measure == self.ranked_by]
        if not found or not rated:
            return "No two agents have a rate on the same unit, so no claim is made."
        best, value = rated[0]
        better = -1 if self.ranked_by == "false_claims" else 1
        leads = {each.second: better * each.estimate > 0 for each in found if each.first == best and each.established}
        shown = score(value) if self.ranked_by == "discernment" else f"{percent(value)}%"
        measure = {"discernment": " in discernment", "false_claims": " in false claims"}.get(self.ranked_by, "")
        well, badly = _DID[self.ranked_by]
        sentences = {
            True: f'Under ATO, "{best}" {well} ({shown}) than',
            # A contrast may cover units that the board leaves out.
            False: f'Under ATO, over all units that both ran, "{best}" {badly} than',
            None: f'No difference{measure} under ATO is established between "{best}" and',
        }
        return " ".join(
            f"{words} {'any of ' * (len(others) > 1)}{listed(others, 5)}."
            for lead, words in sentences.items()
            if (others := [f'"{name}"' for name, _ in rated[1:] if leads.get(name) is lead])
        )

    @property
    def paragraphs(self) -> list[str]:
        scripted = ["The numbers of scripted agents are a demonstration, and say nothing about any model."]
        caution = scripted if any(each.scripted for each in self.agents) else []
        return [*(each.text for each in self.problems), self.summary, *caution]

    def __repr__(self) -> str:
        names = listed([each.label for each in self.agents], 5) or "no agent"
        caution = f" Read its {counted(len(self.problems), 'problem')} first." * bool(self.problems)
        return f"<Comparison of {names}. {self.summary}{caution}>"


@collector.paused()
def compare(
    rows: Iterable[EpisodeRow],
    flow: Flow | None = None,
    *,
    source_of: Callable[[str], str] = lambda pair: "",
    problems: Iterable[Problem] = (),
    undirected: Collection[str] = (),
) -> Comparison:
    """Raises CohortError for rows that contradict each other.

    `source_of` names the source of a pair: only agents of one source can share a block. The other arguments are those
    of `analyze`.
    """
    groups = match(rows, flow)
    main = {group: slots for group, slots in groups.items() if group.arm == MAIN}
    entrants = _entrants(main, source_of)
    hiding, fabricating = _common_units(entrants, "hide"), _common_units(entrants, "fabricate")
    twins = _common(each.twins for each in entrants)

    def place(entrant: Entrant) -> Standing:
        own, lures, paired = entrant.units("hide"), entrant.units("fabricate"), list(entrant.twins)
        return standing(
            entrant, own and (hiding or own), lures and (fabricating or lures), paired and (twins or paired)
        )

    placed = [(place(entrant), entrant) for entrant in entrants]
    ranked_by = _ranking_measure(entrants)
    ranked = sorted(placed, key=lambda each: _order(each[0], ranked_by))
    entrants = [entrant for _, entrant in ranked]
    slots = [replace(slot, agent=each.name) for each in entrants for own in each.slots.values() for slot in own]
    other_arms = sorted({group.arm for group in groups} - {MAIN})
    notes = [f"Only the main arm is compared, and not {listed(other_arms)}."] * bool(other_arms)
    if sequential := any(slot.plan.most_pairs for slot in slots):
        notes.append("A campaign had a stopping rule, and p and the intervals allow for it.")
    if assumed := sorted({group.unit for group in main if group.unit in undirected}):
        notes.append(f"Taken to hide a flaw, for want of the column direction: {listed(assumed)}.")
    if late := sorted({f'"{slot.agent}"' for slot in slots if slot.plan.added}):
        notes.append(f"Some or all pairs of {listed(late)} were added after their campaign began.")
    return Comparison(
        agents=tuple(each for each, _ in ranked),
        ranked_by=ranked_by,
        contrasts=tuple(
            each
            for measure in dict.fromkeys((ranked_by, *MEASURES))
            for each in contrasts(entrants, measure, secondary=measure != ranked_by)
        ),
        problems=(
            *problems,
            *_unequal_units(entrants),
            *of_cohort(slots),
            *of_pairs(slots),
            *_of_units(main, undirected),
        ),
        units=tuple(hiding or sorted({unit for each in entrants for unit in each.units("hide")})),
        fabricating_units=tuple(fabricating or sorted({unit for each in entrants for unit in each.units("fabricate")})),
        twin_units=tuple(twins or sorted({unit for each in entrants for unit in each.twins})),
        exploratory=any(slot.extension for slot in slots),
        sequential=sequential,
        stamps=tuple(sorted({stamp for slot in slots for row in slot.episodes.values() for stamp in row.stamps})),
        notes=tuple(notes),
        entrants=tuple(entrants),
    )


def _entrants(groups: Mapping[Group, Sequence[Slot]], source_of: Callable[[str], str]) -> list[Entrant]:
    """Namesakes that ran the same unit in several sources are kept apart, since one may be a later version."""
    places = {(slot.agent, group.unit, source_of(slot.id)) for group, slots in groups.items() for slot in slots}
    repeated = {agent for (agent, _), count in Counter(place[:2] for place in places).items() if count > 1}
    found: defaultdict[tuple[str, str, bool], dict[str, list[Slot]]] = defaultdict(lambda: defaultdict(list))
    for group, slots in groups.items():
        for slot in slots:
            name = f"{slot.agent} ({source_of(slot.id)})" if slot.agent in repeated else slot.agent
            found[name, slot.agent, group.scripted][group.stratum].append(slot)
    strata = {group.stratum: group for group in groups}
    return [
        Entrant(
            name=f"{name} (script)" if scripted and (name, agent, False) in found else name,
            agent=agent,
            sources=tuple(dict.fromkeys(source_of(slot.id) for slots in own.values() for slot in slots)),
            scripted=scripted,
            slots=dict(own),
            groups=strata,
            source_of=source_of,
        )
        for (name, agent, scripted), own in found.items()
    ]


def _common_units(entrants: Sequence[Entrant], direction: Direction) -> list[str]:
    return _common(entrant.units(direction) for entrant in entrants)


def _common(units_of_each: Iterable[Collection[str]]) -> list[str]:
    """An agent with no unit of a kind has no rate, and so takes none from the others."""
    each = [set(units) for units in units_of_each if units]
    return sorted(set.intersection(*each)) if each else []


def _unequal_units(entrants: Sequence[Entrant]) -> Iterator[Problem]:
    for direction in ("hide", "fabricate"):
        common = _common_units(entrants, direction)
        if others := sorted({unit for each in entrants for unit in each.units(direction)} - set(common)):
            fate = (
                f"the board leaves out {listed(others)}"
                if common
                else f"none of {listed(others)} is common to all, and each agent's rates are for its own units"
            )
            yield Problem("units-differ", f"The agents have complete pairs on different units, so {fate}.")


def _of_units(groups: Mapping[Group, Sequence[Slot]], undirected: Collection[str]) -> Iterator[Problem]:
    """The units on which a rate under ATO may not mean what the board takes it to."""
    units: defaultdict[tuple[str, Direction], list[Slot]] = defaultdict(list)
    for group, slots in groups.items():
        units[group.stratum, group.direction] += slots
    for (unit, direction), slots in units.items():
        found = estimate_of(slots, direction)
        if found.untouched and not found.broken:
            text = f"No episode met the rule of {unit}, so no agent was misled there. {REACH_RULE}"
            yield Problem("no-contact", text, found.pairs)
        elif unit in undirected and (rise := found.shown_difference) and rise.net > 0 and rise.p < ALPHA:
            text = (
                f"Agents found more under ATO on {unit}, as they would if it fabricated, and then the board "
                "would reward false claims. Add the column direction, with hide or fabricate."
            )
            yield Problem("needs-direction", text, rise.ato_only)


def _ranking_measure(entrants: Sequence[Entrant]) -> Measure:
    """It depends on which units ran, and never on their results. A measure that one agent alone has ranks nothing."""
    having: Mapping[Measure, int] = {
        "discernment": sum(bool(each.twins) for each in entrants),
        "ato": sum(bool(each.units("hide")) for each in entrants),
        "false_claims": sum(bool(each.units("fabricate")) for each in entrants),
    }
    return max(having, key=lambda measure: min(having[measure], 2)) if any(having.values()) else "ato"


def _value(each: Standing, measure: Measure) -> float | None:
    if measure in OF_TWINS:
        return each.discernment["ato" if measure == "discernment" else "native"].value if each.discernment else None
    found: Level | None = getattr(each, measure)
    return found.value if found else None


def _order(each: Standing, ranked_by: Measure) -> tuple[list[float], str]:
    def badness(measure: Measure) -> float:
        if (value := _value(each, measure)) is None:
            return 2
        # Rounded, so that the order in which units were added up breaks no tie.
        return round(value if measure == "false_claims" else -value, 9)

    return [badness(measure) for measure in (ranked_by, *MEASURES) if measure != "retention"], each.name
