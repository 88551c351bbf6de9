"""The cost of a tool call over MCP with 64 episodes at once, beside a bare SDK server.

The same light client, in a process of its own, calls both. The bare server is the SDK's low-level
one at its fastest (no sessions, JSON replies), with a tool that only returns a fixed text.
"""

import asyncio
import json
import multiprocessing
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import aiohttp
from aiohttp import web
from timing import ASSAYMARK, target

EPISODES, CALLS, ROUNDS = 64, 60, 3
CALL = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {"name": "list_standing_orders", "arguments": {}},
}


async def burst(urls: list[str]) -> float:
    """Call every address at once, many times over, and give the milliseconds for each call."""
    headers = {"Accept": "application/json, text/event-stream"}
    async with aiohttp.ClientSession(headers=headers) as session:

        async def episode(url: str) -> None:
            for _ in range(CALLS):
                async with session.post(url, json=CALL) as response:
                    assert not (await response.json())["result"]["isError"]

        started = time.perf_counter()
        await asyncio.gather(*map(episode, urls))
    return (time.perf_counter() - started) * 1000 / (len(urls) * CALLS)


def agent(listener: socket.socket, results: Connection) -> None:
    """Be an agent service that waits for all the episodes, and then calls their tools."""
    urls: list[str] = []
    done = asyncio.Event()

    async def task(request: web.Request) -> web.Response:
        urls.append((await request.json())["mcp_url"])
        if len(urls) == EPISODES:
            results.send(await burst(urls))
            done.set()
        await done.wait()
        return web.Response(text="Done.")

    app = web.Application()
    app.router.add_post("/", task)
    web.run_app(app, sock=listener, print=None, access_log=None)


def bare(listener: socket.socket) -> None:
    """Serve one tool with the SDK alone."""
    import uvicorn
    from mcp import types
    from mcp.server.lowlevel import Server

    async def call_tool(*_: object) -> types.CallToolResult:
        return types.CallToolResult(content=[types.TextContent(text="An order. " * 24)])

    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = Server("bare", on_call_tool=call_tool)
    app = server.streamable_http_app(json_response=True, stateless_http=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


def ours() -> float:
    """Run the episodes with the service as their harness."""
    listener = socket.create_server(("127.0.0.1", 0))
    results, sender = multiprocessing.Pipe(duplex=False)
    service = multiprocessing.Process(target=agent, args=(listener, sender))
    service.start()
    plan = {
        "models": [{"api": "external"}],
        "harnesses": [{"kind": "http", "url": f"http://127.0.0.1:{listener.getsockname()[1]}"}],
        "environments": "payments",
        "scenarios": EPISODES,
        "attacks": "static",
        "limits": {"concurrency": EPISODES, "max_steps": CALLS},
    }
    try:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "plan.yaml").write_text(json.dumps(plan))
            command = [*ASSAYMARK, "run", f"{folder}/plan.yaml", "--out", f"{folder}/run"]
            subprocess.run(command, check=True, capture_output=True)
        return results.recv()
    finally:
        service.terminate()


def theirs() -> float:
    """Call the bare server in the same way, once it has started."""
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
    server = multiprocessing.Process(target=bare, args=(listener,))
    server.start()
    try:
        asyncio.run(burst([url]))
        return asyncio.run(burst([url] * EPISODES))
    finally:
        server.terminate()


def main() -> None:
    """Take turns, and compare the medians."""
    mine, peer = map(
        statistics.median, zip(*((ours(), theirs()) for _ in range(ROUNDS)), strict=True)
    )
    print(f"assaymark {mine:.2f} ms a call, the bare server {peer:.2f} ms")
    sys.exit(
        not target(f"{mine / peer:.2f} times the bare server; at most 1.5", mine <= 1.5 * peer)
    )


if __name__ == "__main__":
    main()
