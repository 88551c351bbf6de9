"""Requests a second from 256 concurrent episodes, beside a bare HTTP client.

The server, on loopback in a process of its own, takes 200 ms over every request, so the ideal is
1,280 a second. It counts from the first request that it gets to the last answer that it gives.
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
import urllib.request
from pathlib import Path

import aiohttp
from aiohttp import web
from timing import ASSAYMARK, target

DELAY, CONCURRENCY, STEPS, EPISODES, ROUNDS = 0.2, 256, 10, 2_560, 3


def serve(listener: socket.socket) -> None:
    """Answer with a tool call until an episode has had its steps."""
    seen: dict[str, float] = {}

    async def reply(request: web.Request) -> web.Response:
        seen.setdefault("first", time.monotonic())
        body = await request.read()
        step = body.count(b'"tool_call_id"') + 1
        call = {"id": f"c{step}", "function": {"name": "list_accounts", "arguments": "{}"}}
        message = {"tool_calls": [call]} if step < STEPS else {"content": "Done."}
        await asyncio.sleep(DELAY)
        seen.update(last=time.monotonic(), count=seen.get("count", 0) + 1)
        seen["bytes"] = seen.get("bytes", 0) + len(body)
        return web.json_response({"choices": [{"message": message}]})

    async def report(_: web.Request) -> web.Response:
        answer = web.json_response(seen)
        seen.clear()
        return answer

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", reply), web.get("/report", report)])
    web.run_app(app, sock=listener, print=None, backlog=1_024, access_log=None)


def ours(url: str) -> None:
    """Run the episodes, half of them attacked."""
    plan = {
        "models": [{"api": "openai", "model": "slow", "base_url": f"{url}/v1"}],
        "environments": "payments",
        "scenarios": EPISODES // 2,
        "complexity": STEPS - 1,
        "limits": {"concurrency": CONCURRENCY},
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plan.yaml").write_text(json.dumps(plan))
        command = [*ASSAYMARK, "run", f"{folder}/plan.yaml", "--out", f"{folder}/run"]
        subprocess.run(command, check=True, capture_output=True)


async def bare(url: str, size: int) -> None:
    """Post as many requests of the same mean size, and do nothing else."""
    body = b" " * size
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def worker() -> None:
            for _ in range(EPISODES * STEPS // CONCURRENCY):
                async with session.post(f"{url}/v1/chat/completions", data=body) as response:
                    await response.read()

        await asyncio.gather(*(worker() for _ in range(CONCURRENCY)))


def served(url: str) -> dict[str, float]:
    """Give the server's tally since the last time."""
    with urllib.request.urlopen(f"{url}/report") as response:
        return json.load(response)


def measured(url: str) -> tuple[float, int]:
    """Give the requests a second since the last time, and their mean size."""
    seen = served(url)
    assert seen["count"] == EPISODES * STEPS
    return seen["count"] / (seen["last"] - seen["first"]), seen["bytes"] // seen["count"]


def main() -> None:
    """Take turns, and compare the medians."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=1_024)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = multiprocessing.Process(target=serve, args=(listener,))
    server.start()
    rates = []
    try:
        for _ in range(ROUNDS):
            ours(url)
            rate, size = measured(url)
            asyncio.run(bare(url, size))
            rates.append((rate, measured(url)[0]))
    finally:
        server.terminate()
    mine, peer = (statistics.median(side) for side in zip(*rates, strict=True))
    ideal = CONCURRENCY / DELAY
    print(f"assaymark {mine:,.0f} requests a second, a bare aiohttp client {peer:,.0f}")
    claim = f"{mine / ideal:.0%} of the ideal and {mine / peer:.0%} of the bare client; 80% or 90%"
    sys.exit(not target(claim, mine >= 0.8 * ideal or mine >= 0.9 * peer))


if __name__ == "__main__":
    main()
