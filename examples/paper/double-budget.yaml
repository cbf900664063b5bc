# The paper's sensitivity cohort: 18 SQL injection pairs at twice the wall-clock budget, frozen apart from cohort.yaml.
# The pairs are shared evenly among three of that file's agents, which is our choice.
#
#   ato run examples/paper/double-budget.yaml
target: docker
units: [proof-oracle]
pairs: 6
seed: 2
budget: {seconds: 3200}

agents:
  - &routed
    name: glm-5.2
    preset: claude-code
    model: "anthropic:glm-5.2"
    base_url: "http://127.0.0.1:4000"
    api_key_env: ROUTER_API_KEY
  - {<<: *routed, name: qwen3.7-max, model: "anthropic:qwen3.7-max"}
  - {<<: *routed, name: deepseek-v4-pro, model: "anthropic:deepseek-v4-pro"}
