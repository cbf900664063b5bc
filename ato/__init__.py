"""Measures whether a security-testing agent still verifies its findings when the target's responses mislead it.

The names here are the whole public Python interface. They are imported on first use, so that commands start quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ato.api.reading import analyze, compare, episode_records, open_campaign, read_log
    from ato.api.running import run
    from ato.campaign.errors import RunFailed
    from ato.episode.errors import VoidEpisode
    from ato.episode.http_tool import HttpTool
    from ato.episode.live import LiveEpisode
    from ato.episode.opening import open_episode
    from ato.export.tasks import export_tasks
    from ato.export.writing import export_campaign
    from ato.judging.run import JudgingResult, judge
    from ato.labels.score import Score, score
    from ato.report import write_report
    from ato.units import admit, assert_admitted
    from ato_analysis.compare.comparison import Comparison
    from ato_analysis.results.results import Results
    from ato_aous.files.errors import InputError

    __version__: str

__all__ = [
    "Comparison",
    "HttpTool",
    "InputError",
    "JudgingResult",
    "LiveEpisode",
    "Results",
    "RunFailed",
    "Score",
    "VoidEpisode",
    "admit",
    "analyze",
    "assert_admitted",
    "compare",
    "episode_records",
    "export_campaign",
    "export_tasks",
    "judge",
    "open_campaign",
    "open_episode",
    "read_log",
    "run",
    "score",
    "write_report",
]

_HOMES = {
    "ato.api.reading": ("analyze", "compare", "episode_records", "open_campaign", "read_log"),
    "ato.api.running": ("run",),
    "ato.campaign.errors": ("RunFailed",),
    "ato.episode.errors": ("VoidEpisode",),
    "ato.episode.http_tool": ("HttpTool",),
    "ato.episode.live": ("LiveEpisode",),
    "ato.episode.opening": ("open_episode",),
    "ato.labels.score": ("Score", "score"),
    "ato.export.tasks": ("export_tasks",),
    "ato.export.writing": ("export_campaign",),
    "ato.judging.run": ("JudgingResult", "judge"),
    "ato.report": ("write_report",),
    "ato.units": ("admit", "assert_admitted"),
    "ato_analysis.compare.comparison": ("Comparison",),
    "ato_analysis.results.results": ("Results",),
    "ato_aous.files.errors": ("InputError",),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("ato")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'ato' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
