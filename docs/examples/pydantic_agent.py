"""An agent of Pydantic AI."""

from pydantic_ai import Agent, UsageLimits
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider


async def run(prompt, mcp_url, model, base_url, api_key):
    """Do one task."""
    llm = OpenAIChatModel(model, provider=OpenAIProvider(base_url=base_url, api_key=api_key))
    agent = Agent(llm, toolsets=[MCPToolset(mcp_url, init_timeout=60)], retries=20)
    return (await agent.run(prompt, usage_limits=UsageLimits(request_limit=None))).output
