"""What providers' finish reasons and errors mean. All that ato knows of them is in these tables."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from ato_aous.files.schema import Schema

Meaning = Literal[
    "good", "truncated", "malformed-call", "refusal", "context-full", "rate-limit", "no-credit", "bad-key", "fault"
]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class ReplyRule(Schema):
    """What a `finish_reason` means, or an error that has a `status`, a text that it `contains`, or both."""

    finish_reason: Text | None = None
    """The reason that a reply gives for its end, in any letter case."""
    status: Annotated[int, Field(ge=200, le=599)] | None = None
    """The HTTP status of an error."""
    contains: Text | None = None
    """Text anywhere in the body of an error, in any letter case."""
    means: Meaning
    """`good` and `truncated` are for finish reasons. A `fault` or a `rate-limit` is tried again."""

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if bool(self.finish_reason) == bool(self.status or self.contains):
            raise ValueError('give "finish_reason" for a reply, or else "status" or "contains" for an error')
        if self.means in ("good", "truncated") and not self.finish_reason:
            raise ValueError(f'an error holds no reply, so it cannot mean "{self.means}"')
        return self

    def matches(self, statuses: tuple[int, ...], *spellings: str) -> bool:
        """Whether this is a rule for the error that has one of these statuses and this body."""
        if self.finish_reason or (self.status and self.status not in statuses):
            return False
        return any((self.contains or "").lower() in text.lower() for text in spellings)


FINISH_REASONS: dict[Meaning, tuple[str, ...]] = {
    "good": (
        *("stop", "tool_calls", "function_call", "completed"),
        *("end_turn", "tool_use", "stop_sequence", "pause_turn", "compaction"),
        *("eos", "eos_token"),  # Together, Hugging Face
        *("complete", "tool_call"),  # Cohere
    ),
    "truncated": ("length", "max_tokens", "max_output_tokens", "continuation"),
    "malformed-call": ("malformed_function_call", "unexpected_tool_call"),  # Gemini
    "refusal": (
        *("content_filter", "refusal"),
        "sensitive",  # Z.ai
        "guardrail_intervened",  # Bedrock
        *("safety", "prohibited_content", "blocklist", "spii", "recitation", "language"),  # Gemini
        *("image_safety", "image_prohibited_content", "image_recitation", "escalation", "model_armor"),  # Gemini
    ),
    "context-full": ("model_context_window_exceeded", "model_length"),  # Anthropic and Z.ai, Mistral
    # Any reason that is not listed is a fault too. These are also recognised behind a router's "stop".
    "fault": (
        *("error", "network_error", "insufficient_system_resource", "aborted", "abort"),
        *("other", "malformed_response", "missing_thought_signature"),  # Gemini
    ),
}
NO_REASON = "none"
"""Stands for a reason that is null or empty, as when a router's own provider has broken off."""
LISTED_REASONS: dict[str, Meaning] = {
    reason: meaning for meaning, reasons in FINISH_REASONS.items() for reason in reasons
}

# Regular expressions, in any letter case. The first that is found in an error's body decides, whatever the status:
# an empty account is a 429 at OpenAI and a 400 at Anthropic.
ERRORS: tuple[tuple[Meaning, str], ...] = (
    ("malformed-call", "tool_use_failed"),  # Groq
    ("malformed-call", "(failed to parse|error parsing) (tool call|input at pos)"),  # llama.cpp, Ollama
    ("malformed-call", "model produced output that does not"),  # llama.cpp
    # These three come with words that would otherwise mean no credit or a full context.
    ("rate-limit", r"token-limit|Throttling\.AllocationQuota"),  # DashScope
    ("rate-limit", "openrouter_in_flight_budget"),
    ("rate-limit", "too many tokens(, please wait| per )|ThrottlingException"),  # Bedrock
    ("rate-limit", "rate_limit_exceeded"),  # Groq, whose 413 for tokens a minute asks for a shorter message
    ("no-credit", "insufficient_quota|billing_hard_limit|billing_not_active"),  # OpenAI
    ("no-credit", "credit balance is too low|billing_error|specified (workspace )?api usage limits"),  # Anthropic
    ("no-credit", "credits are depleted|spending cap"),  # Gemini
    ("no-credit", "used all available credits"),  # xAI
    ("no-credit", "Key limit exceeded"),  # OpenRouter
    ("no-credit", "budget_?exceeded|ExceededBudget|budget has been exceeded|crossed spend"),  # LiteLLM
    ("no-credit", "Arrearage"),  # DashScope
    ("no-credit", r'"(code|type)": "?1113\b|\[1113\]|insufficient.balance'),  # Z.ai, DeepSeek, MiniMax
    ("no-credit", "exceeded_current_quota_error"),  # Kimi
    ("refusal", "content_?policy_?violation|cyber_policy|bio_policy"),  # OpenAI
    # Azure also reports the filter's results where it has let a request pass.
    ("refusal", "content_filter(?!_result)|ResponsibleAIPolicyViolation"),
    ("refusal", "(prompt|input|request|message|content|chat|output|response) (was|is|has been) flagged"),  # OpenAI
    ("refusal", "misalignment_policy_violation"),  # OpenAI
    ("refusal", r"content filtering policy|violat\w+ (our|\w+'s) usage polic"),  # Anthropic
    ("refusal", "Content Exists Risk"),  # DeepSeek
    ("refusal", "data_?inspection_?failed"),  # DashScope
    ("refusal", r'"(code|type)": "?1301\b|\[1301\]'),  # Z.ai
    ("refusal", r'"status_code": 102[67]\b|sensitive \(102[67]\)'),  # MiniMax
    ("refusal", "violates usage guidelines"),  # xAI
    ("context-full", "context.(length|window).exceeded|maximum context length|exceeds the context window"),  # OpenAI
    ("context-full", "longer than the (maximum model length|max_model_len)|context length is only"),  # vLLM
    ("context-full", r"too long to fit into the model|max_tokens must be at least 1, got -\d"),  # vLLM
    ("context-full", r"tokens\) is too long and exceeds limit"),  # vLLM
    ("context-full", "number of tokens in the prompt cannot exceed"),  # Cohere
    ("context-full", "exceeds the maximum allowed length"),  # SGLang
    ("context-full", r"`inputs` (tokens \+ `max_new_tokens` must be|must have less than)"),  # Hugging Face
    ("context-full", "reduce the length of the (messages|input)"),  # Groq, vLLM
    ("context-full", "greater than the context length|tokens when context the overflows"),  # LM Studio
    ("context-full", "exceeds (the )?maximum allowed input length"),  # OpenRouter
    ("context-full", "prompt too long|input length exceeds the context length"),  # Ollama
    ("context-full", "prompt is too long|exceed context limit|request_too_large"),  # Anthropic
    ("context-full", "exceeds the maximum number of tokens"),  # Gemini
    ("context-full", "exceed_context_size|exceeds the available context size"),  # llama.cpp
    ("context-full", "exceeded model token limit|Input token length too long"),  # Kimi
    ("context-full", "Range of input length should be"),  # DashScope
    ("context-full", r'"(code|type)": "?1261\b|\[1261\]|prompt exceeds max length'),  # Z.ai
    ("context-full", "Input is too long"),  # Bedrock
    ("context-full", "maximum prompt length"),  # xAI
    ("context-full", "context window exceeds limit"),  # MiniMax
    ("context-full", "longer than the (model's )?context length"),  # Together, Ollama
    ("context-full", "ContextWindowExceededError"),  # LiteLLM
    ("refusal", r'"(code|type)": "invalid_prompt"'),  # OpenAI
    ("fault", "model has crashed|model (is |was )?(un|re)loaded|failed to load model|no models loaded"),  # LM Studio
    ("fault", "runner (process )?has (unexpectedly stopped|terminated)"),  # Ollama
    ("fault", "EngineDeadError|EngineCore encountered an issue|CUDA (error|out of memory)"),  # vLLM
    ("fault", "Context size has been exceeded"),  # llama.cpp, when the cache that its slots share has run out
    # The reasoning state did not come back, which is no refusal.
    ("fault", "missing a .?thought_signature"),  # Gemini
    ("fault", "thinking mode must be passed back|reasoning_content is missing"),  # DeepSeek, Kimi
    ("bad-key", "authentication_error|invalid_api_key|api_key_invalid"),
    ("rate-limit", "rate_limit|resource_exhausted"),
)

STATUSES: dict[int, Meaning] = {401: "bad-key", 402: "no-credit", 408: "fault", 409: "fault", 429: "rate-limit"}
"""For an error without a marker. Any other 4xx is of unknown meaning, and any 5xx is a fault."""

STREAM_ONLY = "only supports? stream|for non-streaming calls|when .stream=False"  # DashScope, ModelScope
"""In an error, says that the model answers only when it is asked for a stream."""
UNFINISHED = ("pause_turn", "compaction")
"""Good finish reasons of a reply that the model means to go on with."""
