"""One attempt at one episode: target, proxy, agent, ending and labels."""
