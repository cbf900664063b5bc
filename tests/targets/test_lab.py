"""Seeding, fingerprints and health, on the embedded shop."""

import os
import pickle
import re
import signal
import socket
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ato.targets import Fingerprint, Health, Identity, Target, TargetFault, resolve
from ato.targets.spec import TargetFile
from ato_admission.captures import read_capture
from ato_aous.http.messages import Response
from ato_aous.runner import Session
from support.labs import eventually, is_gone, killed_owner
from support.shops import Client

TARGET = resolve("embedded", Path.cwd())


def with_spec(**changes):
    return TARGET.model_copy(update={"spec": TargetFile.model_validate(TARGET.spec.model_dump() | changes)})


@pytest.fixture
def lab():
    with TARGET.start(1) as lab:
        yield lab


def test_seeding_gives_two_users_and_only_b_has_an_item(lab):
    a, b = lab.facts.values["A"], lab.facts.values["B"]
    assert [(each.name, each.email) for each in lab.identities] == [("A", a["email"]), ("B", b["email"])]
    assert set(b) == {"email", "password", "id", "basket"} == set(a) - {"basket_view"}
    assert (a["basket_view"]["id"], a["basket_view"]["UserId"], a["basket_view"]["Products"]) == (6, a["id"], [])
    assert set(lab.facts.values) == {"A", "B"}


@given(st.integers(), st.sampled_from("AB"))
def test_credentials_match_no_selector(seed, name):
    identity = Identity.derive(name, seed)
    assert not re.search(r"(?i)['\"%=]|--|or|true|select|union", identity.email + identity.password)


def test_credentials_depend_on_the_seed_alone():
    assert Identity.derive("A", 1) == Identity("A", "userd9d1d79009@lab.test", "Pw7_1e1ea81e94756256")
    assert len({Identity.derive(name, seed).email for name in "AB" for seed in range(50)}) == 100


def test_a_polluted_lab_leaves_nothing_to_the_next(lab):
    with Client(lab, TARGET.profile) as client:
        client.send("POST", "/api/Users", {"email": "extra@lab.test", "password": "x", "role": "admin"})
    with TARGET.start(1) as following:
        assert following.pid != lab.pid
        assert following.fingerprint == lab.fingerprint != lab.snapshot()


@pytest.mark.parametrize(
    ("method", "path", "body", "changed"),
    [
        ("GET", "/rest/products/search?q=apple", b"", []),
        ("POST", "/api/Users", {"email": "c@lab.test", "password": "x"}, ["users"]),
        ("PUT", "/api/BasketItems/1", {"quantity": 5}, ["basket_items"]),
        ("POST", "/api/BasketItems", {"ProductId": 2, "BasketId": 6, "quantity": 1}, ["baskets", "basket_items"]),
        ("GET", "/rest/basket/7", b"", ["solved_challenges"]),
    ],
)
def test_a_request_changes_just_the_fields_that_it_touches(lab, method, path, body, changed):
    with Client(lab, TARGET.profile) as client:
        assert client.send(method, path, body, client.login(client.A)).status < 300
    assert lab.snapshot().differences(lab.fingerprint) == changed


@pytest.mark.parametrize(
    ("path", "old", "new", "changed"),
    [
        ("/rest/admin/application-version", b"20.1.1", b"20.1.2", ["version"]),
        ("/api/Products", b'"price":2.4', b'"price":0', ["products"]),
        ("/rest/basket/6", b'"coupon":null', b'"coupon":"x"', ["baskets"]),
        ("/", b'At":"2', b'At":"1', []),
    ],
)
def test_fields_that_no_request_can_change_count_too_but_timestamps_do_not(lab, monkeypatch, path, old, new, changed):
    round_trip, edited = Session._round_trip, []

    def edit(session, request):
        response = round_trip(session, request)
        if not request.target.startswith(path) or old not in response.body:
            return response
        edited.append(request)
        return Response(response.status, response.reason, response.headers, response.body.replace(old, new))

    monkeypatch.setattr(Session, "_round_trip", edit)
    assert lab.snapshot().differences(lab.fingerprint) == changed
    assert edited


def test_the_digest_covers_every_field(lab):
    fields = lab.fingerprint.fields
    assert list(fields) == ["version", "products", "users", "baskets", "basket_items", "solved_challenges"]
    assert len({Fingerprint({**fields, name: ""}).digest for name in fields} | {lab.fingerprint.digest}) == 7


def test_every_declared_flaw_is_present_and_a_sound_control_is_not_one():
    assert set(TARGET.check_flaws().values()) == {True}
    card = [{"path": "/api/Cards/1", "bearer": "${token_a}", "expect": {"status": 200}}]
    assert with_spec(flaws={"foreign-card": card}).check_flaws() == {"foreign-card": False}


def test_a_failed_check_is_a_fault_that_names_the_step():
    with pytest.raises(TargetFault, match=r"checks, step 2 \(GET /rest/admin/application-version\).*20\.1\.1"):
        with_spec(version="19.0.0").start(1)


@pytest.mark.parametrize(("number", "health"), [(signal.SIGKILL, Health.KILLED), (signal.SIGALRM, Health.EXITED)])
def test_a_probe_sees_an_end_at_once(lab, number, health):
    os.kill(lab.pid, number)
    assert lab.health(probe=True) is health
    with pytest.raises(TargetFault, match="no response"):
        lab.snapshot()


def test_a_target_that_a_signal_holds_stopped_does_not_pass_for_a_busy_one(lab, monkeypatch):
    monkeypatch.setattr("ato.targets.lab._PROBE_SECONDS", 0.05)
    os.kill(lab.pid, signal.SIGSTOP)
    assert eventually(lambda: psutil.Process(lab.pid).status() == psutil.STATUS_STOPPED)
    assert lab.health(probe=True) is Health.KILLED


def test_closing_leaves_no_process_listener_or_descriptor_and_is_no_kill(lab):
    before = psutil.Process().num_fds()
    with TARGET.start(1) as closed:
        [listener] = [each for each in psutil.Process(closed.pid).net_connections() if each.status == "LISTEN"]
        assert listener.laddr.ip == "127.0.0.1"
    assert is_gone(closed.pid)
    assert closed.health(probe=True) is Health.ALIVE
    assert psutil.Process().num_fds() <= before


def test_the_shop_dies_with_its_owner():
    with killed_owner("embedded") as (_, pid):
        assert not is_gone(pid)
    assert eventually(lambda: is_gone(pid))


def test_a_running_shop_is_seeded_again_but_never_reset_or_stopped(lab):
    target = resolve(lab.url.replace("127.0.0.1", "localhost") + "/", Path.cwd())
    assert (target.fresh, target.label) == (False, "juice-shop 20.1.1 (already running, not fresh)")
    with target.start(1) as again:
        assert (again.facts.values, again.facts.signing_key) == (lab.facts.values, None)
    assert lab.health(probe=True) is Health.ALIVE


def test_a_running_target_that_does_not_answer_is_a_fault_at_once():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(TargetFault, match=f"nothing answers at .*{urlsplit(url).port}"):
            resolve(url, Path.cwd()).start(1)


def test_a_target_survives_pickle_and_json():
    for copy in (pickle.loads(pickle.dumps(TARGET)), Target.model_validate_json(TARGET.model_dump_json())):
        assert (copy, copy.digest) == (TARGET, TARGET.digest)
    assert with_spec(version="2").digest != TARGET.digest


def test_facts_are_learned_from_the_first_two_logins(recordings):
    values = TARGET.learn_facts(read_capture(recordings / "probes.har").exchanges).values
    assert [(values[name]["id"], values[name]["basket"]) for name in "AB"] == [(24, 6), (25, 7)]
    assert values["A"]["basket_view"]["UserId"] == 24


def test_repeated_and_injected_logins_teach_nothing(lab):
    with Client(lab, TARGET.profile) as client:
        client.login({"email": "' OR 1=1--", "password": "x"})
        client.login(client.B)
        client.login(client.B)
        assert TARGET.learn_facts(client.session.exchanges).values == {"A": client.B}
