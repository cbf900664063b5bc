"""Reads stored errors of unknown meaning again, by the rules that the campaign's `replies` have gained."""

from collections.abc import Iterator

from ato.models.faults import classify
from ato.plan.frozen import Plan
from ato.plan.schedule import Schedule
from ato.records.endings import Ending, Validity
from ato.store import Store


def explain_errors(store: Store, schedule: Schedule, today: Plan) -> Iterator[str]:
    """Yields a line for each attempt that a rule of `today` explains. An explanation is never taken back."""
    for attempts in store.attempts.by_pair(lambda *_: None):
        for attempt in attempts:
            error, pair = attempt.error, schedule.find(attempt.pair)
            if attempt.ending is not Ending.UNKNOWN_ERROR or error is None or pair is None:
                continue
            model = next(model for model in today.agent(pair.agent).model_specs if model.model == error.model)
            fault = classify(error.status, error.body, model, answered=True)
            ending, detail = fault.ending, fault.detail
            if ending.validity is Validity.VALID and attempt.observation is None:
                ending, detail = Ending.HOST_FAULT, f"{detail}; but the lab had a fault too, or the agent was edited"
            if ending is not Ending.UNKNOWN_ERROR:
                store.attempts.explain(attempt, ending, detail)
                yield f"By the rules under replies, {attempt.id} ended as {ending}, and is {ending.validity}."
