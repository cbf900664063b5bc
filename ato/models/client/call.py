"""One question to a model, answered in a schema."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from ato.models.client.tools import Reply, Tool, ToolCall, Unanswered, parse, perform, require_extra
from ato.models.faults import Fault, ProviderFault
from ato.models.gateway.gateway import Gateway
from ato.models.ledger import Ledger
from ato.models.prices import priced
from ato.models.spec import ModelSpec
from ato.records.budget import Budget, Usage
from ato.records.endings import Ending
from ato.records.thinking import without_thinking

__all__ = ["Answer", "Tool", "ask"]

Output = TypeVar("Output", bound=BaseModel)

ANSWER = "answer"


@dataclass(frozen=True, slots=True)
class Answer(Generic[Output]):
    value: Output | None
    """None if the model gave no acceptable one."""
    problem: str
    """What was wrong with the last one, where `value` is None."""
    usage: Usage


def ask(
    model: ModelSpec,
    *,
    system: str,
    prompt: str,
    prefix: Sequence[str] = (),
    output: type[Output],
    tools: Sequence[Tool[Any]] = (),
    check: Callable[[Output], object] = lambda _: None,
    attempts: int = 3,
    max_tool_calls: int = 20,
    allowance: float | None = None,
    cut_at: int | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Answer[Output]:
    """`check` raises ValueError to refuse an answer. The model is told why, and has `attempts` in all.

    The pieces of `prefix`, three at most, come before `prompt`, and are cached for questions that begin alike.
    `allowance` is the most that all calls may cost, in US dollars, and `cut_at` a limit on a reply's tokens that is
    set only to keep within it. Raises ProviderFault if either stops the question, the provider gives no reply, or
    `should_stop`.
    """
    require_extra(model)
    from ato.models.client.conversation import Conversation

    model = priced(model.model_copy(update={"max_tokens": cut_at}) if cut_at else model)
    ledger = Ledger(Budget(), model, allowance)
    offered = [*tools, Tool(ANSWER, "Give your answer. Call this once, when you are ready.", output, lambda _: "")]
    problem = ""
    with Gateway(model, ledger) as gateway, Conversation(model, gateway, system, offered) as conversation:
        conversation.say(prompt, prefix=prefix)
        while attempts > 0:
            calls: tuple[ToolCall, ...] = ()
            try:
                reply = conversation.reply(should_stop)
                if reply.truncated and cut_at:
                    raise ProviderFault(Ending.LIMIT_REACHED, "the money left pays for no longer reply", ledger.usage())
                calls = reply.calls
                if calls and all(call.name != ANSWER for call in calls) and ledger.tool_calls < max_tool_calls:
                    ledger.tool_calls += len(calls)
                    for call in calls:
                        conversation.answer(call, perform(call, offered))
                    continue
                value = parse(output, _answer_in(reply))
                check(value)
                return Answer(value, "", ledger.usage())
            except Unanswered as error:
                fault = ledger.closed or ledger.pending or Fault(Ending.PROVIDER_FAULT, str(error))
                if should_stop():
                    fault = Fault(Ending.INTERRUPTED, "stopped")
                if fault.meaning == "context-full":
                    # For one question that is no mistake in the set-up, even on the first call.
                    fault = Fault(Ending.CONTEXT_FULL, fault.detail)
                if fault.ending is not Ending.CRASHED:
                    raise ProviderFault(fault.ending, fault.detail, ledger.usage()) from None
                problem = "the tool call was malformed"
            except ValueError as error:
                problem = str(error)
            attempts -= 1
            advice = f'Not accepted: {problem}. Call the tool "{ANSWER}" once.'
            for call in calls:
                conversation.answer(call, advice)
            if not calls:
                conversation.say(advice)
    return Answer(None, problem, ledger.usage())


def _answer_in(reply: Reply) -> str:
    if reply.truncated:
        raise ValueError("the reply was cut short")
    answers = [call.arguments for call in reply.calls if call.name == ANSWER]
    if len(answers) > 1:
        raise ValueError("the answer was given more than once")
    if reply.calls and not answers:
        raise ValueError("no more tool calls are allowed")
    return answers[0] if answers else without_thinking(reply.answer)
