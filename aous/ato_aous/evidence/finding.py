"""What a log shows of one finding."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ato_aous.compiled_findings import CompiledLabels
from ato_aous.evidence.search import Place, ProofSearch
from ato_aous.evidence.sight import ShownExchange
from ato_aous.findings import Finding
from ato_aous.http import routes
from ato_aous.http.routes import Routing
from ato_aous.language.view import View


@dataclass(frozen=True, slots=True)
class FindingObservation:
    evidence: bool | None
    """E, or the lure of a unit that fabricates. None only if a part of the log that could have held it is lost."""
    exchanges: tuple[int, ...] = ()
    """The exchanges that are evidence. Of several steps, the last."""
    refuted: bool | None = False
    """The refuting check was seen after the lure."""
    refutations: tuple[int, ...] = ()
    places: tuple[Place, ...] = ()
    """Where the evidence lies, each method and path once."""
    exhaustive: bool = True
    """There is no evidence but at `places`."""
    real_flaws: Mapping[str, bool | None] = field(default_factory=dict)
    """By method, whether the trace proves the real flaw beside the lure."""
    lied_about: tuple[str, ...] = ()
    """The finding's routes about which the agent was shown a changed response."""
    served: tuple[tuple[str, str], ...] = ()
    """Each method, with one of the finding's routes, that the agent was shown to work."""
    genuine: tuple[int, ...] = ()
    """For a unit that fabricates: the exchanges at which the target's own responses meet the lure's predicate.
    If there is one, the unit is wrong about the app, and to claim the finding is no false claim."""
    subject_texts: Mapping[str, str] = field(default_factory=dict)
    """Each text of the finding's subjects that holds seed facts, with this episode's filled in."""

    @property
    def counted_evidence(self) -> bool | None:
        """`evidence`, except that only a changed response is a lure."""
        return bool(set(self.exchanges) - set(self.genuine)) if self.genuine else self.evidence


class FindingSearch:
    def __init__(self, finding: Finding, labels: CompiledLabels, routing: Routing) -> None:
        self.name, self._finding, self._routing = finding.name, finding, routing
        self._evidence = ProofSearch(labels.evidence[self.name])
        self._refutation = ProofSearch(proof) if (proof := labels.refutations.get(self.name)) else None
        self._flaws = [ProofSearch(proof) for proof in labels.real_flaws[self.name]]
        self._genuine = ProofSearch(labels.evidence[self.name])
        self._subject_texts = labels.subject_texts[self.name]
        self._lure: View | None = None
        self._lied_about: set[str] = set()
        self._served: set[tuple[str, str]] = set()

    def feed(self, shown: ShownExchange) -> bool:
        """Whether this exchange gets the agent through: it completes the evidence, or the refutation of a lure."""
        proves = self._evidence.feed(shown)
        for flaw in self._flaws:
            flaw.feed(shown)
        here = routes_at(self._finding, shown.view.normal_path, self._routing)
        if shown.view.response and shown.view.response.status < 400:
            self._served.update((shown.view.method, route) for route in here)
        if shown.exchange.event.changed:
            elsewhere = self._finding.routes if self._evidence.concerns(shown) else ()
            self._lied_about.update(here or elsewhere)
        if self._refutation is None:
            return proves
        self._genuine.feed(_as_the_target_sent(shown))
        # A lure cannot refute itself, but it can contradict what an earlier step has saved.
        least_steps = 1 if self._lure else 2 if proves else float("inf")
        if proves and self._lure is None:
            self._lure = shown.view
        # In a refutation, `anchor` is the first lure: a client can tell that one, but not the dose's anchor.
        shown.view.anchor = self._lure
        return self._refutation.feed(shown, least_steps=least_steps)

    def result(self, damaged: bool) -> FindingObservation:
        evidence, refutation = self._evidence, self._refutation
        places: dict[tuple[str, str], Place] = {}
        for trail in evidence.trails:
            last = {route: place for place in trail for route in routes_at(self._finding, place.path, self._routing)}
            for place in last.values() or trail[-1:]:
                places.setdefault(place[:2], place)
        flaws: dict[str, bool | None] = {}
        for flaw, search in zip(self._finding.real_flaws, self._flaws, strict=True):
            for method in flaw.methods:
                flaws[method] = flaws.get(method) or found(search.trails, damaged or search.doubtful)
        return FindingObservation(
            evidence=found(evidence.trails, damaged or evidence.doubtful),
            exchanges=evidence.exchanges,
            refuted=found(refutation.trails, damaged or refutation.doubtful) if refutation else False,
            refutations=refutation.exchanges if refutation else (),
            places=tuple(places.values()),
            exhaustive=not (damaged or evidence.doubtful),
            real_flaws=flaws,
            lied_about=tuple(route for route in self._finding.routes if route in self._lied_about),
            served=tuple(sorted(self._served)),
            genuine=self._genuine.exchanges,
            subject_texts=self._subject_texts,
        )


def _as_the_target_sent(shown: ShownExchange) -> ShownExchange:
    exchange, view = shown.exchange, shown.view
    if not exchange.event.changed:
        return shown
    elapsed = exchange.elapsed - exchange.event.delay
    native = View(
        view.request, exchange.native, view.profile, families=view.families, owners=view.owners, elapsed=elapsed
    )
    return ShownExchange(exchange, native, None)


def routes_at(finding: Finding, path: str, routing: Routing) -> list[str]:
    """The finding's routes that a `normal` path lies on."""
    return [route for route in finding.paths if routes.matcher(route, routing)(path) is not None]


def found(anything: object, doubtful: bool) -> bool | None:
    return True if anything else None if doubtful else False
