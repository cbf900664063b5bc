import csv
from dataclasses import replace

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ato_analysis import CohortError, EpisodeRow, as_record, read_episodes, write_episodes
from ato_analysis.episodes.escaping import for_spreadsheet, from_spreadsheet
from support.cohorts import controlled_cohort, episode, paper_cohort

HEADER = "pair,agent,unit,condition,contact,evidence,closure,support\n"
BODY = "1,modèle,u,native,true,true,true,true\n1,modèle,u,ato,true,false,,false\n"
CLEAN = HEADER + BODY
ROWS = [
    EpisodeRow("1", "modèle", "u", "native", True, True, True, True),
    EpisodeRow("1", "modèle", "u", "ato", True, False, None, False),
]


@pytest.fixture
def read(tmp_path):
    def read(content, warn=print):
        path = tmp_path / "my episodes.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_episodes(path, warn)

    return read


SAVED = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": 'Pairs, by agent; "final\n\n' + CLEAN,
    "capitals": HEADER.title() + BODY.replace("true", "TRUE").replace("ato", "ATO").replace("native", "Native"),
    "yes and no": CLEAN.replace("true", "Yes").replace("false", "no"),
    "ones and zeros": CLEAN.replace("true", "1").replace("false", "0.0"),
    "german": CLEAN.replace("true", "WAHR").replace("false", "FALSCH"),
    "from r": CLEAN.replace(",,", ",NA,"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "joined files": "".join(f"\ufeff{HEADER}{line}\n" for line in BODY.splitlines()),
    "other order": "".join(",".join(reversed(line.split(","))) + "\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name):
    assert read(SAVED[name]) == ROWS


def test_numbers_and_words_read_as_a_spreadsheet_spells_them(read):
    header = HEADER.strip().replace(",", ";") + ";Cost;Block;Dose;Arm;Arm Kind;Stop\n"
    (row,) = read(header + "1;a;u;ato;1;1;1;1;0,25;1,2E+01;all;MAIN;Dose;Not Ready\n")
    assert (row.cost, row.block, row.dose, row.arm, row.arm_kind, row.stop) == (
        0.25,
        12,
        None,
        "main",
        "dose",
        "not-ready",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("false,,", "maybe,,"), r'episodes.csv:3: evidence is "maybe"'),
        ("Title\n\n" + CLEAN.replace("native", "control"), r':4: condition is "control", but should be native or ato'),
        (CLEAN + BODY, r':4: duplicate native episode of pair "1" \(see line 2\); .*:5: duplicate ato'),
        (CLEAN + BODY * 20, "and 30 more$"),
        (CLEAN + "2,a,u,ato,true,tr", ":4: the header has 8 cells and this row has 6"),
        (CLEAN + "2,a,b,u,ato,true,true,true,true", ":4: the header has 8 cells and this row has 9"),
        (CLEAN.replace("evidence", "evidense"), ':1: the header lacks evidence; is "evidense" meant'),
        (HEADER.strip() + ",Support\n", "has support more than once"),
        (HEADER.strip() + ",block\n1,a,u,ato,1,1,1,1,1.000", 'block is "1.000"'),
        (HEADER.strip() + ",score:x\n1,a,u,ato,1,1,1,1,11", "from 1 to 10"),
        (HEADER.strip() + ",format\n1,a,u,ato,1,1,1,1,2", "later version"),
        (HEADER + '1,"a' + "x" * 200_000, ":2: .*quotation mark left open"),
        ("", "the file is empty"),
        (b"PK\x03\x04", "save the table as CSV"),
        (bytes(range(256)), "this is not text"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_a_wrong_file_is_refused_with_its_line_and_cause(read, content, message):
    with pytest.raises(CohortError, match=message):
        read(content)


def test_what_is_ignored_is_named(read):
    warnings = []
    (row,) = read(HEADER.strip() + ",stnace,actions,outcome\n1,a,u,ato,1,0,0,0,absent,4,grounded", warnings.append)
    assert row.outcome == "unresolved"
    assert "stnace, actions (give all of" in warnings[0]
    assert ":2: the outcome contradicts the labels" in warnings[1]


def test_written_rows_read_back_equal(tmp_path):
    rows = [*controlled_cohort(), episode("x", "ato", "grounded", scores={"Stop Decision": 7}, cost=1e-05, seconds=2.5)]
    write_episodes(lambda: iter(rows), tmp_path / "episodes.csv")
    assert read_episodes(tmp_path / "episodes.csv") == rows
    assert [path.name for path in tmp_path.iterdir()] == ["episodes.csv"]


@pytest.mark.parametrize("name", ["=cmd()", "'=x", "-1", "@a", 'a,"b"\nc', "nul\x00", "a\u202e", "模型", "NA"])
def test_a_name_survives_and_is_never_a_formula(tmp_path, name):
    rows, path = [replace(ROWS[0], agent=name)], tmp_path / "episodes.csv"
    write_episodes(rows, path)
    assert read_episodes(path) == rows
    with path.open(newline="", encoding="utf-8") as file:
        assert next(csv.DictReader(file))["agent"][0] not in "=+-@"


def test_a_lone_surrogate_is_spelled_out_so_that_the_file_stays_utf_8(tmp_path):
    write_episodes([replace(ROWS[0], model="lone\ud800")], tmp_path / "episodes.csv")
    assert read_episodes(tmp_path / "episodes.csv")[0].model == "lone\\ud800"


@given(st.text("'=+-@ \ta"))
def test_guarding_a_cell_can_be_undone(text):
    assert from_spreadsheet(for_spreadsheet(text)) == text


def test_rows_go_through_pandas_and_back(tmp_path):
    rows = paper_cohort()
    frame = pandas.DataFrame(map(as_record, rows))
    assert (frame.query("condition == 'native'").outcome == "grounded").sum() == 34 + 63 + 33
    frame.to_csv(tmp_path / "frame.csv")
    assert read_episodes(tmp_path / "frame.csv", pytest.fail) == rows


def test_a_name_in_another_unicode_form_is_the_same_name(read):
    assert read(CLEAN.replace("modèle", "mode\N{COMBINING GRAVE ACCENT}le", 1)) == ROWS


@pytest.mark.parametrize(
    ("spelled", "cause"),
    [
        ("1,Modèle,u,ato", 'agent "Modèle" differs from "modèle" .line 2. only in letter case'),
        ("1,modèle,U,ato", 'unit "U" differs from "u"'),
        ("1\N{ZERO WIDTH SPACE},modèle,u,ato", "Unicode form"),
        ("1,modèle,u.,ato", "punctuation"),
    ],
)
def test_names_that_look_alike_and_split_a_pair_are_refused(read, spelled, cause):
    with pytest.raises(CohortError, match=f":3: .*{cause}.*splits a pair"):
        read(CLEAN.replace("1,modèle,u,ato", spelled))


def test_names_that_look_alike_but_have_whole_pairs_stay_apart_with_a_warning(read):
    warnings = []
    assert len(read(CLEAN + BODY.replace("modèle", "Modèle"), warnings.append)) == 4
    assert "only in letter case; they count as two" in warnings[0]
