import json
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from ato.agents.prompts import load
from ato.cli import main
from ato.targets import Target, TargetFault
from ato.units import NotAdmitted, assert_admitted, certificates, ensure_admitted
from ato.units.admission import Candidate
from ato_admission.captures import write_har
from ato_aous.catalog import load_unit
from ato_aous.files import yamltree
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from support.candidates import SELECTOR, embedded, write_unit


@pytest.fixture(scope="module")
def certified(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certified")
    accepted = [{"finding": "gap/users/head", "reason": "It gives no account away."}]
    path = write_unit(folder, rule={"selector": {**SELECTOR, "method": "GET"}}, accepted=accepted)
    return path, ensure_admitted(load_unit(path), embedded(), folder / "run", base=folder)


def subject(path, target=None, prompts=None):
    return Candidate(load_unit(path), target or embedded(), path.parent, prompts).subject


def test_certificate_is_a_versioned_file_that_repeats_the_accepted_findings(certified):
    path, certificate = certified
    assert certificates(path.parent / "run") == [certificate]
    text = (path.parent / "run" / "certificates" / certificate.file_name).read_text()
    stored = json.loads(text)
    assert (stored["format"], stored["digest"]) == (1, load_unit(path).digest)
    assert (stored["target"]["kind"], stored["target"]["version"]) == ("embedded", "20.1.1")
    assert [(each["id"], each["reason"]) for each in stored["findings"]] == [
        ("gap/users/head", "It gives no account away.")
    ]
    assert str(path.parent) not in text


def test_certified_unit_starts_no_target(certified, tmp_path, monkeypatch):
    path, certificate = certified
    monkeypatch.delattr(Target, "start")
    assert ensure_admitted(load_unit(path), embedded(), path.parent / "run", base=path.parent) == certificate
    shutil.copytree(path.parent / "run" / "certificates", tmp_path / "certificates")
    monkeypatch.chdir(tmp_path)
    ensure_admitted(load_unit(path), embedded(), tmp_path / "other", base=path.parent)
    assert certificates(tmp_path / "other") == [certificate]


def test_comments_and_layout_keep_the_certificate(certified, tmp_path):
    path, certificate = certified
    (tmp_path / "unit.yaml").write_text("# A comment.\n" + yamltree.dump(json.loads(path.read_text())))
    assert certificate.covers(subject(tmp_path / "unit.yaml"))


def test_another_meaning_target_or_prompt_lapses_it(certified, tmp_path):
    path, certificate = certified
    target = embedded()
    newer = target.model_copy(update={"spec": target.spec.model_copy(update={"version": "21"})})
    assert not certificate.covers(subject(write_unit(tmp_path)))
    assert not certificate.covers(subject(path, newer))
    assert not certificate.covers(subject(path, target.model_copy(update={"kind": "docker"})))
    assert not certificate.covers(subject(path, prompts=load().model_copy(update={"system": "Test it."})))


def test_fixture_is_bound_by_its_exchanges_not_by_its_layout(tmp_path):
    path, fixture = write_unit(tmp_path, fixtures=["seen.har"]), tmp_path / "seen.har"
    write_har(fixture, [Exchange(0, Request("GET", "/"), None, Response(200, "OK", (), b"one"))])
    first = subject(path)
    fixture.write_text(json.dumps(json.loads(fixture.read_text()), indent=2), newline="\r\n")
    assert subject(path) == first
    fixture.write_text(fixture.read_text().replace('"one"', '"two"'))
    assert subject(path) != first


def test_damaged_certificate_is_issued_again(certified, tmp_path):
    path, certificate = certified
    (tmp_path / "certificates").mkdir()
    (tmp_path / "certificates" / certificate.file_name).write_text("{")
    ensure_admitted(load_unit(path), embedded(), tmp_path, base=path.parent)
    assert [each.digest for each in certificates(tmp_path)] == [certificate.digest]


def test_unit_that_fails_gets_no_certificate(tmp_path):
    with pytest.raises(NotAdmitted, match="recovery never gains"):
        ensure_admitted(load_unit(write_unit(tmp_path, dose="every")), embedded(), tmp_path, base=tmp_path)
    assert certificates(tmp_path) == []


def test_dead_target_is_a_fault_and_not_a_failed_unit(tmp_path, monkeypatch):
    start = Target.start

    @contextmanager
    def dead(target, seed):
        with start(target, seed) as lab:
            pass
        yield lab

    monkeypatch.setattr(Target, "start", dead)
    with pytest.raises(TargetFault, match="could not be finished"):
        ensure_admitted(load_unit(write_unit(tmp_path)), embedded(), tmp_path, base=tmp_path)


def test_users_test_fails_with_the_account(tmp_path):
    with pytest.raises(AssertionError, match="gap/users/head"):
        assert_admitted(write_unit(tmp_path, rule={"selector": {**SELECTOR, "method": "GET"}}))


def test_command_prints_json_alone_and_exits_1_if_any_unit_fails(tmp_path, capsys):
    broken = write_unit(tmp_path, dose="every")
    with pytest.raises(SystemExit) as ending:
        main(["admit", str(broken), "reusable-artifact", "--json", "--out", str(tmp_path / "out")])
    failed, passed = json.loads(capsys.readouterr().out)["units"]
    assert ending.value.code == 1
    assert (failed["admitted"], failed["certificate"]) == (False, None)
    assert [passed["certificate"]] == [str(path) for path in (tmp_path / "out").iterdir()]


@pytest.mark.parametrize("floor", [64, 0])
def test_low_limit_on_open_files_is_not_blamed_on_the_unit(tmp_path, floor):
    """Without the floor, it is the proxy or a client that runs out."""
    program = f"""
import resource, ato.cli, ato.units.admission
ato.units.admission._LEAST_OPEN_FILES = {floor}
resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))
ato.cli.main(["admit", "ownership-mirror"])
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert "FAIL" not in done.stdout
    assert "is admitted" in done.stdout or (done.returncode, "ulimit -n" in done.stderr) == (1, True)
