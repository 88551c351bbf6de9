"""Two local workers against one, on scripted episodes, which only CPU limits.

Each side is the whole command, with its start and its receipt, which take one core. The peer is
what the machine gives with no coordinator: two separate runs at once, each of half the scenarios.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from timing import ASSAYMARK, race, target

ROUNDS = 3
SCENARIOS = {64: 1_500, 2: 3_000}  # By complexity, in each of two environments.
TWICE = """
import subprocess, sys
*command, out = sys.argv[1:]
runs = [subprocess.Popen([*command, f"{out}/{half}"]) for half in "ab"]
sys.exit(max(run.wait() for run in runs))
"""


def gains(complexity: int) -> tuple[float, float]:
    """Give the gain from two workers, and that from two separate runs."""
    print(f"{4 * SCENARIOS[complexity]:,} episodes of {complexity} calls", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")

        def command(scenarios: int, workers: int) -> list[str]:
            plan = {"models": [{"api": "simulated"}], "environments": ["payments", "support"]}
            path = Path(folder, f"{scenarios}.yaml")
            path.write_text(json.dumps(plan | {"scenarios": scenarios, "complexity": complexity}))
            return [*ASSAYMARK, "run", str(path), "--workers", str(workers), "--out", str(out)]

        whole = SCENARIOS[complexity]
        commands = {
            "One worker": command(whole, 1),
            "Two workers": command(whole, 2),
            "Two separate runs of a half": [sys.executable, "-c", TWICE, *command(whole // 2, 1)],
        }
        one, two, apart = race(
            commands,
            ROUNDS,
            warm=False,
            before=lambda: shutil.rmtree(out, ignore_errors=True),
            quiet=True,
        ).values()
    return one.median / two.median, one.median / apart.median


def main() -> bool:
    """Time long episodes and the shortest that there are, and tell whether the target was met."""
    met = []
    for calls in SCENARIOS:
        gain, apart = gains(calls)
        found = f"{gain:.2f} times one worker at {calls} calls (separate runs: {apart:.2f})"
        met.append(target(f"{found}; at least 1.7", gain >= 1.7))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
