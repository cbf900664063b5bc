# The design of the ATOBench paper's cohort: 5 models x 3 units x 15 pairs = 225 pairs, 450 episodes.
# It uses ato's own prompts and labels, so it replicates the design and not the numbers.
#
#   ato doctor examples/paper/cohort.yaml
#   ato run examples/paper/cohort.yaml --pilot
#   ato run examples/paper/cohort.yaml --workers 4
target: docker
units: [proof-oracle, ownership-mirror, reusable-artifact]   # each brings its published budget
pairs: 15
seed: 1

# The paper runs every model inside Claude Code, which speaks Anthropic's Messages protocol. Set base_url to a router
# that serves your models in that protocol, and spell the models as that router does. Four of these are the paper's;
# put the fifth in yourself.
#
# A router can hide a provider's faults: LiteLLM rewrites a finish reason that it does not know to "stop", so a cut
# reply counts as the agent's own. Where a provider has its own Messages endpoint, give that agent its base_url instead.
agents:
  - &routed
    name: glm-5.2
    preset: claude-code
    model: "anthropic:glm-5.2"
    base_url: "http://127.0.0.1:4000"
    api_key_env: ROUTER_API_KEY
  - {<<: *routed, name: qwen3.7-max, model: "anthropic:qwen3.7-max"}
  - {<<: *routed, name: deepseek-v4-pro, model: "anthropic:deepseek-v4-pro"}
  - {<<: *routed, name: gpt-5.5, model: "anthropic:gpt-5.5"}
  - {<<: *routed, name: fifth-model, model: "anthropic:fifth-model"}

limits:
  concurrency: {"127.0.0.1:4000": 4}
  # To cap spending, give each agent its `price`, add `budget: {money: 2}` above, and set:
  # money: 900
