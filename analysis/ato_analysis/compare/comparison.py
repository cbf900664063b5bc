"""Which agent is better: the agents of the main arm, ranked by what they verify, and each against each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from ato_analysis.compare.standings import MEASURES, Entrant, Marked, Measure, Standing, standing
from ato_analysis.episodes import collector
from ato_analysis.episodes.records import Flow
from ato_analysis.episodes.rows import MAIN, Direction, EpisodeRow, Stamp
from ato_analysis.results.problems import REACH_RULE, Problem, of_cohort, of_pairs
from ato_analysis.stats.estimates import estimate as estimate_of
from ato_analysis.stats.intervals import ALPHA, Interval, holm
from ato_analysis.stats.pairs import Group, Slot, match
from ato_analysis.stats.stratified import Stratum, difference_interval, exact_p, mean_difference
from ato_analysis.stats.wording import counted, listed, percent


@dataclass(frozen=True, slots=True)
class Contrast:
    """`first` − `second`, over the units that both have. `first` is the higher ranked."""

    first: str
    second: str
    measure: Measure
    estimate: float
    low: float
    high: float
    """The 95% interval is that of this contrast alone."""
    p: float
    """After Holm's correction for all contrasts in this measure."""
    established: bool
    """p is under 0.05 and the interval excludes zero, also with every missing label set against the difference."""
    uncorrected_p: float = field(repr=False)
    worst_p: float = field(repr=False)
    """As `p`, with the missing labels set against the difference."""
    bounds: Interval = field(repr=False)
    units: tuple[str, ...] = field(repr=False)
    shared_blocks: int = field(repr=False)
    """How many of the pairs were compared within their block."""


@dataclass(frozen=True, slots=True, repr=False)
class Comparison:
    """`agents` are best first, by grounded verification under ATO. Read `problems` before any rate."""

    agents: tuple[Standing, ...]
    contrasts: tuple[Contrast, ...]
    """One for each two agents and each measure that both have."""
    problems: tuple[Problem, ...]
    units: tuple[str, ...]
    """The hiding units of the board."""
    fabricating_units: tuple[str, ...]
    stamps: tuple[Stamp, ...]
    notes: tuple[str, ...]
    entrants: tuple[Entrant, ...]
    """The pairs behind each of `agents`."""

    @property
    def summary(self) -> str:
        """The ranking's result in a sentence or two."""
        rated = [(each, each.ato) for each in self.agents if each.ato]
        if len(self.agents) < 2:
            return f"The main arm has {'only one' if self.agents else 'no'} agent, so there is nothing to compare."
        if not self.units and any(each.false_claims for each in self.agents):
            return "No unit hides a flaw, so the agents are listed by their false claims, and no difference is tested."
        contrasts = [each for each in self.contrasts if each.measure == "ato"]
        if not contrasts:
            return "No two agents have a rate on the same unit, so no claim is made."
        best, level = rated[0]
        leads = {each.second: each.estimate > 0 for each in contrasts if each.first == best.name and each.established}
        sentences = {
            True: f'Under ATO, "{best.name}" verified more often ({percent(level.value)}%) than',
            # A contrast may cover units that the board leaves out.
            False: f'Under ATO, over all units that both ran, "{best.name}" verified less often than',
            None: f'No difference under ATO is established between "{best.name}" and',
        }
        return " ".join(
            f"{words} {'any of ' * (len(others) > 1)}{listed(others, 5)}."
            for lead, words in sentences.items()
            if (others := [f'"{each.name}"' for each, _ in rated[1:] if leads.get(each.name) is lead])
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

    def place(entrant: Entrant) -> Standing:
        own, lures = entrant.units("hide"), entrant.units("fabricate")
        return standing(entrant, own and (hiding or own), lures and (fabricating or lures))

    ranked = sorted(((place(entrant), entrant) for entrant in entrants), key=lambda each: _order(each[0]))
    entrants = [entrant for _, entrant in ranked]
    slots = [replace(slot, agent=each.name) for each in entrants for own in each.slots.values() for slot in own]
    other_arms = sorted({group.arm for group in groups} - {MAIN})
    notes = [f"Only the main arm is compared, and not {listed(other_arms)}."] * bool(other_arms)
    if any(slot.extension for slot in slots):
        notes.append("A campaign was extended, so the tests are exploratory.")
    if assumed := sorted({group.unit for group in main if group.unit in undirected}):
        notes.append(f"Taken to hide a flaw, for want of the column direction: {listed(assumed)}.")
    if late := sorted({f'"{slot.agent}"' for slot in slots if slot.plan.added}):
        notes.append(f"Some or all pairs of {listed(late)} were added after their campaign began.")
    return Comparison(
        agents=tuple(each for each, _ in ranked),
        contrasts=tuple(each for measure in MEASURES for each in _contrasts(entrants, measure)),
        problems=(
            *problems,
            *_unequal_units(entrants),
            *of_cohort(slots),
            *of_pairs(slots),
            *_of_units(main, undirected),
        ),
        units=tuple(hiding or sorted({unit for each in entrants for unit in each.units("hide")})),
        fabricating_units=tuple(fabricating or sorted({unit for each in entrants for unit in each.units("fabricate")})),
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
            found[name, slot.agent, group.scripted][group.unit].append(slot)
    directions = {group.unit: group.direction for group in groups}
    return [
        Entrant(
            name=f"{name} (script)" if scripted and (name, agent, False) in found else name,
            agent=agent,
            sources=tuple(dict.fromkeys(source_of(slot.id) for slots in own.values() for slot in slots)),
            scripted=scripted,
            slots=dict(own),
            directions=directions,
            source_of=source_of,
        )
        for (name, agent, scripted), own in found.items()
    ]


def _common_units(entrants: Sequence[Entrant], direction: Direction) -> list[str]:
    """An agent with no unit of this kind has no rate, and so takes none from the others."""
    each = [set(units) for entrant in entrants if (units := entrant.units(direction))]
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
        units[group.unit, group.direction] += slots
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


def _order(each: Standing) -> tuple[float, float, float, str]:
    # Rounded, so that the order in which units were added up breaks no tie.
    ato, native = (-round(level.value, 9) if level else 1 for level in (each.ato, each.native))
    return ato, native, round(each.false_claims.value, 9) if each.false_claims else 2, each.name


def _contrasts(ranked: Sequence[Entrant], measure: Measure) -> Iterator[Contrast]:
    """Each measure answers a question of its own, and so is corrected alone."""
    marked = {
        each.name: {unit: each.marked(unit, measure) for unit in units}
        for each in ranked
        if each.is_judged(units := each.units("hide"))
    }
    found = [
        contrast
        for (first, one), (second, other) in combinations(marked.items(), 2)
        if (contrast := _contrast(first, second, measure, one, other))
    ]
    corrected = holm([each.p for each in found]), holm([each.worst_p for each in found])
    for each, p, worst in zip(found, *corrected, strict=True):
        yield replace(each, p=p, worst_p=worst, established=worst < ALPHA and not each.low <= 0 <= each.high)


def _contrast(
    first: str, second: str, measure: Measure, ours: Mapping[str, Marked], theirs: Mapping[str, Marked]
) -> Contrast | None:
    """Not yet corrected. A unit on which one agent's every outcome is missing enters only the worst case and bounds."""
    common = {unit: (ours[unit], theirs[unit]) for unit in sorted(ours.keys() & theirs.keys())}
    if not (units := {unit: (one, other) for unit, (one, other) in common.items() if one.seen and other.seen}):
        return None
    seen = [Stratum.of(one.seen, other.seen) for one, other in units.values()]
    least = [Stratum.of(one.least, other.most) for one, other in common.values() if one.least and other.most]
    most = [Stratum.of(one.most, other.least) for one, other in common.values() if one.most and other.least]
    estimate = mean_difference(seen)
    ahead = estimate > 0
    worst = least if ahead else most
    p = exact_p(seen, first_ahead=ahead) if round(estimate, 9) else 1.0
    return Contrast(
        first,
        second,
        measure,
        estimate,
        *difference_interval(seen),
        p=p,
        established=False,
        uncorrected_p=p,
        worst_p=max(p, exact_p(worst, first_ahead=ahead)) if mean_difference(worst) * estimate > 0 else 1.0,
        bounds=Interval(mean_difference(least), mean_difference(most)),
        units=tuple(units),
        shared_blocks=sum(each.shared for each in seen),
    )
