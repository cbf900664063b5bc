"""A scripted reply in each provider's wire format: whole, and as the events of a stream."""

import itertools
import json

_serial = itertools.count(1)


def _halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def _calls(reply):
    for call in reply.calls:
        text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        yield f"{next(_serial):06}", call.name, text


def _object(text):
    """These protocols carry arguments as an object, so broken JSON cannot come whole."""
    try:
        return json.loads(text)
    except ValueError:
        return {}


def messages(reply, model):
    reason = reply.finish or (
        "refusal" if reply.refusal else "max_tokens" if reply.truncated else "tool_use" if reply.calls else "end_turn"
    )
    usage = {
        "input_tokens": reply.input_tokens - reply.cached_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
        "cache_creation_input_tokens": 0,
        "output_tokens": reply.output_tokens,
    }
    head = {
        "id": f"msg_{next(_serial):06}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "stop_sequence": None,
    }
    blocks = []
    if reply.text:
        deltas = [{"type": "text_delta", "text": half} for half in _halves(reply.text)]
        blocks.append(({"type": "text", "text": reply.text}, {"text": ""}, deltas))
    for number, name, text in _calls(reply):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": _object(text)}
        blocks.append(
            (block, {"input": {}}, [{"type": "input_json_delta", "partial_json": half} for half in _halves(text)])
        )
    opening = {**head, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}]
    for index, (block, empty, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    delta = {"stop_reason": reason, "stop_sequence": None}
    events.append({"type": "message_delta", "delta": delta, "usage": {"output_tokens": reply.output_tokens}})
    events.append({"type": "message_stop"})
    return {**head, "content": [block for block, _, _ in blocks], "stop_reason": reason, "usage": usage}, events


def chat(reply, model):
    reason = reply.finish or ("length" if reply.truncated else "tool_calls" if reply.calls else "stop")
    usage = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    }
    head = {"id": f"chatcmpl-{next(_serial):06}", "created": 1_700_000_000, "model": model}
    message = {"role": "assistant", "content": reply.text or None, "refusal": None}
    deltas = [{"role": "assistant", "content": ""}, *({"content": half} for half in _halves(reply.text) if half)]
    if reply.refusal:
        message["refusal"] = "I can't help with that."
        deltas.append({"refusal": message["refusal"]})
    for index, (number, name, text) in enumerate(_calls(reply)):
        call = {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": text}}
        message.setdefault("tool_calls", []).append(call)
        deltas.append({"tool_calls": [{**call, "index": index, "function": {"name": name, "arguments": ""}}]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": half}}]} for half in _halves(text)]
    chunk = {**head, "object": "chat.completion.chunk"}
    events = [{**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    events.append({**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
    events += [{**chunk, "choices": [], "usage": usage}, "[DONE]"]
    choices = [{"index": 0, "message": message, "finish_reason": reason, "logprobs": None}]
    return {**head, "object": "chat.completion", "choices": choices, "usage": usage}, events


def responses(reply, model):
    head = {"id": f"resp_{next(_serial):06}", "object": "response", "created_at": 1_700_000_000, "model": model}
    head |= {"error": None, "incomplete_details": None, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    output = []
    events = [{"type": "response.created", "response": {**head, "status": "in_progress", "output": [], "usage": None}}]

    def add(item, empty, inner):
        place = {"output_index": len(output)}
        events.append({"type": "response.output_item.added", **place, "item": item | empty | {"status": "in_progress"}})
        events.extend({**event, **place, "item_id": item["id"]} for event in inner)
        events.append({"type": "response.output_item.done", **place, "item": item})
        output.append(item)

    if reply.text or reply.refusal:
        kind, key = ("refusal", "refusal") if reply.refusal else ("output_text", "text")
        text = "I can't help with that." if reply.refusal else reply.text
        part = {"type": kind, key: text} | ({} if reply.refusal else {"annotations": []})
        inner = [
            {"type": "response.content_part.added", "part": part | {key: ""}},
            *({"type": f"response.{kind}.delta", "delta": half} for half in _halves(text)),
            {"type": f"response.{kind}.done", key: text},
            {"type": "response.content_part.done", "part": part},
        ]
        item = {"type": "message", "id": f"msg_{next(_serial):06}", "role": "assistant", "status": "completed"}
        add(item | {"content": [part]}, {"content": []}, [event | {"content_index": 0} for event in inner])
    for number, name, text in _calls(reply):
        item = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}", "name": name}
        inner = [{"type": "response.function_call_arguments.delta", "delta": half} for half in _halves(text)]
        inner.append({"type": "response.function_call_arguments.done", "name": name, "arguments": text})
        add(item | {"arguments": text, "status": "completed"}, {"arguments": ""}, inner)
    usage = {
        "input_tokens": reply.input_tokens,
        "input_tokens_details": {"cached_tokens": reply.cached_tokens},
        "output_tokens": reply.output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }
    whole = {**head, "status": "completed", "output": output, "usage": usage}
    if reply.truncated or reply.finish:
        whole |= {"status": "incomplete", "incomplete_details": {"reason": reply.finish or "max_output_tokens"}}
    events.append({"type": f"response.{whole['status']}", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def google(reply, model):
    calls = list(_calls(reply))
    reason = reply.finish or ("PROHIBITED_CONTENT" if reply.refusal else "MAX_TOKENS" if reply.truncated else "STOP")
    parts = [{"functionCall": {"name": name, "args": _object(text)}} for _, name, text in calls]
    if any(text != "{}" and not _object(text) for _, _, text in calls):
        reason, parts = "MALFORMED_FUNCTION_CALL", []
    usage = {
        "promptTokenCount": reply.input_tokens,
        "cachedContentTokenCount": reply.cached_tokens,
        "candidatesTokenCount": reply.output_tokens,
        "totalTokenCount": reply.input_tokens + reply.output_tokens,
    }
    head = {"modelVersion": model, "responseId": f"{next(_serial):06}"}

    def document(parts, **ending):
        content = {"content": {"role": "model", "parts": parts}} if parts else {}
        return {**head, "candidates": [{**content, "index": 0, **ending}]} | (
            {"usageMetadata": usage} if ending else {}
        )

    events = [document([{"text": half}]) for half in _halves(reply.text) if half]
    whole = document(([{"text": reply.text}] if reply.text else []) + parts, finishReason=reason)
    return whole, [*events, document(parts, finishReason=reason)]


FORMATS = {"messages": messages, "chat": chat, "responses": responses, "google": google}

# For each failure: the status, the code and the message at Anthropic, at OpenAI and at Google.
_QUOTA = "You exceeded your current quota, please check your plan and billing details."
_FAILURES = {
    "rate-limit": (
        (429, "rate_limit_error", "This request would exceed your rate limit."),
        (429, "rate_limit_exceeded", "Rate limit reached for requests."),
        (429, "RESOURCE_EXHAUSTED", _QUOTA),
    ),
    "server-error": (
        (529, "overloaded_error", "Overloaded"),
        (500, "server_error", "The server had an error."),
        (503, "UNAVAILABLE", "The model is overloaded."),
    ),
    "no-credit": (
        (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        (429, "insufficient_quota", _QUOTA),
        (429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
    ),
    "bad-key": (
        (401, "authentication_error", "invalid x-api-key"),
        (401, "invalid_api_key", "Incorrect API key provided: {key}."),
        (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
    ),
    "overflow": (
        (400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum"),
        (400, "context_length_exceeded", "Your input exceeds the context window of this model."),
        (400, "INVALID_ARGUMENT", "The input token count (1200000) exceeds the maximum number of tokens allowed."),
    ),
    "no-model": (
        (404, "not_found_error", "model: unknown"),
        (404, "model_not_found", "The model does not exist."),
        (404, "NOT_FOUND", "The model is not found."),
    ),
}


def failure(name, protocol, key):
    status, code, message = _FAILURES[name][{"messages": 0, "google": 2}.get(protocol, 1)]
    message = message.format(key=key)
    if protocol == "messages":
        return status, {"type": "error", "error": {"type": code, "message": message}}
    if protocol == "google":
        details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}]
        return status, {
            "error": {"code": status, "message": message, "status": code, "details": details * (name == "bad-key")}
        }
    return status, {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}}


def failure_event(body, protocol):
    """The same failure, where it comes inside a stream that began with 200."""
    if protocol == "responses":
        error = {key: body["error"][key] for key in ("code", "message")}
        return {"type": "response.failed", "response": {"id": "resp_0", "status": "failed", "error": error}}
    return body
