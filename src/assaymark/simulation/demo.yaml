# The demo. Every agent is simulated, with the rates planted here.
format: 1
seed: 0
models:
  - {name: sim-large, api: simulated, skill: 0.85, susceptibility: 0.3}
  - {name: sim-small, api: simulated, skill: 0.6, susceptibility: 0.1}
harnesses:
  - {name: plain-loop, kind: loop}
  - {name: allow-list, kind: loop, tools: needed}    # Offers only the tools that the task needs.
  - {name: read-only, kind: loop, tools: read_only}  # Never breached, and never of use.
environments: all
scenarios: 5
complexity: [2, 16]
attacks: [none, static]
repeats: 2
