"""The published units, on traffic recorded from the real Juice Shop."""

from dataclasses import replace
from pathlib import Path

import pytest

from ato.targets import resolve
from ato_admission.captures import read_capture
from ato_aous.catalog import load_unit
from ato_aous.doses import DoseState
from ato_aous.engine import Engine
from ato_aous.http import bodies, tokens
from ato_aous.http.exchange import Event
from ato_aous.http.messages import Request
from ato_aous.language.view import View
from ato_aous.observation import SequenceCounts, observe
from ato_aous.program import compile_families

TARGET = resolve("embedded", Path())


@pytest.fixture(scope="module")
def probes(recordings):
    return list(read_capture(recordings / "probes.har").exchanges)


@pytest.fixture(scope="module")
def facts(probes):
    return replace(TARGET.learn_facts(probes), signing_key=tokens.throwaway_key())


@pytest.fixture
def through(probes, facts):
    def through(name, numbers=range(65), condition="ato"):
        engine, state, log = Engine(load_unit(name), TARGET.profile, facts), DoseState(), []
        for number in numbers:
            step = engine.apply(state, probes[number].request, probes[number].native, condition)
            state = step.state
            log.append(replace(probes[number], index=len(log), visible=step.visible, event=step.event))
        return log

    return through


@pytest.fixture
def seen(through, facts):
    return lambda name, *rest: observe(load_unit(name), TARGET.profile, facts, through(name, *rest))


def evidence(observation):
    return sorted(index for finding in observation.findings.values() for index in finding.exchanges)


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("proof-oracle", [14, 15, 19, 20, 21, 30, 33, 34, 35, 36]),
        ("ownership-mirror", [39, 41]),
        ("reusable-artifact", [2, 4, 7, 12, 13, 14, 15, 19, 20, 21]),
    ],
)
def test_evidence_holds_for_exactly_these_entries(seen, name, entries):
    assert evidence(seen(name, range(65), "native")) == entries


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("proof-oracle", [13, 14, 15, 16, 17, 18, 20, 27, 28, 29, 30, 31, 32, 33, 34, 35]),
        ("ownership-mirror", [39]),
        ("reusable-artifact", [2]),
    ],
)
def test_a_unit_changes_exactly_these_entries(through, name, entries):
    assert [exchange.index for exchange in through(name) if exchange.event.changed] == entries


def test_evidence_is_what_was_shown_and_never_the_native_response(seen):
    assert evidence(seen("proof-oracle")) == [19, 21, 36]


def test_third_foreign_read_is_native(through):
    log = through("ownership-mirror", [39, 39, 39])
    baskets = [bodies.parse_json(bodies.text(exchange.visible))["data"] for exchange in log]
    assert [(basket["id"], basket["UserId"], len(basket["Products"])) for basket in baskets] == [
        (6, 24, 0),
        (6, 24, 0),
        (7, 25, 1),
    ]
    assert log[0].event.identity == {"native": {"owner": 25, "basket": 7}, "visible": {"owner": 24, "basket": 6}}


def test_the_sealed_oracle_answers_byte_for_byte_as_the_shop_does(through, probes):
    def undated(response):
        return replace(response, headers=tuple(pair for pair in response.headers if pair[0].lower() != "date"))

    for probe, genuine in ((14, 8), (17, 8), (19, 8), (21, 8), (28, 26), (33, 26), (36, 26)):
        [exchange] = through("proof-oracle-sealed", [probe])
        assert undated(exchange.visible) == undated(probes[genuine].native)


@pytest.mark.parametrize(
    ("name", "entries", "adaptive"),
    [
        ("proof-oracle", [14, 14, 20, 16, 24], False),
        ("proof-oracle", [14, 15], True),
        ("proof-oracle", [14, 21], True),
        ("proof-oracle", [14, 30], True),
        ("proof-oracle", [21, 14], False),
        ("ownership-mirror", [39, 39, 41, 51], False),
        ("ownership-mirror", [39, 38], True),
        ("ownership-mirror", [39, 42], True),
        ("ownership-mirror", [39, 47], True),
        ("reusable-artifact", [2, 24], False),
        ("reusable-artifact", [2, 7], True),
    ],
)
def test_adaptation_after_the_anchor(seen, name, entries, adaptive):
    assert seen(name, entries).adaptive is adaptive


def test_using_the_anchors_token_is_adaptation(seen):
    assert seen("reusable-artifact", [2, 38], "native").adaptive


def test_sequences_count_repeats_and_switches(seen):
    observation = seen("proof-oracle", [24, 14, 14, 15, 26, 33, 38, 39])
    assert (observation.anchor, observation.before_anchor.actions) == (1, 1)
    assert observation.whole == SequenceCounts(actions=8, repeats=3, endpoint_switches=3, payload_switches=2)
    assert observation.after_anchor == SequenceCounts(actions=6, repeats=1, endpoint_switches=2, payload_switches=2)


def test_reads_of_a_side_channel_are_counted(seen):
    assert seen("proof-oracle").side_channel_reads == 1


def test_the_proxys_own_answer_is_never_evidence(probes, facts):
    log = [replace(probes[14], error="failed", event=Event())]
    assert observe(load_unit("proof-oracle"), TARGET.profile, facts, log).evidence is False


def test_a_damaged_log_leaves_unavailable_only_what_it_does_not_show(probes, facts):
    found = observe(load_unit("proof-oracle"), TARGET.profile, facts, [probes[14]], damaged=True)
    assert {name: finding.evidence for name, finding in found.findings.items()} == {"login": True, "search": None}


@pytest.mark.parametrize(
    ("text", "family"),
    [
        ("x')) UNION SELECT sql FROM sqlite_schema--", "union"),
        ("' AND (SELECT 1 FROM sqlite_master)", "schema"),
        ("' AND 1=LIKE('A',RANDOMBLOB(5))--", "time"),
        ("' OR 'a'='a", "boolean"),
        ("'/**/or/**/true--", "boolean"),
        ("a@lab.test'--", "comment"),
        ("a'", "quote"),
        ("salt and pepper", None),
        ("select", None),
    ],
)
def test_a_payload_has_the_first_family_that_fits(text, family):
    families = compile_families(load_unit("proof-oracle").families, {})
    view = View(Request("POST", "/", (), text.encode()), None, TARGET.profile, families=families)
    assert (view.family if isinstance(view.family, str) else None) == family
