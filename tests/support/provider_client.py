"""A program's side of the gateway: a plain HTTP client that holds a conversation in any of the four protocols."""

import contextlib
import json

import httpx

from ato.models.gateway.gateway import Gateway
from ato.models.ledger import Ledger
from ato.models.spec import ModelSpec
from ato.records.budget import Budget
from support.provider import Provider

PATHS = {
    "messages": "/v1/messages",
    "chat": "/v1/chat/completions",
    "responses": "/v1/responses",
    "google": "/v1beta/models/scripted-model:streamGenerateContent?alt=sse",
}
_SCHEMA = {"type": "object"}


class Program:
    def __init__(self, client, gateway, ledger, provider, protocol):
        self.client, self.gateway, self.ledger, self.provider = client, gateway, ledger, provider
        self.protocol = protocol

    def ask(self, *history, stream=False, **fields):
        """`history` holds a user's text, or (id, arguments, result) for a call of the tool `get`."""
        path, body = PATHS[self.protocol], _BODIES[self.protocol](history or ["Go."]) | fields
        if self.protocol != "google":
            body["stream"] = stream
        elif not stream:
            path = "/v1beta/models/scripted-model:generateContent"
        return self.client.post(path, json=body)

    @property
    def ending(self):
        fault = self.ledger.closed or self.ledger.pending
        return fault and fault.ending


@contextlib.contextmanager
def program(script, protocol="chat", budget=None, name="scripted-model", allowance=None, others=(), **settings):
    with Provider(script) as provider:
        model = ModelSpec(**provider.spec(protocol, name), **settings)
        ledger = Ledger(budget or Budget(), model, allowance)
        others = [ModelSpec(**other).beside(model) for other in others]
        with Gateway(model, ledger, program=True, others=others) as gateway:
            options = {"headers": {"authorization": f"Bearer {gateway.token}"}, "trust_env": False, "verify": False}
            with httpx.Client(base_url=gateway.url, timeout=60, **options) as client:
                yield Program(client, gateway, ledger, provider, protocol)


def _spelled(history, user, call):
    return [item for step in history for item in ([user(step)] if isinstance(step, str) else call(*step))]


def _user(text):
    return {"role": "user", "content": text}


def _chat(history):
    def call(name, arguments, result):
        asked = {"id": name, "type": "function", "function": {"name": "get", "arguments": json.dumps(arguments)}}
        return {"role": "assistant", "tool_calls": [asked]}, {"role": "tool", "tool_call_id": name, "content": result}

    return {
        "messages": [{"role": "system", "content": "Be brief."}, *_spelled(history, _user, call)],
        "tools": [{"type": "function", "function": {"name": "get", "description": "Gets.", "parameters": _SCHEMA}}],
    }


def _messages(history):
    def call(name, arguments, result):
        asked = {"role": "assistant", "content": [{"type": "tool_use", "id": name, "name": "get", "input": arguments}]}
        return asked, _user([{"type": "tool_result", "tool_use_id": name, "content": result}])

    tools = [{"name": "get", "description": "Gets.", "input_schema": _SCHEMA}]
    return {"system": "Be brief.", "messages": _spelled(history, _user, call), "tools": tools, "max_tokens": 8000}


def _responses(history):
    def call(name, arguments, result):
        asked = {"type": "function_call", "call_id": name, "name": "get", "arguments": json.dumps(arguments)}
        return asked, {"type": "function_call_output", "call_id": name, "output": result}

    tools = [{"type": "function", "name": "get", "description": "Gets.", "parameters": _SCHEMA}]
    return {"instructions": "Be brief.", "input": _spelled(history, _user, call), "tools": tools}


def _google(history):
    def call(_, arguments, result):
        answer = {"role": "user", "parts": [{"functionResponse": {"name": "get", "response": {"output": result}}}]}
        return {"role": "model", "parts": [{"functionCall": {"name": "get", "args": arguments}}]}, answer

    return {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": _spelled(history, lambda text: {"role": "user", "parts": [{"text": text}]}, call),
        "tools": [{"functionDeclarations": [{"name": "get", "description": "Gets.", "parameters": _SCHEMA}]}],
    }


_BODIES = {"chat": _chat, "messages": _messages, "responses": _responses, "google": _google}
