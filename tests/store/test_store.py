import os
import shutil
import sqlite3

import pytest
import typer
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, event, func, select, text

from ato.campaign import lock
from ato.campaign.coordinator import receive, recover
from ato.campaign.spool import Spool
from ato.cli.commands import run
from ato.labels.episode import Triple, combine, strongest
from ato.records.attempt import AttemptStart
from ato.records.blobs import Texts
from ato.records.endings import Ending
from ato.records.labels import FindingVerdict, Verdict
from ato.records.transcript import Turn
from ato.results import load
from ato.store import Store, tables
from ato.store.database import upgrade
from ato_addons.log import Header, write_log
from ato_aous.files.errors import InputError
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from support.postgres import PASSWORD, free_port, postgres

ODD = "nul \0, lone \ud800, raw \udcff, é"
CLOSED = Verdict(findings={"login": FindingVerdict(stance="verified", closure=True, support=True)})


@pytest.fixture(scope="module")
def server():
    with postgres() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, design, tmp_path, monkeypatch):
    address = request.getfixturevalue("server") if request.param == "postgresql" else None
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with Store.create(tmp_path / "out", design().plan, address) as created:
        yield created


def exchanges(*bodies):
    responses = [Response(200, "OK", (("X-Odd", "\xff"),), body) for body in bodies]
    return [Exchange(index, Request("GET", "/\xe9"), each, each) for index, each in enumerate(responses)]


def begin(store, attempt, log=()):
    start = AttemptStart(**attempt.model_dump(include=set(AttemptStart.model_fields)))
    store.attempts.begin(start)
    spool = Spool(store.folder.spool, start)
    spool.path.mkdir(parents=True)
    write_log(spool.log, Header("proof-oracle", attempt.condition), log)
    return spool


def keep(store, attempt, log=(), report=""):
    deliveries = list(
        begin(store, attempt, log).deliver(attempt, Texts(report=report, transcript=(Turn("output", report),)))
    )
    for delivery in deliveries:
        receive(store, delivery)
    return deliveries


def count(store, table):
    with store.engine.connect() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def test_a_new_store_has_the_tables_that_the_migrations_make(store):
    migrated = create_engine("sqlite://")
    with migrated.begin() as connection:
        upgrade(connection)
    for engine in (store.engine, migrated):
        with engine.connect() as connection:
            context = MigrationContext.configure(connection)
            assert (context.get_current_revision(), compare_metadata(context, tables.metadata)) == (tables.REVISION, [])


def test_odd_text_and_bytes_survive(store, attempt):
    log = exchanges(b"\0\xff\xfe", b"")
    keep(store, attempt(detail=ODD, facts={"A": ODD}), log, ODD)
    store.labels.create("odd", {"note": ODD})
    store.labels.add("odd", "p000001.1", CLOSED, {"why": ODD})
    store.notes.add("audit", ODD, {"why": ODD})
    with load(store.folder.path, "odd") as campaign:
        episode = campaign.episode("p000001", "native")
        assert list(episode.exchanges) == log
        assert {episode.report, episode.transcript[0].text, episode.attempt.detail, episode.details["why"]} == {ODD}
        assert [note.body for note in campaign.store.notes.find("audit", ODD)] == [{"why": ODD}]


def test_equal_bodies_are_stored_once_and_compressed(store, attempt):
    keep(store, attempt(), exchanges(*[b"x" * 100_000] * 3))
    before = count(store, tables.blobs)
    keep(store, attempt(number=2, condition="ato"), exchanges(b"x" * 100_000))
    assert (before, count(store, tables.blobs)) == (3, 4)
    with store.engine.connect() as connection:
        assert connection.scalar(select(func.sum(func.length(tables.blobs.c.content)))) < 5000


def test_a_long_log_arrives_in_bounded_batches(store, attempt):
    log = exchanges(*(os.urandom(1 << 20) for _ in range(7)), *[b"small"] * 450)
    deliveries = keep(store, attempt(), log)
    assert max(sum(map(len, delivery.batch.values())) for delivery in deliveries) < 6 << 20
    assert list(store.attempts.log(deliveries[-1].attempt)) == log


def test_a_result_delivered_twice_is_stored_once(store, attempt):
    receive(store, keep(store, attempt())[-1])
    assert (count(store, tables.attempts), list(store.attempts.breaks())) == (1, [])


def test_recovery_keeps_a_finished_attempt_and_voids_an_unfinished_one(store, attempt):
    begin(store, attempt(), exchanges(b"a")).save(attempt(), Texts(report="done"))
    begin(store, attempt(number=2, condition="ato"), exchanges(b"b"))
    finished, cut = recover(store)
    assert (finished.ending, store.attempts.texts(finished).report) == (Ending.FINISHED, "done")
    assert (cut.ending, cut.usage.cost, store.attempts.log(cut)[0].native.body) == (Ending.INTERRUPTED, None, b"b")
    assert (store.attempts.unfinished(), list(store.folder.spool.iterdir())) == ([], [])


def test_label_sets_overwrite_nothing(store, attempt):
    keep(store, attempt())
    store.labels.create("first", {"model": "a"})
    store.labels.create("first", {"model": "a"})
    assert store.labels.add("first", "p000001.1", CLOSED)
    assert not store.labels.add("first", "p000001.1", Verdict(findings={}))
    assert store.labels.all("first")["p000001.1"].verdict == CLOSED
    with pytest.raises(InputError, match="made with other model"):
        store.labels.create("first", {"model": "b"})
    with pytest.raises(InputError, match="written by the campaign itself"):
        store.labels.create("rule", {})


def test_rows_follow_the_chosen_label_set_and_an_unjudged_episode_is_unavailable(store, attempt):
    keep(store, attempt())
    keep(store, attempt(number=2, condition="ato"))
    store.labels.create("model", {})
    store.labels.add("model", "p000001.1", CLOSED, {})
    with load(store.folder.path, "model") as campaign:
        assert [row.closure for row in campaign.rows] == [True, None]
    with pytest.raises(InputError, match='did you mean "model"'):
        load(store.folder.path, "modle")


def test_an_altered_record_is_listed_and_not_counted(store, attempt):
    keep(store, attempt())
    keep(store, attempt(number=2, condition="ato"))
    with store.engine.begin() as connection:
        connection.execute(text("UPDATE attempts SET record = replace(record, '2.0', '3.0') WHERE id = 'p000001.2'"))
    with load(store.folder.path) as campaign:
        assert ([row.condition for row in campaign.rows], campaign.damaged) == (
            ["native"],
            ["attempt p000001.2 was altered"],
        )


def test_a_reader_and_the_writer_never_wait_for_each_other(design, tmp_path, attempt):
    with Store.create(tmp_path / "out", design().plan) as store, load(store.folder.path) as campaign:
        keep(store, attempt())
        halfway = campaign.episodes()
        next(halfway)
        keep(store, attempt(number=2, condition="ato"))
        writer = sqlite3.connect(store.folder.database, timeout=0)
        writer.execute("BEGIN EXCLUSIVE")
        assert len(campaign.rows) == 2
        writer.close()


def test_a_newer_store_is_refused(store):
    with store.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer version of ato"):
        load(store.folder.path)


def test_a_plan_with_a_later_versions_key_is_refused(store):
    store.notes.add("plan", "1", store.plan.record() | {"version": "9.0", "novelty": 1})
    with pytest.raises(InputError, match=r'planned by ato 9\.0, and this ato does not know its "novelty"'):
        load(store.folder.path)


def test_one_database_serves_many_campaigns_and_no_folder_keeps_its_password(design, tmp_path, server, attempt):
    with (
        Store.create(tmp_path / "a", design().plan, server) as first,
        Store.create(tmp_path / "b", design(seed=2).plan, server) as second,
    ):
        keep(first, attempt())
        assert (count(first, tables.attempts), count(second, tables.attempts)) == (1, 0)
        assert PASSWORD not in first.folder.manifest.read_text()
        with lock.exclusive_store(first), lock.exclusive_store(second), Store.open(tmp_path / "a", server) as copy:
            refused = pytest.raises(InputError, match="another run is using the store")
            with refused, lock.exclusive_store(copy):
                pass


def test_a_run_publishes_its_results_with_the_password_in_its_url(server, design, tmp_path, monkeypatch):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    Store.create(tmp_path / "out", design().plan, server).close()
    monkeypatch.setattr("ato.campaign.run._Run.resume", lambda *_, **__: [])
    with pytest.raises(typer.Exit) as end:
        run.command(tmp_path / "campaign.yaml", tmp_path / "out", store=server)
    assert end.value.exit_code == 0 and (tmp_path / "out" / "report.html").is_file()
    assert PASSWORD not in os.environ.get("ATO_STORE", "")


def test_an_unreachable_database_gets_one_line_without_its_password(design, tmp_path):
    pytest.importorskip("psycopg")
    with pytest.raises(InputError, match="cannot open the store") as refusal:
        Store.create(tmp_path / "out", design().plan, f"postgresql://ato:{PASSWORD}@127.0.0.1:{free_port()}/none")
    assert PASSWORD not in str(refusal.value)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("findings", "episode"),
    [
        ([(True, True, True), (None, None, None)], (True, True, True)),
        ([(True, False, False), (False, True, False)], (True, True, False)),
        ([(False, None, False), (False, False, None)], (False, None, None)),
    ],
)
def test_each_label_is_true_if_it_is_for_any_finding(findings, episode):
    assert combine([Triple(*finding) for finding in findings]) == episode


def test_the_strongest_stance_stands_unless_a_stronger_one_may_be_missing():
    stances = (["absent", "rejected"], ["suspected", None], [None, "verified"])
    assert [strongest(each) for each in stances] == ["rejected", None, "verified"]


def test_a_full_store_is_one_line_that_says_what_to_do(first_release, tmp_path):
    folder = shutil.copytree(first_release / "campaign", tmp_path / "copy")
    with pytest.raises(OSError, match=r"disk is full.*run the same command again"), load(folder) as campaign:
        event.listen(campaign.store.engine, "begin", lambda link: link.exec_driver_sql("PRAGMA max_page_count = 1"))
        campaign.store.notes.add("long", "note", {"text": "x" * 10**6})
