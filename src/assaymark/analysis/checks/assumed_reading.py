"""A file could be read in another way, which would change the figures."""

from collections.abc import Iterator

from assaymark.analysis.checks.kinds import Kind
from assaymark.analysis.evidence import Evidence
from assaymark.receipt.types import Finding

CODE = "assumed-reading"
_KIND = Kind(
    CODE,
    "If the file means something else, the figures are wrong.",
    "Check the file. If the reading is right, waive this.",
)


def check(evidence: Evidence) -> Iterator[Finding]:
    """Warn of each assumption that was needed to read the inputs."""
    for message, rows in sorted(evidence.table.assumptions.items()):
        yield _KIND.finding("warning", [], message, rows=rows)
