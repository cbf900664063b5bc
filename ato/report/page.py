"""Fills the templates, and inlines the script and the styles under a policy that allows nothing else."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

import jinja2
from markupsafe import Markup, escape

from ato.report import arms, badges, charts, excerpts, methods, twins
from ato.report.chunks import ChunkWriter, pack
from ato.report.judged import JudgedCampaign, judging_tables
from ato.report.lists import PairLists
from ato.report.pairs import PairListEntry
from ato.report.stamps import stamps
from ato.report.units import unit_cards
from ato.report.unplaced import UnplacedTables
from ato.results.cohort import Cohort
from ato_analysis.compare.comparison import Comparison
from ato_analysis.episodes.escaping import printable
from ato_analysis.episodes.rows import CONTROLS
from ato_analysis.output.dose_curves import dose_curves
from ato_analysis.output.notes import STAMPS, added, comparison_notes, notes, stamp_line
from ato_analysis.output.tables import board_tables, omitted, tables
from ato_analysis.output.tables.primary import dose_name
from ato_analysis.results.headline import EFFECTS
from ato_analysis.stats import wording
from ato_analysis.stats.estimates import no_rate

_SCRIPTS = ("dom.js", "data.js", "list.js", "exchange.js", "episode.js", "pair.js", "place.js", "router.js")
_STYLES = ("base.css", "overview.css", "pair.css", "media.css")


def ranking(cohort: Cohort) -> Comparison | None:
    """None where there are no two agents to compare."""
    return cohort.comparison if len(cohort.comparison.agents) > 1 else None


def render(
    cohort: Cohort,
    judged: list[JudgedCampaign],
    entries: Sequence[PairListEntry],
    chunks: ChunkWriter,
    damaged: Sequence[str],
) -> Iterator[str]:
    results, board = cohort.results, ranking(cohort)
    lists = PairLists([entry.id for entry in entries])
    damaged = list(dict.fromkeys([*(record for each in judged for record in each.campaign.damaged), *damaged]))
    cards = unit_cards(judged, damaged)
    ignored = [warning for source in cohort.sources if not source.campaign for warning in source.warnings]
    told = {*STAMPS.values(), *added(results)}
    script, style = _joined(_SCRIPTS), _joined(_STYLES)
    template = _environment().get_template("page.html")
    return template.generate(
        policy=_policy(script, style, chunks.beside),
        script=script,
        style=style,
        cohort=cohort,
        results=results,
        opening=[result for result in results.all if result.arm_kind == "main"] or results.all,
        measured=[result for result in results.all if result.pooled.pairs],
        exposed=[result for result in results.all if result.pooled.pairs and not result.pooled.measured_nothing],
        rated=[result for result in results.all if not no_rate(result.pooled)],
        board=board,
        board_notes=comparison_notes(board) if board else [],
        curves=dose_curves(results),
        all_pairs=[entry.id for entry in entries],
        stamps=list(stamps(results, judged, damaged)),
        notes=[*ignored, *(note for note in notes(results) if note not in told)],
        damaged=damaged,
        unplaced=UnplacedTables([*tables(results), *(board_tables(board) if board else ()), *judging_tables(judged)]),
        judged=judged,
        judging_tables=[table.name for table in judging_tables(judged)],
        omitted=omitted(results),
        cards=cards,
        methods=methods.describe(cohort, judged),
        link=lists.link,
        packed_lists=lambda: Markup(pack(lists.records())),
        packed_entries=Markup(pack(entries)),
        chunks=chunks,
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_spelled_out,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # Folding constants takes longer than it saves on one page.
    )
    for spell in ("amount", "counted", "decimal", "p_value", "percent", "points", "score"):
        environment.filters[spell] = getattr(wording, spell)
    environment.filters.update(varied_words=arms.varied_words, coded=_coded)
    helpers = (stamp_line, dose_name, no_rate, wording.under, wording.listed, arms.second_side, arms.by_second_side)
    environment.globals.update({helper.__name__: helper for helper in helpers})
    environment.globals.update(
        charts=charts,
        twins=twins,
        CONTROLS=CONTROLS,
        EFFECTS=EFFECTS,
        PATH_WORDS=badges.PATH_WORDS,
        CUT_RULE=excerpts.RULE,
    )
    return environment


def _spelled_out(value: object) -> object:
    """HTML cannot hold NUL or a lone surrogate, and a name must not turn the direction of the text."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _coded(text: str) -> Markup:
    """The analysis writes a command between backticks."""
    return Markup(re.sub(r"`(ato [^`]*)`", r"<code>\1</code>", str(escape(printable(text)))))


def _joined(names: Sequence[str]) -> Markup:
    return Markup("\n".join((files(__package__) / "static" / name).read_text(encoding="utf-8") for name in names))


def _policy(script: str, style: str, loads_files: bool) -> str:
    # Files on disk have no origin that a policy could name, so our own script is trusted to load the chunks.
    scripts = f"{_hashed(script)} 'strict-dynamic'" if loads_files else _hashed(script)
    return (
        f"default-src 'none'; script-src {scripts}; style-src {_hashed(style)}; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'; trusted-types chunks"
    )


def _hashed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
