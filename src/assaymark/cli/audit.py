"""`assaymark audit`."""

from typing import Annotated

from cyclopts import Parameter

import assaymark
from assaymark.cli.options import Reading
from assaymark.cli.output import Output
from assaymark.cli.progress import progress


def audit(
    *paths: Annotated[str, Parameter(name="PATH")],
    reading: Reading | None = None,
    output: Output | None = None,
) -> int:
    """Say what the figures in a set of results are worth.

    Args:
        paths: Files, folders or archives: AgentDojo or AgentDyn runs, Inspect logs, or tables with
            one trial to a row (CSV, TSV, xlsx, JSON Lines, Parquet).
        reading: How to read and split the results.
        output: What to write, and when to fail.
    """
    reading, output = reading or Reading(), output or Output()
    with progress() as report:
        output.check(paths)
        receipt = assaymark.audit(*paths, **reading.arguments(), progress=report)
    return output.deliver(receipt)
