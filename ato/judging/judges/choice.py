"""From a run's options to its judge."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ato.judging.judges.base import Judge
from ato.judging.judges.function import FunctionJudge, JudgeFunction
from ato.judging.judges.panel import PanelJudge, panel_of
from ato.judging.judges.rule import RuleJudge
from ato.judging.panel.seats import Panel
from ato.judging.sets.corrections import UnitFile
from ato.judging.sets.details import LabelSetSettings
from ato.models.spec import ModelSpec
from ato.results import Campaign
from ato_aous.files import documents
from ato_aous.files.errors import InputError

Models = str | Sequence[str | Mapping[str, Any]]
JudgesFile = str | Path | Mapping[str, Any] | Panel


@dataclass(frozen=True, slots=True)
class JudgeOptions:
    labels: str | None = None
    panel: Panel | None = None
    function: str | JudgeFunction | None = None
    units: Sequence[UnitFile] = ()
    cap: float | None = None
    reports_only: bool = False
    fresh: bool = False
    estimate_only: bool = False

    def __post_init__(self) -> None:
        check_cap(self.cap)
        if self.panel and self.function:
            raise InputError("give either --judge or the models of a panel, not both")


def check_cap(cap: float | None) -> None:
    if cap is not None and (isinstance(cap, bool) or not 0 < cap < math.inf):
        raise InputError(f"--max-cost is {cap}, but should be a number of US dollars above zero")


def choose_panel(models: Models, base_url: str | None, file: JudgesFile | None) -> Panel | None:
    models = [models] if isinstance(models, str) else models
    if file and (models or base_url):
        raise InputError("give either --judges or --model and --base-url, not both")
    if isinstance(file, str | Path):
        return documents.load(Path(file), Panel)
    if base_url and not models:
        raise InputError("--base-url needs --model")
    if len(models) > 2:
        raise InputError("--model is given once or twice; a file for --judges can fill the other seats")
    try:
        if file is not None:
            return Panel.model_validate(file)
        given = ({"model": model} if isinstance(model, str) else model for model in models)
        judges = tuple(ModelSpec.model_validate({"base_url": base_url, **model}) for model in given)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        place = {"model": "--model", "base_url": "--base-url"}.get(place, place or "the judges")
        raise InputError(f"{place}: {first['msg'].removeprefix('Value error, ')}") from None
    return Panel(judges=judges) if judges else None


def choose_judge(campaign: Campaign, options: JudgeOptions) -> Judge:
    """The judge that is named, else the one that began the set, else the rule judge."""
    labels, panel, function, fresh = options.labels, options.panel, options.function, options.fresh
    sets = LabelSetSettings.stored(campaign.store)
    if labels in sets and not (panel or function):
        panel, function, fresh = panel_of(campaign.store, labels), sets[labels].judge, sets[labels].fresh
        if sets[labels].models and not panel:
            raise InputError(f'this folder does not keep the judges of "{labels}"; name them with --model or --judges')
    if panel:
        panel = panel.for_reports() if options.reports_only else panel
        settings = LabelSetSettings.of(panel, fresh=fresh)
        frozen = panel_of(campaign.store, labels or settings.default_name)
        return PanelJudge(campaign, panel.with_list_prices(frozen), settings)
    if options.reports_only or fresh or options.cap or options.estimate_only:
        raise InputError("name the judges with --model or --judges, or a label set to resume with --labels")
    return FunctionJudge(campaign, function) if function else RuleJudge()
