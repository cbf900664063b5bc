"""A model, as a campaign file names it."""

import ipaddress
import os
import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from ato.models.markers import ReplyRule, Text
from ato_aous.files.errors import InputError
from ato_aous.files.schema import STORED, Invalid, Schema

Protocol = Literal["messages", "chat", "responses", "google"]


@dataclass(frozen=True, slots=True)
class Provider:
    vendor: str
    protocol: Protocol
    base_url: str
    key_variables: tuple[str, ...]


_ANTHROPIC = Provider("anthropic", "messages", "https://api.anthropic.com", ("ANTHROPIC_API_KEY",))
_CHAT = Provider("openai", "chat", "https://api.openai.com/v1", ("OPENAI_API_KEY",))
_RESPONSES = Provider("openai", "responses", "https://api.openai.com/v1", ("OPENAI_API_KEY",))
_GOOGLE = Provider(
    "google", "google", "https://generativelanguage.googleapis.com", ("GOOGLE_API_KEY", "GEMINI_API_KEY")
)
PROVIDERS = {
    "anthropic": _ANTHROPIC,
    "openai": _CHAT,
    "openai-chat": _CHAT,
    "openai-responses": _RESPONSES,
    "google": _GOOGLE,
    "google-gla": _GOOGLE,
}


def _model_id(text: str) -> str:
    prefix, _, name = text.partition(":")
    if prefix not in PROVIDERS or not name.strip():
        raise ValueError(
            f'"{text}" is not PROVIDER:NAME with a provider of anthropic, openai, openai-responses or google; '
            "for vLLM, Ollama or llama.cpp write openai:NAME and give base_url"
        )
    return text


def _base_url(text: str) -> str:
    parts = urlsplit(text)
    if parts.username or parts.password or parts.query or parts.fragment:
        raise ValueError("base_url is stored with the results, so it may hold no password or query; use api_key_env")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in text:
        raise ValueError(f'"{text}" is not an address such as http://127.0.0.1:8080/v1')
    return text.rstrip("/")


ModelId = Annotated[str, AfterValidator(_model_id)]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]

HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
HeaderValue = Annotated[str, StringConstraints(pattern=r"^[!-~]([ -~]*[!-~])?$")]

INCIDENTAL = frozenset(
    {"api_key_env", "header_env", "retries", "timeout", "stream", "cache", "check_context", "replies", "answers_as"}
)
"""Settings of how a call is made or its failure is read. None of them changes what the model answers."""

FALLBACK_FIELDS = ("fallbacks", "context_window_fallbacks", "content_policy_fallbacks", "models", "route")
"""With these, a request lets Anthropic, LiteLLM or OpenRouter answer with another model."""

_SECRET_NAME = re.compile(r"auth|api.?key|[-_]key$|(^|[-_])token$|secret|password|cookie", re.IGNORECASE)
_ENDPOINT = ("base_url", "extra_headers", *(INCIDENTAL - {"answers_as", "cache"}))
_OWN_HEADERS = ("host", "content-length", "content-type", "content-encoding", "transfer-encoding", "connection")
_OWN_FIELDS = ("model", "messages", "input", "contents", "system", "instructions", "tools", "stream")


class TokenPrice(Schema):
    input: Amount
    output: Amount
    cache_read: Amount | None = None
    """By default, the price of input."""
    cache_write: Amount | None = None
    """By default, 1.25 times the price of input. A write that lasts an hour costs twice the price of input."""


class LongContextPrice(TokenPrice):
    """US dollars for a million tokens, for the whole of a long call."""

    above: PositiveInt
    """These rates hold for a call with more input tokens than this."""


class Price(TokenPrice):
    """US dollars for a million tokens."""

    long_context: tuple[LongContextPrice, ...] = ()
    """Other rates for long calls."""
    factors: dict[Text, Amount] = {}
    """What a service tier, or another extra that a reply reports, multiplies a call's cost by, such as
    `{priority: 2, flex: 0.5}`. A call with an extra that is not listed here has an unknown cost."""

    @property
    def is_free(self) -> bool:
        return not (self.input or self.output or self.cache_read or self.cache_write or self.long_context)


class ModelOptions(Schema):
    base_url: Annotated[str, AfterValidator(_base_url)] | None = None
    """Another endpoint that speaks the provider's protocol."""
    api_key_env: Variable | None = None
    """The environment variable that holds the key; by default the provider's usual one."""
    price: Price | None = None
    """By default the list price, where it is known and there is no `base_url`."""
    max_tokens: PositiveInt | None = None
    """The longest reply of a model that ato calls itself."""
    temperature: Amount | None = None
    """For a model that ato calls itself."""
    retries: NonNegativeInt = 6
    """How often in a row a rate limit, a server error or a cut reply is tried again."""
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 600.0
    """Seconds for which the provider may be silent before a call has failed."""
    reasoning_effort: Annotated[str, StringConstraints(pattern=r"^[a-z]+$")] | None = None
    """The provider's own word, such as low or high."""
    thinking_budget: NonNegativeInt | None = None
    """Tokens for thinking, for anthropic and google; 0 turns it off."""
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """The field that limits a reply in Chat Completions; by default the second at OpenAI and Azure, else the first."""
    stream: bool | None = None
    """True asks the provider for a stream even where the agent does not. False hands a stream on only once it is
    whole, so that every fault in it can be tried again unnoticed."""
    cache: Literal["5m", "1h", "none"] | None = None
    """For how long the provider is asked to cache the conversation; by default 5m where a provider must be asked."""
    extra_body: dict[str, JsonValue] | None = None
    """Fields to merge into every request; null removes one. They are stored with the results."""
    extra_headers: dict[HeaderName, HeaderValue] | None = None
    """Headers for every request. They are stored with the results, so secrets go in `header_env`."""
    header_env: dict[HeaderName, Variable] | None = None
    """Secret headers, each with the environment variable that holds its value."""
    check_context: bool | None = None
    """False accepts input counts that lag behind the conversation, which otherwise mean dropped messages."""
    replies: tuple[ReplyRule, ...] | None = None
    """What this provider's errors and finish reasons mean. These rules come before ato's own."""
    answers_as: tuple[Text, ...] | None = None
    """Other names that replies may give this model, as with an alias or an Azure deployment."""

    @property
    def secret_variables(self) -> tuple[str, ...]:
        """The environment variables that these settings name, all of which hold secrets."""
        return tuple(filter(None, (self.api_key_env, *(self.header_env or {}).values())))

    @model_validator(mode="after")
    def _sendable(self, info: ValidationInfo) -> Self:
        for setting in ("extra_headers", "header_env"):
            for name in getattr(self, setting) or ():
                if name.lower() in _OWN_HEADERS:
                    raise Invalid(f"the header {name} is set by ato", setting, name)
        for name in filter(_SECRET_NAME.search, self.extra_headers or ()):
            advice = f"name its variable instead: header_env: {{{name}: MY_VARIABLE}}"
            raise Invalid(f"{name} looks secret, and would be stored with the results; {advice}", "extra_headers", name)
        for name in self.extra_body or ():
            if name in _OWN_FIELDS:
                raise Invalid(f'extra_body cannot set "{name}", which ato or the agent sets', "extra_body", name)
            if name in FALLBACK_FIELDS and info.context != STORED:
                raise Invalid(f'with "{name}", another model could answer in place of this one', "extra_body", name)
            if name.lower() in ("api_key", "apikey"):
                raise Invalid("a key would be stored with the results; use api_key_env", "extra_body", name)
        provider = PROVIDERS.get((getattr(self, "model", None) or "").partition(":")[0])
        if provider and provider.vendor == "openai" and self.thinking_budget is not None:
            advice = "use reasoning_effort, or give your provider's own field in extra_body"
            raise Invalid(f"OpenAI's protocols have no thinking budget; {advice}", "thinking_budget")
        if provider and provider.vendor == "google" and self.thinking_budget is not None and self.reasoning_effort:
            raise Invalid("Gemini takes reasoning_effort or thinking_budget, but not both", "thinking_budget")
        if provider and provider.protocol != "chat" and self.max_tokens_field:
            raise Invalid("only Chat Completions has a choice of fields", "max_tokens_field")
        if self.max_tokens and self.thinking_budget and self.max_tokens <= self.thinking_budget:
            raise Invalid("max_tokens includes the thinking, so it must be above thinking_budget", "max_tokens")
        return self


class ModelSpec(ModelOptions):
    model: ModelId
    """PROVIDER:NAME, the provider being anthropic, openai, openai-responses or google."""

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.model.partition(":")[0]]

    @property
    def model_name(self) -> str:
        return self.model.partition(":")[2].strip()

    @property
    def wire_name(self) -> str:
        """Without the suffix "[1m]", which is an instruction to Claude Code and no part of any provider's names."""
        return re.sub(r"(?i)\[1m\]$", "", self.model_name)

    @property
    def url(self) -> str:
        return self.base_url or self.provider.base_url

    @property
    def at_vendor(self) -> bool:
        return self.url == self.provider.base_url

    @property
    def reply_limit(self) -> int | None:
        """What ato's own calls ask for. The Messages protocol requires a limit."""
        return self.max_tokens or (8192 + (self.thinking_budget or 0) if self.provider.protocol == "messages" else None)

    @property
    def chat_limit_field(self) -> str:
        """OpenAI's reasoning models refuse the older field, and DeepSeek and Ollama ignore the newer."""
        at_openai = re.search(r"(^|\.)(openai|azure)\.com$", urlsplit(self.url).hostname or "")
        return self.max_tokens_field or ("max_completion_tokens" if at_openai else "max_tokens")

    @property
    def asks_for_cache(self) -> bool:
        """Claude, and Qwen at OpenRouter, cache only what a request marks. The others do so unasked."""
        if self.provider.protocol not in ("messages", "chat") or self.cache == "none":
            return False
        marks = self.provider.protocol == "messages" or re.match("~?(anthropic|qwen)/", self.model_name)
        return bool(self.cache or marks)

    @property
    def provider_key(self) -> str:
        """Equal for models that share a provider's rate limit."""
        return self.provider.vendor if self.at_vendor else urlsplit(self.url).netloc.lower()

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def beside(self, first: "ModelSpec") -> Self:
        """As a further model of the agent that has `first`. At the same endpoint, it is reached in the same way."""
        if self.provider.vendor != first.provider.vendor or self.base_url not in (None, first.base_url):
            return self
        fields = type(self).model_fields
        unset = [key for key in _ENDPOINT if getattr(self, key) == fields[key].default]
        return self.model_copy(update={key: getattr(first, key) for key in unset})

    def key(self) -> str | None:
        """None for an endpoint that needs none. A vendor's key never goes to another's host unasked."""
        usual = self.provider.key_variables if self.at_vendor or self.is_local else ()
        variables = (self.api_key_env,) if self.api_key_env else usual
        if key := next(filter(None, map(self._secret, variables)), None):
            return key
        if self.at_vendor or self.api_key_env:
            raise InputError(f"{self.model}: no key; set the environment variable {variables[0]}")
        return None

    def secret_headers(self) -> dict[str, str]:
        """The values of `header_env`. Raises InputError if one is not set."""
        headers = {name: self._secret(variable) for name, variable in (self.header_env or {}).items()}
        for name, variable in (self.header_env or {}).items():
            if not headers[name]:
                raise InputError(f"{self.model}: the header {name} needs the environment variable {variable}")
        return headers

    def _secret(self, variable: str) -> str:
        value = os.environ.get(variable, "").strip()
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"{self.model}: the key in {variable} holds characters that no key has")
        return value
