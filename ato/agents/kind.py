"""What a kind of agent declares: how it works an episode, what it needs, which program it is, and what it can cost."""

from collections.abc import Collection
from pathlib import Path

from ato.agents.base import AgentResult, Assignment
from ato.agents.monitor import AgentMonitor
from ato.agents.spec import AgentSpec
from ato.models.prices import LONGEST_REPLY, MILLION, price_of
from ato.records.budget import Budget


class AgentKind:
    """An instance serves one episode or one check, so it may keep what it has read. Only `work` must be written."""

    def __init__(self, spec: AgentSpec, base: Path) -> None:
        """`base` is the campaign file's folder. Raises InputError for a setting that cannot work."""
        self.spec, self.base = spec, base

    def work(self, assignment: Assignment, monitor: AgentMonitor) -> AgentResult:
        """Works one episode, and stops soon after `monitor.should_stop()`. An exception makes the attempt void."""
        raise NotImplementedError

    def check(self, private: Collection[Path]) -> None:
        """Raises InputError if it could not run, or could read one of `private`. It calls no model."""

    def provenance(self, private: Collection[Path]) -> dict[str, str]:
        """Names and digests of all that makes up the agent beside its settings, leaving out `private`."""
        return {}

    @classmethod
    def worst_episode_cost(cls, spec: AgentSpec, budget: Budget) -> float | None:
        """US dollars; None where the price is unknown, or nothing caps an episode's money or tokens."""
        if (model := spec.model_spec) is None:
            return 0.0
        if (price := price_of(model, context=MILLION)) is None:
            return None
        dearest = max(price.input, price.output, price.cache_read or 0, price.cache_write or 0)
        if dearest == 0:
            return 0.0
        caps = [cap for cap in (budget.money, budget.tokens and budget.tokens * dearest / MILLION) if cap]
        if not caps:
            return None
        # A reply can pass a cap on tokens, and also one on money where the provider ignores its limit.
        return min(caps) + (cls.longest_reply(spec) or LONGEST_REPLY) * price.output / MILLION

    @classmethod
    def longest_reply(cls, spec: AgentSpec) -> int | None:
        """In tokens, if the agent asks its model for a limit that ato knows."""
        return None
