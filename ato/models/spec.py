"""A model, as a campaign file names it."""

import ipaddress
import os
from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, StringConstraints

from ato_aous.errors import InputError
from ato_aous.schema import Schema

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


class Price(Schema):
    """US dollars for a million tokens."""

    input: Amount
    output: Amount
    cache_read: Amount | None = None
    """By default, the price of input."""
    cache_write: Amount | None = None
    """By default, the price of input."""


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
    def url(self) -> str:
        return self.base_url or self.provider.base_url

    @property
    def reply_limit(self) -> int | None:
        """What ato's own calls ask for. The Messages protocol requires a limit."""
        return self.max_tokens or (8192 if self.provider.protocol == "messages" else None)

    @property
    def provider_key(self) -> str:
        """Equal for models that share a provider's rate limit."""
        if self.url == self.provider.base_url:
            return self.provider.vendor
        return urlsplit(self.url).netloc.lower()

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def key(self) -> str | None:
        """None for an endpoint that needs none. A vendor's key never goes to another's host unasked."""
        official = self.url == self.provider.base_url
        usual = self.provider.key_variables if official or self.is_local else ()
        variables = (self.api_key_env,) if self.api_key_env else usual
        for variable in variables:
            if key := os.environ.get(variable, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise InputError(f"{self.model}: the key in {variable} holds characters that no key has")
                return key
        if official or self.api_key_env:
            raise InputError(f"{self.model}: no key; set the environment variable {variables[0]}")
        return None
