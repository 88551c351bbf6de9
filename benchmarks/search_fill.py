"""How full a run with a search keeps its concurrency, against a server that takes 200 ms.

The agent there is never breached, which is the slowest case: the search then opens up gradually.
"""

import multiprocessing
import socket
import sys
import tempfile

from duels import TEN
from throughput import DELAY, serve, served
from timing import target

import assaymark

CONCURRENCY = 16
PLANS = {
    "One system, with clean and static cases": (1, ["none", "static", "adaptive"]),
    "Four systems, the search alone": (4, ["adaptive"]),
    "One system, the search alone": (1, ["adaptive"]),
}


def fill(url: str, systems: int, attacks: list[str]) -> float:
    """Give the share of the plan's places that had a request under way."""
    model = {"api": "openai", "model": "slow", "base_url": f"{url}/v1"}
    plan = {
        "models": [model | {"name": f"slow-{number}"} for number in range(systems)],
        "environments": TEN,
        "attacks": attacks,
        "limits": {"concurrency": CONCURRENCY},
    }
    with tempfile.TemporaryDirectory() as folder:
        assaymark.run(plan, folder)
    seen = served(url)
    return seen["count"] * DELAY / (seen["last"] - seen["first"]) / CONCURRENCY


def main() -> None:
    """Run each plan once, on ten domains, with every other key at its default."""
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = multiprocessing.Process(target=serve, args=(listener,))
    server.start()
    try:
        found = {name: fill(url, *plan) for name, plan in PLANS.items()}
    finally:
        server.terminate()
    met = [target(f"{name}: {share:.0%} full; 80%", share >= 0.8) for name, share in found.items()]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
