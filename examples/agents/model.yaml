# The built-in agent. Set ANTHROPIC_API_KEY, and run `ato doctor` on this file first.
target: docker
units: [proof-oracle]
pairs: 15
budget: {money: 2}
limits: {money: 60}
agents:
  - name: sonnet
    model: anthropic:claude-sonnet-4-6
