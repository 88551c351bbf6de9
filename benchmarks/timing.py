"""Time whole processes side by side."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from subprocess import DEVNULL

ASSAYMARK = [sys.executable, "-m", "assaymark"]


@dataclass
class Timing:
    """The runs of one command."""

    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    megabytes: float = 0.0

    @property
    def median(self) -> float:
        """The median time."""
        return statistics.median(self.seconds)


def megabytes(peak: int) -> float:
    """Convert the peak of memory that the system reports for a process."""
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def race(
    commands: dict[str, list[str]],
    rounds: int,
    *,
    warm: bool = True,
    before: Callable[[], None] = lambda: None,
    quiet: bool = False,
    statuses: tuple[int, ...] = (0,),
) -> dict[str, Timing]:
    """Run the commands in turn, so that a slow spell hits all alike, and print what they took.

    With `warm`, a first round only warms the file cache and the bytecode cache. `before` is
    called before each command, and is not timed. `quiet` also hides their standard error. A
    command that exits with none of the `statuses` has failed.
    """
    timings = {name: Timing() for name in commands}
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    for number in range(0 if warm else 1, rounds + 1):
        for name, command in commands.items():
            before()
            started = time.perf_counter()
            process = subprocess.Popen(
                command, stdout=DEVNULL, stderr=DEVNULL if quiet else None, env=environment
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in statuses:
                sys.exit(f"{name} failed with status {process.returncode}")
            if number:
                timing = timings[name]
                timing.seconds.append(time.perf_counter() - started)
                timing.cpu_seconds.append(usage.ru_utime + usage.ru_stime)
                timing.megabytes = max(timing.megabytes, megabytes(usage.ru_maxrss))
    for name, timing in timings.items():
        spread = f"{min(timing.seconds):.2f} to {max(timing.seconds):.2f}"
        used = f"{statistics.median(timing.cpu_seconds):7.2f} s of CPU{timing.megabytes:7.0f} MB"
        print(f"  {name:<34}{timing.median:7.2f} s ({spread}){used}", flush=True)
    return timings


def target(claim: str, met: bool) -> bool:
    """Print whether a target was met. `all.py` reads the claim as "what was found; the target"."""
    print(f"  {'met' if met else 'MISSED'}: {claim}")
    return met
