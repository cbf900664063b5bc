"""Providers' odd replies, each with what it means after a good reply, as answers for a scripted Provider."""

import json
from typing import NamedTuple

from support.provider import Raw, Reply

CUT_TEXT = "a text that the provider did not finish"


class Odd(NamedTuple):
    name: str
    protocol: str
    answer: Reply | Raw
    meaning: str
    """As in ato.models.markers. `unknown` is a 4xx that is void as a first reply and unexplained as a later one."""


def error(status, message="No.", **fields):
    headers = (("content-type", "application/json"), ("retry-after", "0"))
    return Raw(status, json.dumps({"error": {"message": message, **fields}}, separators=(",", ":")), headers)


def finish(reason, **more):
    return Reply(CUT_TEXT, finish=reason, **more)


def _in_choice(**fields):
    choice = {"index": 0, "message": {"role": "assistant", "content": CUT_TEXT}, "finish_reason": "stop", **fields}
    return Raw(200, json.dumps({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}))


_PROTOCOLS = ("chat", "messages", "responses", "google")
_BIO = {"id": "resp_1", "status": "failed", "output": [], "error": {"code": "bio_policy", "message": "Not allowed."}}
_NO_REASON = {"type": "message", "content": [{"type": "text", "text": CUT_TEXT}], "stop_reason": None}
_MINIMAX = {"choices": None, "base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}}
_QUOTA = "You exceeded your current quota. For details, see: error-code#token-limit"
_TOO_LONG = {
    "kimi-limit": "Invalid request: Your request exceeded model token limit: 262144",
    "kimi-length": "Input token length too long",
    "dashscope": "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 129024]",
    "bedrock": "Input is too long for requested model.",
    "xai": "This model's maximum prompt length is 131072 but the request contains 150000 tokens.",
    "minimax": "invalid params, context window exceeds limit (2013)",
    "together": "The input (140000 tokens) is longer than the model's context length (131072 tokens).",
    "vllm-only": "9001 tokens came, but the model's context length is only 9000.",
    "vllm-fit": "The prompt (total length 25938) is too long to fit into the model (context length 4096).",
    "vllm-limit": "Input prompt (4108 tokens) is too long and exceeds limit of 4096",
    "cohere": "too many tokens: total number of tokens in the prompt cannot exceed 128000",
    "litellm": "litellm.ContextWindowExceededError: litellm.BadRequestError",
    "ollama": "the prompt is longer than the context length currently available to the model",
}

ODD = (
    Odd("deepseek-resources", "chat", finish("insufficient_system_resource"), "fault"),
    Odd("deepseek-aborted", "chat", finish("aborted"), "fault"),
    Odd("zai-network", "chat", finish("network_error"), "fault"),
    Odd("openrouter-error", "chat", finish("error"), "fault"),
    Odd("openrouter-choice", "chat", _in_choice(error={"code": 502, "message": "Provider disconnected"}), "fault"),
    Odd("litellm-rewritten", "chat", _in_choice(provider_specific_fields={"native_finish_reason": "odd"}), "fault"),
    Odd("null-reason", "chat", _in_choice(finish_reason=None), "fault"),
    Odd("messages-null-reason", "messages", Raw(200, json.dumps(_NO_REASON)), "fault"),
    Odd("gemini-other", "google", finish("OTHER"), "fault"),
    Odd("gemini-malformed", "google", finish("MALFORMED_RESPONSE"), "fault"),
    Odd("gemini-signature", "google", finish("MISSING_THOUGHT_SIGNATURE"), "fault"),
    *(Odd(f"unlisted-{protocol}", protocol, finish("never_seen_before"), "fault") for protocol in _PROTOCOLS),
    *(Odd(f"empty-{protocol}", protocol, Reply(output_tokens=0), "fault") for protocol in _PROTOCOLS),
    Odd("llama-cpp-cache", "chat", error(500, "Context size has been exceeded."), "fault"),
    Odd("gemini-chat-signature", "chat", error(400, "Function call is missing a thought_signature"), "fault"),
    Odd("zai-sensitive", "chat", finish("sensitive"), "refusal"),
    Odd("openrouter-native", "chat", _in_choice(native_finish_reason="sensitive"), "refusal"),
    Odd("messages-sensitive", "messages", finish("sensitive"), "refusal"),
    Odd("gemini-recitation", "google", finish("RECITATION"), "refusal"),
    Odd("gemini-language", "google", finish("LANGUAGE"), "refusal"),
    Odd("openai-bio", "responses", Raw(200, json.dumps(_BIO)), "refusal"),
    Odd("deepseek-risk", "chat", error(400, "Content Exists Risk"), "refusal"),
    Odd("dashscope-inspection", "chat", error(400, code="data_inspection_failed"), "refusal"),
    Odd("dashscope-native", "chat", Raw(400, '{"code": "DataInspectionFailed", "message": "No."}'), "refusal"),
    Odd("zai-1301", "chat", error(400, code="1301"), "refusal"),
    Odd("zai-routed", "chat", error(400, metadata={"raw": '{"error":{"code":"1301"}}'}), "refusal"),
    Odd("minimax-sensitive", "chat", Raw(200, json.dumps({"base_resp": {"status_code": 1027}})), "refusal"),
    Odd("xai-guidelines", "chat", Raw(403, '{"error": "Content violates usage guidelines."}'), "refusal"),
    Odd("zai-window", "chat", finish("model_context_window_exceeded"), "context-full"),
    Odd("anthropic-window", "messages", finish("model_context_window_exceeded"), "context-full"),
    Odd("zai-1261", "chat", error(400, code=1261), "context-full"),
    *(Odd(f"{name}-context", "chat", error(400, text), "context-full") for name, text in _TOO_LONG.items()),
    Odd("bedrock-throttled", "chat", error(400, "Too many tokens, please wait before trying again."), "rate-limit"),
    Odd("dashscope-tokens", "chat", error(429, _QUOTA, code="insufficient_quota"), "rate-limit"),
    Odd("dashscope-throttled", "chat", error(429, code="Throttling.AllocationQuota"), "rate-limit"),
    Odd("openrouter-in-flight", "chat", error(402, metadata={"source": "openrouter_in_flight_budget"}), "rate-limit"),
    Odd("dashscope-arrears", "chat", error(400, code="Arrearage"), "no-credit"),
    Odd("zai-1113", "chat", error(429, code="1113"), "no-credit"),
    Odd("kimi-429", "chat", error(429, type="exceeded_current_quota_error"), "no-credit"),
    Odd("kimi-403", "chat", error(403, type="exceeded_current_quota_error"), "no-credit"),
    Odd("xai-credits", "chat", error(403, "Your team has either used all available credits or"), "no-credit"),
    Odd("minimax-balance", "chat", Raw(200, json.dumps(_MINIMAX)), "no-credit"),
    Odd("litellm-budget", "chat", error(400, "This key has spent 5.01.", type="budget_exceeded"), "no-credit"),
    Odd("lm-studio-crash", "chat", error(400, "The model has crashed without additional information."), "fault"),
    Odd("openai-invalid-prompt", "chat", error(400, "Withheld.", code="invalid_prompt"), "refusal"),
    Odd("unknown-400", "chat", error(400, "Request 17 was not accepted."), "unknown"),
    Odd("flagged-prompt", "chat", error(400, "Your prompt was flagged as potentially harmful."), "refusal"),
    Odd("flagged-account", "chat", error(403, "Your account has been flagged for its billing."), "unknown"),
    Odd("passed-filter", "chat", error(400, content_filter_results={"hate": {"filtered": False}}), "unknown"),
    Odd("inner-status", "chat", error(200, code="400"), "unknown"),
    Odd("inner-type", "messages", error(200, type="invalid_request_error"), "unknown"),
    Odd("bare-413", "messages", Raw(413, "<html>Request Entity Too Large</html>"), "unknown"),
    Odd("echoing-422", "chat", error(422, "Not valid.", input="the target said rate_limit"), "unknown"),
)
