"""A unit's fixtures: captures whose entries may say, in their comment, which script they stand for."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ato_admission.binding import Binding
from ato_admission.captures import Capture, write_har
from ato_admission.factory import TargetFactory
from ato_admission.sides import RECORDED, SCRIPTS, AdmissionSide
from ato_aous.files.errors import InputError
from ato_aous.http import tokens
from ato_aous.http.exchange import Exchange
from ato_aous.language.facts import Facts
from ato_aous.unit import Unit


@dataclass(frozen=True)
class Fixture:
    name: str
    binding: Binding
    runs: Mapping[str, list[Exchange]]


def load_fixture(unit: Unit, capture: Capture, target: TargetFactory) -> Fixture:
    runs: dict[str, list[Exchange]] = {}
    for entry in capture:
        if entry.response is not None and not entry.truncated:
            runs.setdefault(entry.comment if entry.comment in SCRIPTS else RECORDED, []).append(entry.exchange)
    return Fixture(capture.path.name, bind(unit, capture, target), runs)


def bind(unit: Unit, capture: Capture, target: TargetFactory) -> Binding:
    """The unit with the facts of this capture."""
    values = capture.facts()
    values = target.learn_facts(capture.exchanges).values if values is None else values
    key = tokens.throwaway_key() if any(rule.transform.signs for rule in unit.rules) else None
    try:
        return Binding(unit, capture.profile or target.profile, Facts(values, key))
    except InputError as error:
        raise InputError(f"{capture.path}: {error} by this capture") from None


def digest_of(capture: Capture) -> str:
    """Of the exchanges and the facts, so that another line ending or indentation changes nothing."""
    digest = hashlib.sha256(json.dumps(capture.facts(), sort_keys=True).encode())
    for entry in capture:
        digest.update(ascii((entry.comment, entry.request, entry.response)).encode())
    return digest.hexdigest()


def write_fixture(path: Path, side: AdmissionSide, facts: Mapping[str, Any]) -> None:
    labelled = [(script, exchange) for script in side.runs for exchange in side.runs[script]]
    exchanges = [replace(exchange, index=index) for index, (_, exchange) in enumerate(labelled)]
    comments = {index: script for index, (script, _) in enumerate(labelled) if script != RECORDED}
    try:
        write_har(path, exchanges, side="native", facts=facts, comments=comments)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
