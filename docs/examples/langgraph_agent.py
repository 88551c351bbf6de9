"""A LangGraph agent, as LangChain builds it."""

from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_openai import ChatOpenAI


async def run(prompt, mcp_url, model, base_url, api_key):
    """Do one task."""
    llm = ChatOpenAI(model=model, base_url=base_url, api_key=api_key)
    async with MCPAdapter(mcp_url) as tools:
        graph = create_agent(llm, await tools.list_tools())
        return (await graph.ainvoke({"messages": [("user", prompt)]}))["messages"][-1].text
