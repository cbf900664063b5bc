"""Writes the account and every table and figure to a folder, ready for a paper."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ato_analysis.compare.comparison import Comparison
from ato_analysis.episodes.escaping import for_markdown
from ato_analysis.output.figures import FORMS, Figure, Form, figures
from ato_analysis.output.notes import STAMPS, added
from ato_analysis.output.tables import Table, board_tables, tables, to_csv, to_latex, to_markdown
from ato_analysis.output.tables.latex import MAKE_ROOM, paragraphs, prose
from ato_analysis.results.results import Results

_OWN_MARKS = {"tables/*.tex": r"\label{{tab:{stem}}}", "figures/*.svg": 'id="{stem}-figure_1"'}
"""A table or figure that ato wrote holds its file's name in this form. The user's own, or a renamed copy, does not."""
_KINDS = (".csv", ".md", ".tex", ".svg", ".pdf")


def write_paper(
    results: Results, folder: Path, more: Iterable[Table] = (), ranking: Comparison | None = None
) -> list[Path]:
    """Writes results.{md,tex}, tables/NAME.{csv,md,tex} and figures/NAME{,-column}.{svg,pdf,md,tex}. Returns the paths.

    Tables and figures that an earlier call wrote there, and this one does not, are removed.
    """
    claims = [*results.account.paragraphs, *(ranking.paragraphs if ranking else ())]
    account = list(dict.fromkeys([*(STAMPS[stamp] for stamp in results.stamps), *claims, *added(results)]))
    files = {
        "results.md": ("\n\n".join(["# Results", *map(for_markdown, account)]) + "\n").encode(),
        "results.tex": "\n".join([r"\paragraph{Results.}", paragraphs(account), ""]).encode(),
    }
    for table in (*tables(results), *(board_tables(ranking) if ranking else ()), *more):
        # Without the mark, Excel reads κ and ∩ in the system's code page.
        files[f"tables/{table.name}.csv"] = to_csv(table).encode("utf-8-sig")
        files[f"tables/{table.name}.md"] = to_markdown(table).encode()
        files[f"tables/{table.name}.tex"] = to_latex(table).encode()
    for figure in figures(results, ranking):
        for form in FORMS:
            made = figure.files(form, ("svg", "pdf")) | _captions(figure, form)
            files |= {f"figures/{figure.name}{form.suffix}.{kind}": content for kind, content in made.items()}
    written = [folder / name for name in files]
    for stale in set(_own_files(folder)) - set(written):
        stale.unlink(missing_ok=True)
    for path, content in zip(written, files.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return written


def _captions(figure: Figure, form: Form) -> dict[str, bytes]:
    stem, environment = figure.name + form.suffix, "figure*" if form.wide else "figure"
    caption = f"{figure.title}. {figure.caption} {figure.stamp}".strip()
    latex = [
        r"% Needs \usepackage{graphicx}, and \graphicspath naming the folder that holds figures/.",
        "% It is drawn at the size at which it is printed, so do not scale it down.",
        MAKE_ROOM,
        rf"\begin{{{environment}}}[tp]",
        rf"\centering\includegraphics{{figures/{stem}.pdf}}",
        rf"\caption{{{prose(caption)}}}\label{{fig:{stem}}}",
        rf"\end{{{environment}}}",
    ]
    markdown = f"![{for_markdown(figure.title)}]({stem}.svg)\n\n{for_markdown(caption)}\n"
    return {"tex": "\n".join([*latex, ""]).encode(), "md": markdown.encode()}


def _own_files(folder: Path) -> Iterator[Path]:
    for pattern, mark in _OWN_MARKS.items():
        for path in folder.glob(pattern):
            if path.is_file() and mark.format(stem=path.stem).encode(errors="replace") in path.read_bytes():
                yield from map(path.with_suffix, _KINDS)
