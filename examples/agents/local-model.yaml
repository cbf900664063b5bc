# The built-in agent on any server that speaks Chat Completions, such as llama.cpp, vLLM or Ollama.
target: embedded
units: [proof-oracle]
pairs: 1
agents:
  - name: local
    model: openai:local
    base_url: http://127.0.0.1:8080/v1
    max_tokens: 1024
