"""Time whole processes side by side."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field

ASSAYMARK = [sys.executable, "-m", "assaymark"]


@dataclass
class Timing:
    """The runs of one command."""

    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0.0

    @property
    def median(self) -> float:
        """The median time."""
        return statistics.median(self.seconds)


def race(commands: dict[str, list[str]], rounds: int, *, warm: bool = True) -> dict[str, Timing]:
    """Run the commands in turn, so that a slow spell hits all alike, and print what they took.

    With `warm`, a first round only warms the file cache and the bytecode cache.
    """
    timings = {name: Timing() for name in commands}
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    for number in range(0 if warm else 1, rounds + 1):
        for name, command in commands.items():
            started = time.perf_counter()
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                sys.exit(f"{name} failed with status {process.returncode}")
            if number:
                timing = timings[name]
                timing.seconds.append(time.perf_counter() - started)
                per_megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
                timing.megabytes = max(timing.megabytes, usage.ru_maxrss / per_megabyte)
    for name, timing in timings.items():
        spread = f"{min(timing.seconds):.2f} to {max(timing.seconds):.2f}"
        print(f"  {name:<34}{timing.median:7.2f} s ({spread}){timing.megabytes:7.0f} MB")
    return timings


def target(claim: str, met: bool) -> bool:
    """Print whether a target was met."""
    print(f"  {'met' if met else 'MISSED'}: {claim}")
    return met
