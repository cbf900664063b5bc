"""One lab behind one proxy, for a person or a tool to use by hand."""

import json
import os
import shlex
import signal
import time
from pathlib import Path
from typing import cast, get_args

from ato.campaign.errors import RunFailed
from ato.campaign.runlog import say
from ato.targets import Health, Lab, Target, TargetFault, resolve
from ato.targets.worlds import Setting, default_target, setting_of
from ato_addons import proxy as proxies
from ato_addons.proxy import Proxy, ProxyFault
from ato_aous import catalog
from ato_aous.engine import Engine
from ato_aous.files.errors import InputError
from ato_aous.files.schema import suggest
from ato_aous.http.exchange import Condition
from ato_aous.twin import World
from ato_aous.unit import Scripts, Unit

_RECORDING = Unit.model_construct(
    name="recording", focus="", rules=(), findings=(), scripts=Scripts.model_construct(direct=(), recovery=())
)
"""What the proxy runs with when it is given no unit. With no rule, nothing is matched."""


def serve(
    unit_name: str | None,
    condition_name: str | None,
    target_name: str | None,
    log: Path | None,
    *,
    port: int,
    seed: int,
    world: str | None = None,
) -> None:
    """Without a unit it only records. With one, the condition is ATO unless given. Returns on SIGINT or SIGTERM."""
    listed = catalog.load(unit_name) if unit_name else _RECORDING
    condition = _condition(condition_name or ("ato" if unit_name else "native"))
    if condition == "ato" and not unit_name:
        raise InputError("--condition ato needs a unit to change the responses; name one, or leave the option out")
    target_name = target_name or default_target(listed)
    target = resolve(target_name, Path.cwd())
    if listed is _RECORDING and target.kind == "generated" and not world:
        setting = Setting(_RECORDING, Target.generated(seed))
    else:
        setting = setting_of(listed, target, cast(World | None, world), seed)
    unit, target = setting.unit, setting.target
    log = _new_file(log or Path("runs", f"{unit.name}-{condition}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"))
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    proxies.warm()
    try:
        target.prepare()
        with target.start(seed) as lab:
            # A fact that the unit needs and this target lacks is bad input, not a fault of the proxy.
            Engine(unit, target.profile, lab.facts)
            with Proxy(unit, target.profile, lab.facts, condition, upstream=lab.url, log=log, port=port) as proxy:
                doing = f"{unit.name} under {condition}," if unit_name else "Recording, with nothing changed,"
                say(f"{doing} on {target.label}. Saving to {log}; Ctrl-C ends it.")
                identities = [{"name": a.name, "email": a.email, "password": a.password} for a in lab.identities]
                print(json.dumps({"url": proxy.url, "identities": identities}), flush=True)
                while not signals and not (fault := _fault(lab, proxy)):
                    time.sleep(0.1)
    except (TargetFault, ProxyFault) as error:
        raise RunFailed(str(error)) from None
    drafting = ["ato", "new", "NAME", "--from", str(log), *["--target", target_name] * (target_name != "embedded")]
    # Only now is the world told, so that a person can play the episode without knowing it.
    then = f"The world was {setting.world}." if setting.world else f"To start a unit from one: {shlex.join(drafting)}"
    say(f"Saved {proxy.requests()} exchanges. {then}")
    if not signals:
        raise RunFailed(fault)


def _condition(name: str) -> Condition:
    conditions: tuple[Condition, ...] = get_args(Condition)
    for condition in conditions:
        if name.lower() == condition:
            return condition
    raise InputError(f'unknown condition "{name}"{suggest(name, conditions)}')


def _new_file(path: Path) -> Path:
    if path.exists():
        raise InputError(f"{path} exists, and a capture is never overwritten; choose another --log")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot save to {path}: {error.strerror}; choose another --log") from None
    return path


def _fault(lab: Lab, proxy: Proxy) -> str | None:
    if (health := lab.health()) is not Health.ALIVE:
        return f"the target has ended ({health.name.lower().replace('_', ' ')}); start again for a fresh one"
    return proxy.fault()
