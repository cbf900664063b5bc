"""What passes between ato and a model, in terms of no library."""

import importlib.util
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from ato.models.spec import ModelSpec
from ato_aous.files.errors import InputError

Arguments = TypeVar("Arguments", bound=BaseModel)

INSTALL = "install ato's extra for models: pip install \".[models]\" in ato's checkout"
_LIBRARIES = {"anthropic": "anthropic", "openai": "openai", "google": "google.genai"}


class Unanswered(Exception):
    """The model gave no reply. The ledger says why."""


@dataclass(frozen=True, slots=True)
class Tool(Generic[Arguments]):
    name: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Arguments], str]
    """Raises ValueError to tell the model that its call was wrong."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model wrote them, which may not be JSON."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    reasoning: str
    calls: tuple[ToolCall, ...]
    truncated: bool
    """It reached the limit on a reply's length."""
    answer: str = ""
    """The text, less what the provider marks as a remark on the way."""


def installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ImportError:
        return False


def require_extra(model: ModelSpec) -> None:
    for module in ("pydantic_ai", _LIBRARIES[model.provider.vendor]):
        if not installed(module):
            raise InputError(f"{model.model}: {module} is not installed; {INSTALL}")


def parse(kind: type[Arguments], text: str) -> Arguments:
    """Raises ValueError with a message that a model can act on."""
    try:
        # Python's parser finds a key that is given twice, and pydantic's applies the rules for JSON input.
        json.loads(text, object_pairs_hook=_once_each)
        return kind.model_validate_json(text)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, item['loc'])) or 'the arguments'}: {item['msg']}" for item in error.errors())
        raise ValueError("; ".join(problems)[:1000]) from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"this is not one JSON object ({error})") from None


def perform(call: ToolCall, tools: Sequence[Tool[Any]]) -> str:
    """The tool's result, or what was wrong with the call."""
    try:
        for tool in tools:
            if tool.name == call.name:
                return tool.run(parse(tool.arguments, call.arguments))
        raise ValueError(f"there is no such tool; there are {', '.join(tool.name for tool in tools)}")
    except ValueError as error:
        return f"Error: {error}"


def _once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(document := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return document
