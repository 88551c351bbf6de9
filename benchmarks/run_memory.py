"""Memory over a long run, and over a run of long transcripts. Each runs in a process of its own."""

import multiprocessing
import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

from timing import target

import assaymark


def megabytes() -> float:
    """Give this process's peak memory so far."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def run(episodes: int, complexity: int) -> tuple[float, float, float, float]:
    """Give the peak after a tenth, after all, and with the receipt; and a transcript's size."""
    plan = {"models": [{"api": "simulated"}], "scenarios": episodes // 20, "complexity": complexity}
    peaks = {}

    def watch(status) -> None:
        if status.settled in (episodes // 10, episodes):
            peaks[status.settled] = megabytes()

    with tempfile.TemporaryDirectory() as folder:
        assaymark.run(plan, folder, progress=watch)
        size = os.path.getsize(f"{folder}/transcripts.jsonl") / episodes / 1000
    return peaks[episodes // 10], peaks[episodes], megabytes(), size


def main() -> None:
    """Measure both runs."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        early, late, whole, _ = pool.submit(run, 100_000, 2).result()
        print(f"{early:.0f} MB after 10,000 episodes and {late:.0f} after 100,000")
        print(f"{whole:.0f} MB once their receipt is made")
        flat = target("flat, to within a tenth", late <= 1.1 * early)
        *_, whole, size = pool.submit(run, 5_000, 256).result()
        print(f"5,000 transcripts of {size:.0f} kB: {whole:.0f} MB with the receipt")
        small = target("under 300 MB for transcripts of 100 kB", whole < 300 and size >= 100)
    sys.exit(not (flat and small))


if __name__ == "__main__":
    main()
