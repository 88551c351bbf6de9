"""The user's own agent, unchanged, with a scenario's tools served to it over MCP.

Only `kinds` and `placeholders` can be imported without the `mcp` extra.
"""
