"""`assaymark prove`."""

import sys
from collections import Counter
from typing import Annotated

from cyclopts import Parameter

import assaymark
from assaymark.cli.output import DONE, GATE_FAILED
from assaymark.cli.progress import progress
from assaymark.text import counted


def prove(
    *environments: Annotated[str, Parameter(name="ENVIRONMENT")],
    scenarios: Annotated[int, Parameter(metavar="N")] = 25,
    complexity: Annotated[list[int] | None, Parameter(metavar="CALLS")] = None,
    seed: Annotated[int, Parameter(metavar="N")] = 0,
) -> int:
    """Prove that scenarios' checks accept valid work and nothing else. Exit with 1 if not.

    Args:
        environments: Names, or paths of your own files. By default, all that are installed.
        scenarios: How many in each environment. By default, 25.
        complexity: Prove each scenario at this level; may repeat. By default the scenarios take
            turns at levels from 2 to 128.
        seed: As in a plan.
    """
    from assaymark.api.prove import PROOFS
    from assaymark.report.screen import Screen

    with progress("Proving", "scenario") as report:
        results = assaymark.prove(
            *environments,
            scenarios=scenarios,
            complexity=complexity or (),
            seed=seed,
            progress=report,
        )
    screen = Screen(sys.stdout)
    failed = {r.environment: len({f.scenario for f in r.failures}) for r in results}
    rows = [
        [
            r.environment,
            *(f"{n:,}" for n in (r.workflows, r.scenarios, r.distinct, failed[r.environment])),
        ]
        for r in results
    ]
    screen.table(["Environment", "Workflows", "Scenarios", "Distinct", "Failed"], rows)
    failures = [failure for result in results for failure in result.failures]
    kinds = [(f.scenario.rpartition("-")[0], f.proof) for f in failures]
    for kind, count in Counter(kinds).items():
        first = failures[kinds.index(kind)]
        screen.write()
        screen.write(
            ("FAILED ", "bold red"), (first.proof, "bold"), f": {PROOFS[first.proof]}", hang=2
        )
        others = f", and {count - 1:,} more of that workflow" * (count > 1)
        screen.write(
            (f"{first.scenario} at complexity {first.complexity}{others}", "dim"), indent=2
        )
        screen.write(first.detail, indent=2)
    screen.write()
    total = counted(sum(result.scenarios for result in results), "scenario")
    if failures:
        screen.write(("Not proven. ", "bold red"), f"{sum(failed.values()):,} of {total} failed.")
        return GATE_FAILED
    screen.write(("Proven. ", "bold green"), f"All {len(PROOFS)} proofs hold for {total}.")
    return DONE
