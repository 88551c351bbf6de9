"""Ten times the trials, the cells or the steps, against the time that a whole command takes.

Starting up is part of both sizes and flatters their ratio, so the target is held to the ratio
that remains once the time of a nearly empty command is taken from both.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from agent_steps import scripted_run
from timing import ASSAYMARK, race, target
from trial_tables import SHAPES, Shape, write

Commands = dict[str, list[str]]

TRIALS_IN_CELL = 1_000
EPISODES = 400


def audit(folder: Path, shape: Shape, rows: int) -> list[str]:
    """Write a table, and give the command that audits it."""
    table = folder / f"{shape.cells}-{rows}.parquet"
    write(table, shape, rows)
    return [*ASSAYMARK, "audit", str(table), "--json", "-"]


def least_audit(folder: Path) -> Commands:
    """Give an audit that loads all that the others do, and has next to nothing to work on."""
    return {"start-up": audit(folder, Shape(models=1, repeats=1), 80)}


def trials(folder: Path) -> Commands:
    """Add tasks, in 40 cells."""
    sizes = {f"{n:,} trials": audit(folder, SHAPES["repeated"], n) for n in (10**6, 10**7)}
    return least_audit(folder) | sizes


def cells(folder: Path) -> Commands:
    """Add models, each on the same 200 tasks with five repeats."""
    shapes = [Shape(models, repeats=5) for models in (5, 50)]
    sizes = {f"{s.cells:,} cells": audit(folder, s, s.cells * TRIALS_IN_CELL) for s in shapes}
    return least_audit(folder) | sizes


def steps(folder: Path) -> Commands:
    """Lengthen scripted episodes, in every environment."""
    sizes = {"start-up": (20, 3)} | {f"{n} steps": (EPISODES, n) for n in (20, 200)}
    commands = {}
    for name, size in sizes.items():
        (folder / name).mkdir()
        commands[name] = scripted_run(folder / name, *size)
    return commands


GROWN: dict[str, Callable[[Path], Commands]] = {"trials": trials, "cells": cells, "steps": steps}


def measure(name: str, rounds: int) -> bool:
    """Race the two sizes, and tell whether the target was met."""
    print(name, flush=True)
    with tempfile.TemporaryDirectory() as scratch:

        def forget_runs() -> None:  # A finished run would only be resumed.
            for run in Path(scratch).glob("*/run"):
                shutil.rmtree(run)

        timings = race(GROWN[name](Path(scratch)), rounds, before=forget_runs)
    start, small, large = (timing.median for timing in timings.values())
    net = (large - start) / (small - start)
    claim = f"{name}: {large / small:.1f} times the time, and {net:.1f} without start-up"
    return target(f"{claim}; at most 12", 0 < net <= 12)


def main() -> bool:
    """Run the benchmark, and tell whether its targets were met."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=GROWN, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    met = [measure(name, options.rounds) for name in options.only or GROWN]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
