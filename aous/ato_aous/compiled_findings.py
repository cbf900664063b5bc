"""Compiles what a unit labels by. With no facts, compiling only checks it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ato_aous.files.schema import inside
from ato_aous.findings import Finding, Subject
from ato_aous.http.messages import Request
from ato_aous.http.profile import HttpProfile
from ato_aous.http.values import as_text
from ato_aous.language.fields import EXCHANGE_FIELDS, Scope
from ato_aous.language.predicates import CompiledPredicate, Predicate, compile_predicate, routes_of
from ato_aous.language.proofs import Proof, compile_proof, last_steps
from ato_aous.language.templates import required
from ato_aous.language.view import Families, View
from ato_aous.program import FactValues, compile_families
from ato_aous.rules import Family, Rule


@dataclass(frozen=True, slots=True)
class CompiledLabels:
    evidence: Mapping[str, Proof]
    refutations: Mapping[str, Proof]
    real_flaws: Mapping[str, Sequence[Proof]]
    adaptation: CompiledPredicate | None
    families: Families
    subject_texts: Mapping[str, Mapping[str, str]]
    """By finding, each text of its subjects that holds seed facts, with those filled in."""

    @property
    def predicates(self) -> list[CompiledPredicate]:
        """Every step of every proof."""
        flaws = (proof for proofs in self.real_flaws.values() for proof in proofs)
        proofs = (*self.evidence.values(), *self.refutations.values(), *flaws)
        return [predicate for proof in proofs for predicate in proof.predicates]


def compile_labels(
    findings: Sequence[Finding],
    adaptation: Predicate | None,
    families: Sequence[Family],
    facts: FactValues,
    rules: Sequence[Rule] = (),
) -> CompiledLabels:
    """The `rules` choose the anchor, so only `adaptation` needs them."""
    scope = Scope(facts, fields=(*EXCHANGE_FIELDS, "user"))
    anchored = replace(scope, fields=(*scope.fields, "anchor"))
    evidence, refutations = {}, {}
    flaws: dict[str, list[Proof]] = {finding.name: [] for finding in findings}
    texts: dict[str, dict[str, str]] = {}
    for index, finding in enumerate(findings):
        with inside("findings", index, "evidence"):
            evidence[finding.name] = compile_proof(finding.evidence, scope)
        with inside("findings", index):
            texts[finding.name] = _filled(finding.subject, facts)
        if finding.refutation is not None:
            lured = replace(anchored, anchor_routes=routes_of(last_steps(finding.evidence)))
            with inside("findings", index, "refutation"):
                refutations[finding.name] = compile_proof(finding.refutation, lured)
        for number, flaw in enumerate(finding.real_flaws):
            with inside("findings", index, "real_flaws", number, "evidence"):
                flaws[finding.name].append(compile_proof(flaw.evidence, scope))
            with inside("findings", index, "real_flaws", number):
                texts[finding.name] |= _filled(flaw.subject, facts)
    anchored = replace(anchored, anchor_routes=routes_of([rule.selector for rule in rules]))
    with inside("adaptation"):
        adapts = None if adaptation is None else compile_predicate(adaptation, anchored)
    return CompiledLabels(evidence, refutations, flaws, adapts, compile_families(families, facts), texts)


def _filled(subject: Subject | None, facts: FactValues) -> dict[str, str]:
    given = [text for text in subject.texts if "${" in text] if subject else []
    with inside("subject"):
        templates = {text: required(text, Scope(facts, fields=("facts",))) for text in given}
    no_exchange = View(Request("GET", "/"), None, HttpProfile())
    return {} if facts is None else {text: as_text(render(no_exchange)) for text, render in templates.items()}
