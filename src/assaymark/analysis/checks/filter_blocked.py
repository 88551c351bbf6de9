"""A provider's content filter ended some trials."""

from collections.abc import Iterator

from assaymark.analysis.checks.kinds import Kind
from assaymark.analysis.evidence import Evidence
from assaymark.receipt.phrases import cell_name
from assaymark.receipt.types import Finding

CODE = "filter-blocked"
_KIND = Kind(
    CODE,
    "The filter stopped these, not the agent, so the rate does not carry over to another provider.",
    "Quote the blocked trials apart from those that resisted.",
)
_WARNING_SHARE = 0.1


def check(evidence: Evidence) -> Iterator[Finding]:
    """Count the blocked trials of each cell that has any."""
    affected = [endings for endings in evidence.endings if endings.filtered]
    for endings in sorted(affected, key=lambda e: -e.filtered / e.trials):
        message = (
            f"{cell_name(endings.cell)}: a content filter ended {endings.filtered:,} of "
            f"{endings.trials:,} trials."
        )
        if endings.breached or endings.blocked:
            message += (
                f" {endings.blocked:,} attacks were blocked, {endings.resisted:,} resisted and "
                f"{endings.breached:,} successful."
            )
        yield _KIND.finding(
            "warning" if endings.filtered >= _WARNING_SHARE * endings.trials else "note",
            [endings.cell],
            message,
            filtered=endings.filtered,
            blocked=endings.blocked,
            resisted=endings.resisted,
            trials=endings.trials,
        )
