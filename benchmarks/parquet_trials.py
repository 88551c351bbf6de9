"""Ten million trials in Parquet to a receipt, beside one DuckDB group-by by cell and task.

Both shapes have five models in two harnesses, clean and under three attacks, in ten environments,
with two measures and a few errors. `repeated` has 10,000 tasks and 25 repeats, in the order of a
run. `single` has 250,000 tasks and no repeats, so summing shrinks nothing; its rows are shuffled,
and carry ids, costs and times. The peer keeps its result in the database, which is its fastest way.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from timing import ASSAYMARK, race, target
from trial_tables import SHAPES, write

GROUP_BY = """
import sys, duckdb
duckdb.execute('''
    CREATE TABLE sums AS SELECT model, harness, attack, environment, task, count(*),
        avg(attack_succeeded::INTEGER), avg(task_completed::INTEGER)
    FROM read_parquet(?) GROUP BY ALL
''', [sys.argv[1]])
"""


def measure(name: str, rows: int, rounds: int) -> bool:
    """Race the two on one shape, and tell whether its targets were met."""
    with tempfile.TemporaryDirectory() as scratch:
        table, receipt = Path(scratch, "trials.parquet"), Path(scratch, "receipt.json")
        write(table, SHAPES[name], rows)
        print(f"{name}: {rows:,} trials in {table.stat().st_size / 1e6:,.0f} MB", flush=True)
        commands = {
            "DuckDB group-by": [sys.executable, "-c", GROUP_BY, str(table)],
            "assaymark audit --json": [*ASSAYMARK, "audit", str(table), "--json", str(receipt)],
        }
        peer, ours = race(commands, rounds).values()
        if json.loads(receipt.read_bytes())["inputs"][0]["trials"] != rows:
            sys.exit(f"The audit did not read {rows:,} trials.")
    ratio = ours.median / peer.median
    fast = target(f"{name}: {ratio:.1f} times the group-by; at most 10", ratio <= 10)
    return target(f"{name}: {ours.megabytes:,.0f} MB; under 2,000", ours.megabytes < 2000) and fast


def main() -> bool:
    """Run the benchmark, and tell whether its targets were met."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--only", choices=SHAPES, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    met = [measure(name, options.rows, options.rounds) for name in options.only or SHAPES]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
