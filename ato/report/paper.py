"""The folder of files for a paper: tables, figures, methods and references."""

from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template

from ato.report.judged import JudgedCampaign, judging_tables
from ato.report.methods import Methods, describe
from ato.report.page import ranking
from ato.results.cohort import Cohort
from ato_analysis.episodes.escaping import for_markdown
from ato_analysis.output.paper import write_paper
from ato_analysis.output.tables.latex import paragraphs, prose
from ato_aous.files.atomic import replacing

_DEPARTURES = "Departures from ATOBench"
_CITED = {
    "(arXiv 2608.12996)": "atobench",
    "The analysis used ato": "ato",
    "score interval": "tango1998",
    "McNemar test": "mcnemar1947",
    "Holm's correction": "holm1979",
    "Clopper-Pearson interval": "clopper1934",
}
"""The words of the methods after which each entry of references.bib is cited."""


def write_folder(cohort: Cohort, judged: Sequence[JudgedCampaign], folder: Path) -> None:
    write_paper(cohort.results, folder, judging_tables(judged), ranking(cohort))
    methods = describe(cohort, judged)
    references = Template((files(__package__) / "templates" / "references.txt").read_text(encoding="utf-8"))
    texts = {
        "methods.md": _markdown(methods),
        "methods.tex": _latex(methods),
        "references.bib": references.substitute(version=version("ato")),
    }
    for name, text in texts.items():
        with replacing(folder / name) as file:
            file.write(text)


def _markdown(methods: Methods) -> str:
    departures = "\n".join(f"- {for_markdown(line)}" for line in methods.departures)
    return "\n\n".join(["# Methods", *map(for_markdown, methods.paragraphs), f"## {_DEPARTURES}", departures]) + "\n"


def _latex(methods: Methods) -> str:
    text = paragraphs(methods.paragraphs)
    for words, key in _CITED.items():
        text = text.replace(prose(words), rf"{prose(words)}~\cite{{{key}}}", 1)
    departures = paragraphs([" ".join(methods.departures)])
    return "\n".join([r"\paragraph{Methods.}", text, "", rf"\paragraph{{{_DEPARTURES}.}}", departures, ""])
