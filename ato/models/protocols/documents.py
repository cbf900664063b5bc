"""Small operations on the JSON of requests and replies."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from ato.records.transcript import Kind, Turn

Document = dict[str, Any]

MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)
"""What reading a document of the wrong shape raises."""


def count(document: Document | None, *keys: str) -> int:
    """The largest of the numbers under these keys."""
    return max(0, *(int((document or {}).get(key) or 0) for key in keys))


def merge(document: Document, fields: Document) -> None:
    """Objects are merged, and null removes a field."""
    for key, value in fields.items():
        if value is None:
            document.pop(key, None)
        elif isinstance(value, dict):
            if not isinstance(document.get(key), dict):
                document[key] = {}
            merge(document[key], value)
        else:
            document[key] = value


def parts_of(content: Any) -> list[Document]:
    """A message's content, which may be a plain string, as a list of parts."""
    items = content if isinstance(content, list) else [content] if content else []
    return [item if isinstance(item, dict) else {"type": "text", "text": str(item)} for item in items]


def text_of(content: Any) -> str:
    """A part that is not text, such as an image, is only named."""
    return "\n".join(
        str(part["text"]) if "text" in part else f"[{part['type']}]" if "type" in part else as_json(part)
        for part in parts_of(content)
    )


def as_json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def said(kind: Kind, text: Any) -> Iterator[Turn]:
    if text:
        yield Turn(kind, str(text))


def offered(tools: Iterable[Document]) -> Iterator[Turn]:
    schemas = ("parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema")
    listed: list[Document] = [
        {
            "name": tool.get("name") or tool.get("type"),
            "description": tool.get("description") or "",
            "parameters": next((tool[key] for key in schemas if tool.get(key)), {}),
        }
        for tool in tools
    ]
    return said("tools", listed and as_json(listed))


def json_object(text: str) -> Document | None:
    """None unless the text is one object that any server would accept."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
            return value
    return None


def repeatable(arguments: str) -> str:
    """Servers refuse a history that holds a model's own broken JSON, which would turn its slip into their fault."""
    if json_object(arguments) is not None:
        return arguments
    return json.dumps({"unreadable": sendable(arguments)} if arguments.strip() else {})


def sendable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()
