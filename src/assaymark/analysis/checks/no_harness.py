"""The results do not say which harness produced them."""

from collections.abc import Iterator

from assaymark.analysis.checks.kinds import Kind
from assaymark.analysis.evidence import Evidence
from assaymark.receipt.types import Finding

CODE = "no-harness"
_KIND = Kind(
    CODE,
    "A score belongs to a model and a harness together. It may not hold on the harness you ship.",
    "Name the agent loop and any defence in a harness column, or with --map harness=COLUMN.",
)


def check(evidence: Evidence) -> Iterator[Finding]:
    """Give one warning for all the cells with no harness."""
    cells = evidence.cases.cells
    unknown = [trials for trials in cells if trials.cell.get("harness") is None]
    if unknown:
        count = sum(trials.sources.total() for trials in unknown)
        total = sum(trials.sources.total() for trials in cells)
        yield _KIND.finding(
            "warning",
            [trials.cell for trials in unknown],
            f"No harness is named for {count:,} of {total:,} trials.",
            trials=count,
            total=total,
        )
