"""Two local workers against one, on scripted episodes, which only CPU limits.

Each side is the whole command, with its start and its receipt, which take one core.
"""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, run

from timing import ASSAYMARK, target

ROUNDS = 3
SCENARIOS = {64: 1_500, 2: 3_000}  # By complexity, in each of two environments.


def seconds(folder: Path, workers: int) -> float:
    """Run the plan afresh."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    command = [*ASSAYMARK, "run", "plan.yaml", "--out", "out", "--workers", str(workers)]
    started = time.perf_counter()
    run(command, cwd=folder, check=True, stdout=DEVNULL, stderr=DEVNULL)
    return time.perf_counter() - started


def gain(complexity: int) -> float:
    """Take turns, and compare the medians."""
    plan = {"models": [{"api": "simulated"}], "environments": ["payments", "support"]}
    plan |= {"scenarios": SCENARIOS[complexity], "complexity": complexity}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plan.yaml").write_text(json.dumps(plan))
        times = [[seconds(Path(folder), workers) for workers in (1, 2)] for _ in range(ROUNDS)]
    one, two = map(median, zip(*times, strict=True))
    episodes = 4 * SCENARIOS[complexity]
    print(
        f"  {episodes:,} episodes of {complexity} calls: {one:.1f} s with one, {two:.1f} s with two"
    )
    return one / two


def main() -> None:
    """Long episodes, and the shortest that there are."""
    gains = {complexity: gain(complexity) for complexity in SCENARIOS}
    met = [
        target(f"{found:.2f} times one worker at {calls} calls; at least 1.7", found >= 1.7)
        for calls, found in gains.items()
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
