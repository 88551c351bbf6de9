"""A folder of partitioned Parquet that is larger than the memory that the audit is allowed.

The system enforces the allowance (RLIMIT_DATA, on Linux). The receipt must be that of the same
trials in one file, audited with no such limit. The temporary folder needs about 4 GB.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from timing import ASSAYMARK, megabytes, target
from trial_tables import Shape, write

SHAPE = Shape(models=5, repeats=100, detailed=True)


def size(folder: Path) -> float:
    """Give the megabytes in a folder whose files come and go."""
    total = 0
    for inner, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += os.path.getsize(os.path.join(inner, name))
    return total / 1e6


def confined(command: list[str], allowed: int, overflow: Path) -> tuple[float, float]:
    """Run a command within so many megabytes. Give its peaks in memory and in `overflow`."""
    # The limit counts memory that is reserved and never used, as OpenBLAS's is for every core.
    settings = {"ASSAYMARK_MEMORY": f"{allowed // 4}MB", "OPENBLAS_NUM_THREADS": "1"}
    process = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        env=os.environ | settings | {"TMPDIR": str(overflow)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (allowed * 10**6,) * 2),
    )
    spilled = 0.0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        spilled = max(spilled, size(overflow))
        time.sleep(0.1)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        sys.exit(f"The audit failed with status {process.returncode}.")
    return megabytes(ended[2].ru_maxrss), spilled


def main() -> bool:
    """Run the benchmark, and tell whether its targets were met."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=24_000_000)
    parser.add_argument("--allowed", type=int, default=800, help="megabytes of memory")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts, whole, overflow = (Path(scratch, n) for n in ("parts", "whole.parquet", "overflow"))
        receipts = Path(scratch, "parts.json"), Path(scratch, "whole.json")
        overflow.mkdir()
        write(parts, SHAPE, options.rows, "model, attack")
        started = time.perf_counter()
        audit = [*ASSAYMARK, "audit", str(parts), "--json", str(receipts[0])]
        peak, spilled = confined(audit, options.allowed, overflow)
        seconds, stored = time.perf_counter() - started, size(parts)
        print(f"{options.rows:,} trials: {seconds:.0f} s, with up to {spilled:,.0f} MB spilled")
        write(whole, SHAPE, options.rows)
        audit = [*ASSAYMARK, "audit", str(whole), "--json", str(receipts[1])]
        subprocess.run(audit, check=True, stdout=subprocess.DEVNULL)
        ours, plain = (json.loads(path.read_bytes()) | {"inputs": None} for path in receipts)
        left = len(list(overflow.iterdir()))
    claim = (
        f"{stored:,.0f} MB of parts in {peak:,.0f} MB; more than the {options.allowed:,} allowed"
    )
    return all(
        [
            target(claim, peak < options.allowed < stored),
            target(
                f"{'the same' if ours == plain else 'another'} receipt; one file's", ours == plain
            ),
            target(f"{left} temporary files left; none", not left),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
