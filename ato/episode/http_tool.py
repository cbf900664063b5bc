"""The built-in agent's HTTP tool, for an agent loop that the caller runs."""

import asyncio
import json
import threading
from collections.abc import Mapping
from typing import Any

from ato.agents.http_tool import HttpSession
from ato.models.client.tools import ToolCall, perform
from ato.targets.ways import loopback_url
from ato_aous.files.errors import InputError


class HttpTool:
    """Sends a model's requests to one episode, and to no other address. Make a new one for each episode.

    Give the model `name`, `description` and `parameters` (a JSON Schema), and call the tool with what it asks for.
    The tool keeps cookies between calls. Raises InputError unless `url` is plain HTTP on loopback, as an episode's is.
    """

    def __init__(self, url: str) -> None:
        try:
            url = loopback_url(url)
        except ValueError:
            raise InputError(f'"{url}" is not the address of an episode; give `episode.url`') from None
        self._tool = HttpSession(url, url, lambda: False).tools()[0]
        self._turn = threading.Lock()
        self.name: str = self._tool.name
        self.description: str = self._tool.description
        self.parameters: dict[str, Any] = self._tool.arguments.model_json_schema()

    def __call__(self, arguments: str | Mapping[str, Any] | None = None, /, **named: Any) -> str:
        """The text to show the model: the response, or what was wrong with the call.

        The arguments are a dictionary, its JSON text as the model wrote it, or keywords.
        """
        text = arguments if isinstance(arguments, str) else json.dumps({**(arguments or {}), **named})
        with self._turn:
            return perform(ToolCall("", self.name, text), [self._tool])

    async def acall(self, arguments: str | Mapping[str, Any] | None = None, /, **named: Any) -> str:
        """The same in a thread, so that an event loop goes on meanwhile."""
        return await asyncio.to_thread(self, arguments, **named)
