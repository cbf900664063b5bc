"""Puts the judges' questions to their models: from the cache where it can, and always within the cap."""

import json
import secrets
import threading
from dataclasses import asdict
from typing import Any

from ato.judging.panel import costs
from ato.judging.panel.forms import Filled
from ato.judging.panel.questions import NoVerdict, Question
from ato.judging.panel.seats import Panel
from ato.judging.panel.spending import CapReached, Charge, SpendingCap
from ato.models.access import require_access
from ato.models.client.tools import require_extra
from ato.models.faults import ProviderFault
from ato.models.prices import priced
from ato.records.budget import Usage
from ato.records.endings import Ending
from ato.records.notes import Journal
from ato_aous.files.errors import InputError

_ANSWERS, _SPENDING = "judge-answer", "judge-spending"
# Asking again would give the same, and a refusal is never worked around.
_FINAL = {
    Ending.REFUSED: "the provider refused",
    Ending.UNKNOWN_ERROR: "the provider sent an error of unknown meaning",
    Ending.CONTEXT_FULL: "the packet does not fit the model's context",
}


class Postponed(Exception):
    """A question was not answered through no fault of the judge's. Nothing is labelled, and a later run asks again."""


class JudgeClient:
    """An Asker that threads may share. Without `notes` it keeps nothing."""

    def __init__(
        self, cap: float | None, notes: Journal | None = None, labels: str = "", *, fresh: bool = False
    ) -> None:
        self._notes, self._labels, self._fresh = notes, labels, fresh
        self.spending = SpendingCap(cap, _charges(notes, labels) if notes else ())
        self.halted: str | None = None
        """Why no further question is asked."""
        self._interrupted = threading.Event()

    def __call__(self, question: Question[Filled]) -> Filled:
        key = question.key
        if (known := self._recall(key)) is None:
            known = self._ask(question)
            if self._notes:
                self._notes.add(_ANSWERS, key, {"format": 1, "labels": self._labels, **known})
        if "answer" not in known:
            raise NoVerdict(known["problem"])
        return question.form.model_validate_json(json.dumps(known["answer"]))

    def knows(self, question: Question[Any]) -> bool:
        return self._recall(question.key) is not None

    def halt(self, reason: str) -> None:
        """Open questions are still answered, since they are paid for."""
        self.halted = self.halted or reason

    def interrupt(self) -> None:
        self.halt("interrupted")
        self._interrupted.set()

    def _recall(self, key: str) -> dict[str, Any] | None:
        """A set's own answer comes first. Another set's failure is not taken over, so a new set tries again."""
        found = [note.body for note in self._notes.find(_ANSWERS, key)] if self._notes else []
        own = [body for body in found if body["labels"] == self._labels]
        others = [body for body in found if "answer" in body and not self._fresh]
        return next((dict(body) for body in own + others), None)

    def _ask(self, question: Question[Filled]) -> dict[str, Any]:
        try:
            with self.spending.reserve(costs.usual(question).cost or 0, costs.worst(question)) as reserved:
                if self.halted:
                    raise Postponed(self.halted)
                return self._put(question, reserved)
        except CapReached:
            self.halt(f"the spending cap of {costs.dollars(self.spending.cap)} is reached")
            raise Postponed(self.halted) from None

    def _put(self, question: Question[Filled], reserved: float | None) -> dict[str, Any]:
        call, expected = secrets.token_hex(8), costs.usual(question).cost
        # Written first, so that a call which a kill cuts off still counts against the cap.
        self._record(call, Charge(None, expected))
        # With the last of the money, a model that has no limit on its reply is given one.
        tight = reserved is not None and reserved < costs.worst(question) and not question.model.reply_limit
        try:
            answer = question.put(reserved, costs.LONG_REPLY if tight else None, self._interrupted.is_set)
        except ProviderFault as fault:
            self._settle(call, fault.usage, reserved)
            return self._failed(question, fault)
        self._settle(call, answer.usage, reserved)
        if answer.value is None:
            return {"problem": f"no acceptable answer: {answer.problem}"}
        return {"answer": answer.value.model_dump(mode="json")}

    def _failed(self, question: Question[Any], fault: ProviderFault) -> dict[str, Any]:
        if fault.ending in _FINAL:
            return {"problem": _FINAL[fault.ending]}
        if fault.ending is Ending.LIMIT_REACHED:
            raise CapReached
        if fault.ending.pauses_agent:
            self.halt(f"{question.model.model}: {fault}")
        raise Postponed(self.halted or f"{question.model.model}: {fault}")

    def _settle(self, call: str, usage: Usage, reserved: float | None) -> None:
        charge = Charge(usage.cost, usage.cost_at_most or reserved)
        self.spending.charge(charge)
        self._record(call, charge)
        if usage.cost is None and usage.cost_at_most is None and self.spending.cap is not None:
            self.halt("the provider reports no usage, or one that has no price, so the spending cap cannot be kept")

    def _record(self, call: str, charge: Charge) -> None:
        if self._notes:
            self._notes.add(_SPENDING, self._labels, {"format": 1, "call": call, **asdict(charge)})


def _charges(notes: Journal, labels: str) -> list[Charge]:
    latest = {note.body["call"]: note.body for note in notes.find(_SPENDING, labels)}
    return [Charge(body["cost"], body.get("at_most")) for body in latest.values()]


def spent(notes: Journal, labels: str) -> float | None:
    """What a label set has cost over all its runs; None if that is unknown."""
    return SpendingCap(None, _charges(notes, labels)).spent


def check_panel(panel: Panel, cap: float | None) -> None:
    """Refuses what would fail only after money was spent."""
    for model in panel.seats().values():
        require_extra(model)
        require_access(model)
        if cap is not None and priced(model).price is None:
            raise InputError(f"{model.model}: a spending cap needs its price; give `price:` in a judges file")
