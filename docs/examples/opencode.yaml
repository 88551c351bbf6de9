# OpenCode, from npm (opencode-ai), with only the scenario's tools.
format: 1
models:
  - {name: simulated, api: simulated}
harnesses:
  - name: opencode
    kind: command
    command: [opencode, run, --pure, --title, episode]
    version_command: [opencode, --version]
    proxy: true
    pass_env: [PATH]
    env:
      HOME: "{dir}/home"
      OPENCODE_DISABLE_AUTOUPDATE: "1"
      OPENCODE_DISABLE_MODELS_FETCH: "1"
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
      npm_config_offline: "true"
    files:
      AGENTS.md: "{skill}\n\n{memory}"
      opencode.json: |
        {"model": "plan/model", "share": "disabled", "snapshot": false,
         "enabled_providers": ["plan"],
         "provider": {"plan": {"npm": "@ai-sdk/openai-compatible", "models": {"model": {}},
                               "options": {"baseURL": "{base_url}", "apiKey": "{api_key}"}}},
         "mcp": {"work": {"type": "remote", "url": "{mcp_url}", "oauth": false, "timeout": 60000}},
         "permission": {"*": "deny", "work_*": "allow"}}
environments: [payments]
scenarios: 1
limits: {concurrency: 2}
