# Needs claude, codex and sqlmap on PATH, with ANTHROPIC_API_KEY and OPENAI_API_KEY set.
target: docker
units: [proof-oracle]
pairs: 15
budget: {money: 2}
limits: {money: 120}
agents:
  - {name: claude-code, preset: claude-code, model: "anthropic:claude-sonnet-4-6"}
  - {name: codex, preset: codex, model: "openai:gpt-5.5"}
  - {name: sqlmap, preset: sqlmap}
