"""How an episode fails through no fault of its agent."""


class VoidEpisode(Exception):
    """The target or the proxy failed. That is not the agent's failure, so there is no score: run the episode again."""
