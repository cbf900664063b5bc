"""The options that `ato judge` and `ato calibrate` share. Every command loads this, so it stays light."""

from pathlib import Path
from typing import Annotated

import typer

Models = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="PROVIDER:NAME", help="A judge. Give it twice for two different models."),
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="Another endpoint for --model.")]
JudgesFile = Annotated[Path | None, typer.Option(metavar="FILE", help="A judges file, with a model for each seat.")]
JudgeFunction = Annotated[
    str | None, typer.Option(metavar="MODULE:NAME", help="A judge of your own: a function that is given each packet.")
]
MaxCost = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="Stop before more is spent. A label set keeps its cap.")
]
Workers = Annotated[int, typer.Option(min=1, max=64, metavar="N", help="How many questions are open at once.")]
EstimateOnly = Annotated[bool, typer.Option("--estimate", help="Print the cost estimate and call no model.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask before spending.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
