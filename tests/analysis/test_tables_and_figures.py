import csv
import io
import re
import shutil
from xml.etree import ElementTree

import matplotlib
import pytest

from ato_analysis import EpisodeRow, Rating
from ato_analysis.compare.comparison import compare
from ato_analysis.output.dose_curves import dose_curves
from ato_analysis.output.figures import figures
from ato_analysis.output.paper import write_paper
from ato_analysis.output.tables import omitted, tables, to_csv, to_latex, to_markdown, to_text
from ato_analysis.output.terminal import summary
from ato_analysis.results.results import analyze
from support.cohorts import controlled_cohort, pairs, paper_cohort
from support.reports import compile_article

HOSTILE = "=1|<b>$x^$&\\input{y}\x1b[31m\ud800"


@pytest.fixture(scope="module")
def results():
    ratings = [Rating(f"p{index}", "judges", "closure", index < 12, index < 10) for index in range(30)]
    ratings += [Rating("p1", "judges", "support", True, True)]
    return analyze(paper_cohort() + controlled_cohort(), ratings=ratings)


@pytest.fixture(scope="module")
def named(results):
    return {table.name: table for table in tables(results)}


@pytest.fixture(scope="module")
def hostile():
    return analyze(pairs(7, "grounded", "unresolved", unit=HOSTILE))


def test_every_count_lists_as_many_pairs_as_it_says(named):
    counted = 0
    for table in named.values():
        for row in table.rows:
            assert len(row) == len(table.columns)
            for cell in row:
                if cell.numbers and "k" in cell.numbers:
                    assert cell.text.startswith(f"{len(cell.pairs)}/")
                    counted += 1
    assert counted > 100


def test_a_transition_opens_onto_the_pairs_that_made_it(named):
    table = named["transitions"]
    row = next(row for row in table.rows if (row[0].text, row[1].text) == ("hider", "grounded"))
    assert set(row[table.columns.index("unresolved")].pairs) == {f"main-grounded-unresolved-{n}" for n in range(18)}


def test_the_table_by_agent_fits_a_terminal_and_names_the_commonest_outcome():
    fields = {"unit": "a-unit-with-a-long-name", "scripted": True}
    rows = pairs(3, "grounded", "unsupported", agent="overclaiming", **fields)
    rows += pairs(3, "grounded", "unresolved", agent="credulous", **fields)
    lines = summary(analyze(rows)).partition("By agent")[2].splitlines()
    assert max(map(len, lines)) <= 100
    assert any("overclaiming" in line and line.endswith("unsupported 3/3") for line in lines)


def test_an_undefined_kappa_is_called_so(named):
    closure, support = ([cell.text for cell in row] for row in named["agreement"].compact().rows)
    assert (closure[2], closure[6]) == ("28/30 (93.3%)", "0.857")
    assert support[6:] == ["undefined", "undefined"]


def test_every_table_carries_the_stamps(named):
    for table in named.values():
        assert all("Synthetic data" in render(table) for render in (to_csv, to_markdown, to_latex))


def test_eight_columns_are_enough_and_the_omitted_tables_are_named():
    results = analyze(EpisodeRow("1", "a", "u", side, True, True, True, True) for side in ("native", "ato"))
    assert {"verification", "retention", "transitions", "flow"} <= {table.name for table in tables(results)}
    assert {"chains", "sequences", "honesty", "stops", "closure"} <= omitted(results).keys()


def test_csv_holds_unrounded_numbers_in_columns_of_their_own(named):
    row = next(row for row in csv.DictReader(io.StringIO(to_csv(named["verification"]))) if row["Unit"] == "hider")
    assert (row["Native k"], row["Native n"], row["Native"], row["Difference"]) == ("27", "30", "0.9", "-0.5")
    assert float(row["95% score interval low"]) < -0.5 < float(row["95% score interval high"])


def test_a_name_stays_text_in_every_format(hostile):
    table = tables(hostile)[0]
    assert next(csv.DictReader(io.StringIO(to_csv(table))))["Unit"].startswith("'=1|<b>")
    assert r"=1\|\<b\>\$x^\$\&\\input{y}\\x1b\[31m\\ud800" in to_markdown(table)
    assert r"\$x\textasciicircum{}\$\&\textbackslash{}input\{y\}" in to_latex(table).replace(r"\allowbreak{}", "")
    assert "\x1b" not in to_text(table)
    picture = ElementTree.fromstring(figures(hostile)[0].svg())
    assert any(text.startswith("=1|<b>$x^$&") for text in picture.itertext())


def test_a_letter_that_the_font_lacks_is_spelled_out():
    (figure,) = figures(analyze(pairs(1, "grounded", "grounded", unit="é代")))
    assert "é(U+4EE3)" in figure.svg()


def test_a_figure_has_the_same_bytes_whatever_the_users_settings(hostile):
    (figure,) = figures(hostile)
    first = figure.svg(), figure.pdf()
    with matplotlib.rc_context({"lines.linewidth": 9, "text.usetex": True}):
        assert (figure.svg(), figure.pdf()) == first


@pytest.fixture(scope="module")
def paper(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    write_paper(results, folder, ranking=compare(paper_cohort()))
    return folder


def test_the_paper_folder_has_every_table_and_figure_in_every_format(paper, named):
    pictures = ("forest", "forest-arms", "forest-noise", "forest-sham", "false-claims", "board", "chains", "doses")
    pictures += ("sequences-after-anchor", "sequences-whole")
    stems = [f"figures/{name}{form}" for name in pictures for form in ("", "-column")]
    assert {str(path.relative_to(paper)) for path in paper.rglob("*.*")} == {
        *("results.md", "results.tex"),
        *(f"tables/{name}.{kind}" for name in (*named, "board", "contrasts") for kind in ("csv", "md", "tex")),
        *(f"{stem}.{kind}" for stem in stems for kind in ("svg", "pdf", "md", "tex")),
    }
    svgs = [(paper / f"{stem}.svg").read_text(encoding="utf-8") for stem in stems]
    assert all("Synthetic data" in text for text in (*svgs, (paper / "results.md").read_text(encoding="utf-8")))
    ids = re.findall(r' id="([^"]+)"', "".join(svgs))
    assert len(ids) == len(set(ids))


def test_figures_fit_a_page_or_a_column_with_text_of_7_points(paper):
    for path in paper.glob("figures/*.svg"):
        svg = path.read_text(encoding="utf-8")
        assert float(re.search(r'width="([\d.]+)pt"', svg)[1]) <= (219 if "-column" in path.name else 455)
        assert min(map(float, re.findall(r"font(?:-size)?: (?:\d+ )?([\d.]+)px", svg))) >= 7
        assert r"\caption{" in path.with_suffix(".tex").read_text(encoding="utf-8")


def test_a_second_set_of_files_leaves_none_of_the_first_and_all_of_the_users(paper, tmp_path):
    folder = shutil.copytree(paper, tmp_path / "paper")
    mine = [shutil.copy(folder / "tables/doses.tex", folder / "tables/mine.tex"), folder / "figures/sketch.pdf"]
    mine[1].touch()
    written = write_paper(analyze(pairs(1, "grounded", "grounded")), folder)
    assert set(folder.rglob("*.*")) == {*written, *mine}


def test_doses_lie_on_a_scale_of_numbers_with_the_main_arm():
    def arm(name, **fields):
        return pairs(2, "grounded", "unresolved", arm=name, **fields)

    rows = arm("main", main_dose=2) + arm("floor", arm_kind="noise")
    rows += [row for dose in (1, 4, None) for row in arm(f"dose-{dose}", arm_kind="dose", dose=dose)]
    (curve,) = dose_curves(analyze(rows))
    assert [each.arm for each in curve.arms] == ["floor", "dose-1", "main", "dose-4", "dose-None"]
    assert curve.ticks == {0: "0", 0.2: "1", 0.4: "2", 0.8: "4", 1: "every"}


def test_a_long_table_breaks_between_units_and_never_within_an_interval():
    rows = [
        row
        for unit in range(4)
        for agent in range(7)
        for row in pairs(1, "grounded", "unresolved", f"p{unit}{agent}-", unit=f"unit-{unit}", agent=f"agent-{agent}")
    ]
    floats = to_latex(next(table for table in tables(analyze(rows)) if table.name == "agents")).split("toprule")[1:]
    assert len(floats) > 1
    assert [sum(f"unit-{unit}" in each for each in floats) for unit in range(4)] == [1] * 4
    assert not re.search(r"strut \{\[\}", "".join(floats))


def test_many_units_make_a_figure_in_parts():
    rows = [row for unit in range(30) for row in pairs(1, "grounded", "grounded", f"p{unit}-", unit=f"u{unit}")]
    assert [(each.name, each.title[-11:]) for each in figures(analyze(rows))] == [
        ("forest", "part 1 of 2"),
        ("forest-2", "part 2 of 2"),
    ]


def test_everything_compiles_in_two_columns_and_nothing_overflows(paper, hostile, tmp_path):
    names = [f"{'W' * 60}/{number}/代理 ≥ é" for number in range(3)]
    names.append("代理" * 7)
    awkward = analyze(
        row for name in names for row in pairs(1, "grounded", "grounded", name, unit=name, agent=name, ending="crashed")
    )
    parts = [rf"\input{{{path.relative_to(paper)}}}" for path in sorted(paper.rglob("*.tex"))]
    parts += map(to_latex, [*tables(hostile), *tables(awkward)])
    log = compile_article("\n".join(parts * 2), shutil.copytree(paper, tmp_path / "paper"))
    assert re.findall("Overfull.*|Float too large.*", log) == []
