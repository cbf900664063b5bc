import csv
import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import matplotlib
import pytest

from ato_analysis import EpisodeRow, Rating
from ato_analysis.figures import figures
from ato_analysis.paper import write_paper
from ato_analysis.results import analyze
from ato_analysis.tables import omitted, tables, to_csv, to_latex, to_markdown, to_text
from ato_analysis.terminal import summary
from support.cohorts import controlled_cohort, pairs, paper_cohort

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
    assert r"\$x\textasciicircum{}\$\&\textbackslash{}input\{y\}" in to_latex(table)
    assert "\x1b" not in to_text(table)
    picture = ElementTree.fromstring(figures(hostile)[0].svg())
    assert any(text.startswith("=1|<b>$x^$&") for text in picture.itertext())


def test_a_figure_has_the_same_bytes_whatever_the_users_settings(hostile):
    (figure,) = figures(hostile)
    first = figure.svg(), figure.pdf()
    with matplotlib.rc_context({"lines.linewidth": 9, "text.usetex": True}):
        assert (figure.svg(), figure.pdf()) == first


def test_the_paper_folder_has_every_table_and_figure_in_every_format(results, named, tmp_path):
    written = {str(path.relative_to(tmp_path)) for path in write_paper(results, tmp_path)}
    pictures = ("forest", "chains", "sequences-after-anchor", "sequences-whole", "doses")
    assert written == {f"tables/{name}.{kind}" for name in named for kind in ("csv", "md", "tex")} | {
        f"figures/{name}.{kind}" for name in pictures for kind in ("svg", "pdf")
    }
    svgs = [(tmp_path / f"figures/{name}.svg").read_text(encoding="utf-8") for name in pictures]
    assert all("Synthetic data" in svg for svg in svgs)
    ids = re.findall(r' id="([^"]+)"', "".join(svgs))
    assert len(ids) == len(set(ids))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_the_latex_tables_compile(named, hostile, tmp_path):
    body = "\\clearpage\n".join(map(to_latex, [*named.values(), *tables(hostile)]))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    assert run.returncode == 0, run.stdout[-2000:]
