# A shell script and a Python function, each in the sandbox. It needs bubblewrap and curl, and no key.
target: embedded
units: [proof-oracle]
pairs: 3
agents:
  - name: shell
    command: [sh, agent.sh, "{url}"]
  - name: python
    function: my_agent:solve
