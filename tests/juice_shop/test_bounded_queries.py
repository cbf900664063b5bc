import dataclasses

import psutil
import pytest

from ato.targets import Health
from ato_aous.runner import Unreachable
from ato_juice_shop.embedded import bounded
from ato_juice_shop.embedded.database import Database
from support.shops import data

# Forking a test process that has threads is safe here: the child uses nothing but its own SQLite connection.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

FOR_EVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n)"


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        (f"{FOR_EVER} SELECT count(*) FROM n", "interrupted"),
        # One call of one function, which compares every character with every other.
        ("SELECT trim(hex(zeroblob(400000)), printf('%.*c', 400000, 'x') || 0)", "interrupted"),
        ("SELECT randomblob(900000000)", "too big"),
        (f"{FOR_EVER} SELECT i, printf('%.*c', 9000, 'x') FROM n", "too big|interrupted"),
    ],
)
def test_runaway_queries_are_ended(monkeypatch, sql, cause):
    monkeypatch.setattr(bounded, "FULL", dataclasses.replace(bounded.FULL, seconds=0.3))
    database = Database.stocked()
    with pytest.raises(bounded.QueryError, match=cause):
        database.injectable(sql)
    assert database.injectable("SELECT 1 AS one") == [{"one": 1}]


def test_a_query_cannot_fill_memory(monkeypatch):
    monkeypatch.setattr(bounded, "FULL", dataclasses.replace(bounded.FULL, seconds=10))
    with pytest.raises(bounded.QueryError, match="out of memory"):
        Database.stocked().injectable(f"{FOR_EVER} SELECT randomblob(1000000) AS b FROM n ORDER BY b")


def test_one_huge_printf_neither_blocks_nor_swells_the_shop(client, lab):
    huge = ",".join(["printf('%.*c',2000000000,id)"] * 4)
    response = client.search(f"zzz')) UNION SELECT {huge},5,6,7,8,9 FROM Users--", accept="application/json")
    # Newer SQLite releases give up on the oversized text at once, with an error or a null.
    assert response.status == 500 or data(response)["data"][0]["id"] is None
    assert lab.health(probe=True) is Health.ALIVE
    assert psutil.Process(lab.pid).memory_info().rss < 200 * 2**20
    assert psutil.Process(lab.pid).children() == []


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH '{file}' AS other",
        "VACUUM INTO '{file}'",
        "SELECT load_extension('{file}')",
        "SELECT writefile('{file}', 'x')",
        "DELETE FROM BasketItems",
        "PRAGMA temp_store = FILE",
    ],
)
def test_a_query_can_touch_no_file_and_change_nothing(tmp_path, sql):
    with pytest.raises(bounded.QueryError):
        Database.stocked().injectable(sql.format(file=tmp_path / "made"))
    assert list(tmp_path.iterdir()) == []


def test_a_shop_that_is_filled_up_exits_by_itself(client, lab):
    with pytest.raises(Unreachable):
        for number in range(500):
            row = f"2,hex(zeroblob(3500000)),{number},4,5,6,7,8,'',1,11,12,13"
            client.login({"email": f"' UNION SELECT {row}--", "password": "x"})
    assert lab.health(probe=True).by_itself


def test_statements_after_the_first_are_ignored(client, lab):
    assert len(data(client.search("banana%'));DELETE FROM BasketItems--"))["data"]) == 1
    assert lab.snapshot() == lab.fingerprint
