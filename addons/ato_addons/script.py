"""The addon for a plain `mitmdump -s`, set up by options."""

# mypy: allow-untyped-calls

import logging
from collections.abc import Collection
from pathlib import Path
from typing import cast

from mitmproxy import connection, ctx, exceptions
from mitmproxy.addonmanager import Loader
from mitmproxy.proxy.mode_specs import ProxyMode

from ato_addons.addon import OPTIONS, Addon
from ato_addons.descriptors import raise_limit
from ato_addons.recorder import Recorder
from ato_addons.settings import ProxySettings
from ato_addons.status import ProxyStatus
from ato_aous.catalog import load_unit
from ato_aous.files import documents
from ato_aous.files.errors import InputError
from ato_aous.files.textfiles import read_text
from ato_aous.files.yamltree import YamlMapping
from ato_aous.http.exchange import Condition
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile

_OWN = {
    "ato_unit": "The unit: a shipped name or a path.",
    "ato_condition": "native or ato.",
    "ato_log": "Where to write the exchange log. The file must not exist.",
    "ato_profile": "A target file, or a YAML file that holds a profile alone.",
    "ato_facts": "A JSON or YAML file of seed facts.",
    "ato_key": "A file that holds the target's signing key.",
    "ato_seed": "What made-up values and doses by chance are drawn from.",
    "ato_max_requests": "How many requests may reach the target.",
}
_REQUIRED = ("ato_unit", "ato_condition", "ato_log")

logger = logging.getLogger(__name__)


class ScriptSetup:
    name = "ato-setup"

    def __init__(self) -> None:
        self.addons: list[Addon] = []

    def load(self, loader: Loader) -> None:
        for name, text in _OWN.items():
            loader.add_option(name, str, "", text)
        ctx.options.update(**OPTIONS)
        raise_limit()

    def configure(self, updated: Collection[str]) -> None:
        if self.addons:
            if fixed := {*_OWN, *OPTIONS, "mode"}.intersection(updated):
                raise exceptions.OptionsError(f"{min(fixed)} cannot change during an episode")
            return
        try:
            recorder = Recorder(_settings(), ProxyStatus())
        except (InputError, OSError) as error:
            # At start-up a logged error ends mitmdump with this one line; a raised one would add a traceback.
            logger.error("ato: %s", f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else error)
            return
        self.addons = [Addon(recorder)]

    def client_connected(self, client: connection.Client) -> None:
        if not self.addons:
            client.error = "ato is not set up"


def _settings() -> ProxySettings:
    options = ctx.options
    for name in _REQUIRED:
        if not getattr(options, name):
            raise InputError(f"add --set {name}=… ({_OWN[name]})")
    if len(options.mode) != 1 or not options.mode[0].startswith("reverse:"):
        raise InputError("the addon needs one mode, such as --mode reverse:http://127.0.0.1:3000")
    # mitmdump may be listening before it loads a script, so it is too late to choose loopback here.
    if not ProxyMode.parse(options.mode[0]).listen_host(options.listen_host):
        raise InputError("add --listen-host 127.0.0.1, or the target will be open on every interface")
    for name in ("ato_seed", "ato_max_requests"):
        if (number := getattr(options, name)) and not number.isdecimal():
            raise InputError(f"{name} must be a whole number, not {number!r}")
    values = documents.read(Path(options.ato_facts)) if options.ato_facts else {}
    key = read_text(Path(options.ato_key), max_bytes=documents.MAX_BYTES).strip() if options.ato_key else None
    return ProxySettings(
        unit=load_unit(options.ato_unit),
        profile=_profile(Path(options.ato_profile)) if options.ato_profile else Profile(),
        facts=Facts(values, key, int(options.ato_seed or 0)),
        condition=cast(Condition, options.ato_condition),
        upstream=options.mode[0].removeprefix("reverse:").partition("@")[0],
        log=Path(options.ato_log),
        max_requests=int(options.ato_max_requests) if options.ato_max_requests else None,
    )


def _profile(path: Path) -> Profile:
    data = documents.read(path)
    return documents.validate(data["profile"] if isinstance(data.get("profile"), YamlMapping) else data, Profile)


addons = [ScriptSetup()]
