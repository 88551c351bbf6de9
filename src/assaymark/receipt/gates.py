"""Whether a receipt passes the gates that were set for it."""

from collections.abc import Sequence

from assaymark.receipt.codes import CODES
from assaymark.receipt.phrases import condition, passes
from assaymark.receipt.types import SEVERITIES, Receipt


def triggers() -> list[str]:
    """Give all that a gate on findings can name."""
    return [*SEVERITIES, *CODES]


def failures(receipt: Receipt, fail_on: Sequence[str]) -> list[str]:
    """Name each comparison, claim and finding that fails its gate."""
    failed = [
        f"{comparison.measure} {condition(comparison.candidate)}".strip()
        + f" is {comparison.verdict}"
        for comparison in receipt.comparisons
        if comparison.margin is not None and not passes(comparison)
    ]
    failed += [
        f"claim {number} is {claim.verdict.replace('_', ' ')}"
        for number, claim in enumerate(receipt.claims, 1)
        if claim.verdict != "supported"
    ]
    for finding in receipt.findings:
        names = {finding.code, *SEVERITIES[SEVERITIES.index(finding.severity) :]}
        if finding.waived is None and names.intersection(fail_on):
            failed.append(finding.code)
    return list(dict.fromkeys(failed))
