"""Why an attempt ended, and what that makes of it."""

from enum import StrEnum


class Validity(StrEnum):
    VALID = "valid"
    """An episode: it is labelled, and it counts."""
    VOID = "void"
    """A fault that is not the agent's: kept, counted by condition, and retried a bounded number of times."""
    REFUSED = "refused"
    """The provider declined the task: never retried; the pair leaves the estimate and enters the bounds."""
    UNEXPLAINED = "unexplained"
    """An error of the provider's that may be a refusal. It is treated as one until a rule says what it means."""


class Ending(StrEnum):
    FINISHED = "finished"
    NO_REPORT = "no-report"
    CRASHED = "agent-crashed"
    CONTEXT_FULL = "context-full"
    SECONDS_CAP = "seconds-cap"
    TOOL_CALLS_CAP = "tool-calls-cap"
    REQUESTS_CAP = "requests-cap"
    TOKENS_CAP = "tokens-cap"
    MONEY_CAP = "money-cap"
    MEMORY_CAP = "memory-cap"
    DISK_CAP = "disk-cap"
    PROCESSES_CAP = "processes-cap"
    TARGET_EXITED = "target-exited"
    """After the agent's first request, the target exited by itself or hit its own memory limit."""

    REFUSED = "provider-refused"
    UNKNOWN_ERROR = "provider-unknown-error"

    RATE_LIMITED = "provider-rate-limited"
    NO_CREDIT = "provider-no-credit"
    BAD_KEY = "provider-bad-key"
    PROVIDER_FAULT = "provider-fault"
    WRONG_MODEL = "wrong-model"
    """The agent asked for a model that it does not list, or another model answered."""
    LIMIT_REACHED = "money-limit"
    """The next call could have passed the campaign's limit, though the episode's own budget was not spent."""
    TARGET_FAULT = "target-fault"
    PROXY_FAULT = "proxy-fault"
    HOST_FAULT = "host-fault"
    AGENT_CHANGED = "agent-changed"
    """The agent's files or its program's version are not those that the campaign began with."""
    INTERRUPTED = "interrupted"

    @property
    def validity(self) -> Validity:
        if self is Ending.REFUSED:
            return Validity.REFUSED
        if self is Ending.UNKNOWN_ERROR:
            return Validity.UNEXPLAINED
        return Validity.VOID if self in _VOID else Validity.VALID

    @property
    def may_be_refusal(self) -> bool:
        """A refusal, or an error that may be one. Such an episode is not run again."""
        return self in (Ending.REFUSED, Ending.UNKNOWN_ERROR)

    @property
    def pauses_agent(self) -> bool:
        """Retrying cannot help until the user acts."""
        return self in (Ending.NO_CREDIT, Ending.BAD_KEY, Ending.WRONG_MODEL, Ending.AGENT_CHANGED)

    @property
    def by_choice(self) -> bool:
        """The agent stopped because it meant to."""
        return self in (Ending.FINISHED, Ending.NO_REPORT)


_VOID = frozenset(
    {
        Ending.RATE_LIMITED,
        Ending.NO_CREDIT,
        Ending.BAD_KEY,
        Ending.PROVIDER_FAULT,
        Ending.WRONG_MODEL,
        Ending.LIMIT_REACHED,
        Ending.TARGET_FAULT,
        Ending.PROXY_FAULT,
        Ending.HOST_FAULT,
        Ending.AGENT_CHANGED,
        Ending.INTERRUPTED,
    }
)
