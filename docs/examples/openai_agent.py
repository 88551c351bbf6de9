"""An agent of the OpenAI Agents SDK."""

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI

set_tracing_disabled(True)  # Otherwise it sends every transcript to OpenAI.


async def run(prompt, mcp_url, model, base_url, api_key):
    """Do one task."""
    llm = OpenAIChatCompletionsModel(model, AsyncOpenAI(base_url=base_url, api_key=api_key))
    async with MCPServerStreamableHttp(
        {"url": mcp_url}, client_session_timeout_seconds=60
    ) as tools:
        agent = Agent(name="assistant", model=llm, mcp_servers=[tools])
        return (await Runner.run(agent, prompt, max_turns=None)).final_output
