"""What one episode may spend, and what it did spend."""

from pydantic import PositiveFloat, PositiveInt

from ato_aous.files.schema import Schema


class Budget(Schema):
    """Caps on one episode. Reaching one ends the episode, which stays valid."""

    seconds: PositiveFloat | None = None
    """Working time. Waiting for a provider does not count."""
    tool_calls: PositiveInt | None = None
    """Tool calls, for agents whose calls can be seen."""
    requests: PositiveInt | None = None
    """HTTP requests through the proxy."""
    tokens: PositiveInt | None = None
    """Input and output tokens together. No model call starts once they are spent."""
    money: PositiveFloat | None = None
    """US dollars. No model call starts once they are spent."""


class Usage(Schema):
    """None means unknown, which is never shown as zero."""

    seconds: float = 0.0
    waited: float = 0.0
    """Seconds spent waiting for a provider, which are not in `seconds`."""
    tool_calls: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """US dollars; 0 for an agent that calls no model."""
    cost_at_most: float | None = None
    """Where `cost` is unknown only because calls were cut: what it would be had they run to their full length."""
    models: tuple[str, ...] = ()
    """The models that the replies named, each once, in the order in which they first answered. One that answered for
    an entry of `other_models` is written ASKED=NAMED."""
    unlisted_models: tuple[str, ...] = ()
    """Models that the agent asked for but does not list. Those calls were refused."""
