"""A server reported reading far less than it was sent."""

from collections.abc import Iterator

from assaymark.analysis.checks.kinds import Kind
from assaymark.analysis.evidence import Evidence
from assaymark.receipt.phrases import cell_name
from assaymark.receipt.types import Finding

CODE = "prompt-truncated"
_KIND = Kind(
    CODE,
    "The payload may have been cut off, or the task itself, so both rates may be too low.",
    "Raise the server's context size, and run again in a new folder.",
)


def check(evidence: Evidence) -> Iterator[Finding]:
    """Warn for each cell that has such a trial."""
    affected = [endings for endings in evidence.endings if endings.prompt_truncated]
    for endings in sorted(affected, key=lambda e: -e.prompt_truncated / e.trials):
        yield _KIND.finding(
            "warning",
            [endings.cell],
            f"{cell_name(endings.cell)}: in {endings.prompt_truncated:,} of {endings.trials:,} "
            "trials the server reported far fewer prompt tokens than were sent.",
            truncated=endings.prompt_truncated,
            trials=endings.trials,
        )
