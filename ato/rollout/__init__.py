"""Single episodes for callers that bring their own agent, and the reward for training on them."""
