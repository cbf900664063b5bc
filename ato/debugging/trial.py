"""Runs one agent on one side of one unit, outside any campaign."""

import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar, get_args

from ato.campaign import preflight
from ato.campaign.interrupts import interrupting
from ato.campaign.runlog import say
from ato.debugging.trace import Trace
from ato.episode.attempt import Task, run_attempt
from ato.episode.saving import refuse_overwriting, save_episode
from ato.episode.session import EpisodeSettings
from ato.plan.file import MAIN
from ato.plan.freeze import CampaignSource, LoadedCampaign, freeze, variants_of
from ato.plan.frozen import Variant
from ato.plan.schedule import app_seed, draw, lab_seed
from ato.records.attempt import AttemptStart
from ato.targets.worlds import setting_of
from ato_addons.log import read_log
from ato_aous import catalog
from ato_aous.files.errors import InputError
from ato_aous.files.schema import suggest
from ato_aous.http.exchange import Condition
from ato_aous.twin import WORLDS, World

Choice = TypeVar("Choice", bound=str)


def run_trial(
    campaign: CampaignSource,
    *,
    agent: str | None = None,
    unit: str | None = None,
    arm: str = MAIN,
    condition: str = "ato",
    world: str | None = None,
    target: str | None = None,
    out: Path | None = None,
) -> Trace:
    """The agent and the unit are the campaign's first, unless they are named. The unit need not be in the campaign.

    A twin runs on the app of the campaign's first block, in the flawed world unless `world` says otherwise.
    The unit is not admitted first.
    With `out`, the log and the report are saved there. Raises InputError for a wrong name.
    """
    design = freeze(campaign, target=None if campaign is None else target)
    if campaign is None and (unit or target):
        # The demo's own units need not fit another target.
        demo = design.settings.model_dump(mode="json", exclude_unset=True, exclude={"target"})
        design, unit = freeze(demo | ({"units": [unit]} if unit else {}), target=target), None
    plan, variant = design.plan, _variant(design, unit, arm)
    chosen: World | None = _chosen("world", world, WORLDS) if variant.twin or world else None
    setting = setting_of(variant.listed, plan.target, chosen, app_seed(plan, 1))
    spec = plan.agent(_chosen("agent", agent, [each.name for each in plan.agents]))
    side: Condition = "ato" if _chosen("condition", condition, get_args(Condition)) == "ato" else "native"
    if out:
        refuse_overwriting(out)
    alone = plan.model_copy(update={"agents": (spec,), "variants": (variant,)})
    preflight.check_agents(alone, design.base, design.private_paths())
    preflight.prepare(plan)
    name = f"{spec.name} (scripted)" if spec.is_scripted else spec.name
    place = f"{variant.name} ({chosen})" if chosen else variant.name
    title = f"{name} on {place}, arm {variant.arm}, {side} side; {plan.target.label}"
    say(f"Running {title}")
    settings = EpisodeSettings(
        setting.unit, setting.target.profile, variant.applied(side), plan.prompts, variant.budget, variant.warned
    )
    task = Task(settings, spec, design.base, draw(plan, "trial"), tester=setting.tester)
    start = AttemptStart(pair="trial", number=1, condition=side, sitting="", worker="", started=time.time())
    stop = threading.Event()
    with tempfile.TemporaryDirectory(prefix="ato-") as folder, interrupting(stop.set):
        path = Path(folder, "log")
        attempt, texts = run_attempt(start, task, lambda: setting.target.start(lab_seed(plan)), path, stop.is_set)
        log = read_log(path) if path.exists() else None
    if out and log is not None:
        save_episode(out, log, texts.report)
    return Trace(title, setting.unit, attempt, log or (), texts, attempt.observation, attempt.verdict)


def _variant(design: LoadedCampaign, unit: str | None, arm: str) -> Variant:
    name = unit or design.plan.variants[0].name
    variants = [each for each in design.plan.variants if each.name == name]
    by_arm = {
        each.arm: each for each in variants or variants_of(design.settings, [catalog.load(name)], design.plan.target)
    }
    return by_arm[_chosen("arm", arm, list(by_arm))]


def _chosen(what: str, name: str | None, choices: Sequence[Choice]) -> Choice:
    for choice in choices:
        if name is None or name.lower() == choice.lower():
            return choice
    raise InputError(f'unknown {what} "{name}"{suggest(str(name), choices)}')
