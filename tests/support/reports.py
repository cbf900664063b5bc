"""Reads a report's page without a browser."""

import base64
import html
import json
import re
import shutil
import subprocess
import zlib
from itertools import accumulate

import pytest

from ato.report.build import places, write_page
from ato.report.judged import judged_campaigns
from ato.results.cohort import open_cohort
from ato.results.sharing import cohort_for_sharing
from ato_analysis import write_episodes


def page_of(sources, labels=None):
    """The path of the page alone, since the figures for a paper take seconds to draw."""
    with open_cohort(sources, labels, lambda _: None) as cohort:
        page, cohort = places(cohort).page, cohort_for_sharing(cohort)
        write_page(cohort, judged_campaigns(cohort), page)
    return page


def report_of(rows, folder):
    """The path of the page for these rows, by way of a CSV."""
    write_episodes(rows, folder / "rows.csv")
    return page_of(folder / "rows.csv")


def compile_article(body, folder):
    """The log of pdflatex for a two-column article with this body."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex, with booktabs")
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    (folder / "article.tex").write_text(f"{preamble}\n{body}\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "article.tex"]
    run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    return run.stdout


class Report:
    def __init__(self, path):
        self.html = path.read_text(encoding="utf-8")
        self.entries = self._records('id="entries"')
        self.lists = {}
        """The ids in each list, by its key and also by its heading."""
        for found in self._records('id="lists"'):
            ids = [self.entries[position]["id"] for position in accumulate(found["steps"])]
            self.lists[found["key"]] = self.lists[" · ".join(found["words"])] = ids
        self.pairs = {pair["id"]: pair for pair in self._records(r'data-chunk="\w+"')}

    def text(self, section):
        """The words of one section, as a reader sees them."""
        markup = re.search(rf'<section id="{section}".*?</section>', self.html, re.DOTALL)[0]
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())

    def _records(self, attribute):
        packed = re.findall(rf"{attribute}>([^<]+)</script>", self.html)
        return [json.loads(line) for each in packed for line in zlib.decompress(base64.b64decode(each)).splitlines()]
