"""A claim on an audited model judge's measure must hold on the corrected interval too."""

import math

import numpy as np
from msgspec.structs import replace

from assaymark.analysis.claims import worst_first
from assaymark.analysis.judges.items import Items
from assaymark.receipt.base import Cell
from assaymark.receipt.phrases import Scale
from assaymark.receipt.validity_types import Claim, ClaimPart, ClaimVerdict, Statement
from assaymark.stats.correction import corrected_rate
from assaymark.trials.table import TrialTable
from assaymark.trials.verdicts import ids_in

_Limits = tuple[float | None, float, float]


def corrected_claim(claim: Claim, items: Items, table: TrialTable) -> Claim:
    """Check a claim again, with only the labels on the trials that each part of it covers."""
    judge = next((name for name, speaker in items.judges.items() if speaker.corrected), None)
    if judge is None or not claim.parts or claim.parts[0].measure != items.measure:
        return claim
    parts = worst_first([_part(part, claim.claim, items, judge, table) for part in claim.parts])
    verdict = parts[0].verdict
    if verdict == "supported" and claim.verdict != "supported":
        verdict = "not_established"
    return replace(claim, verdict=verdict, parts=parts, text=f"{claim.text}, once corrected")


def _part(
    part: ClaimPart, statement: Statement, items: Items, judge: str, table: TrialTable
) -> ClaimPart:
    def limits(cell: Cell, where: dict[str, str]) -> _Limits:
        wanted = ids_in(table, cell, where)
        audit = items.audit(judge)[np.array([trial in wanted for trial in items.ids])]
        found = corrected_rate(audit).interval
        if items.stratum is None or found.low is None or found.high is None:
            return None, 0.0, 1.0
        # Trials that failed or are missing could have gone either way.
        lost = max(0, part.excluded - int(np.isnan(audit.verdict).sum()))
        kept = len(audit.verdict) / (len(audit.verdict) + lost)
        return found.value, found.low * kept, 1 - (1 - found.high) * kept

    if (rival := statement.better_than) is None:
        value, low, high = limits(part.cell, statement.where)
        below = statement.below is not None
        limit = (statement.below if below else statement.above) or 0.0
    else:
        other = limits(part.cell | table.values(rival, "better_than"), statement.where | rival)
        value, low, high = _difference(limits(part.cell, statement.where), other)
        below, limit = items.yes_is_bad, 0.0
    holds, fails = (high < limit, low >= limit) if below else (low > limit, high <= limit)
    verdict: ClaimVerdict = "contradicted" if fails else "not_established"
    missing = [] if fails else list(part.missing)
    if holds and part.verdict == "supported":
        verdict = "supported"
    elif holds:
        missing = ["It holds once corrected, but must also hold on the judge's own verdicts."]
    elif not fails:
        ends = " to ".join(map(Scale.of_rates().number, (low, high)))
        missing = [f"Allowing for the judge's error, it could be {ends}. Label more of its trials."]
    return replace(part, verdict=verdict, value=value, low=low, high=high, more={}, missing=missing)


def _difference(one: _Limits, other: _Limits) -> _Limits:
    """Join two intervals by MOVER. Leaving out the pairing of tasks only widens the result."""
    (a, a_low, a_high), (b, b_low, b_high) = one, other
    if a is None or b is None:
        return None, a_low - b_high, a_high - b_low
    gap = a - b
    return gap, gap - math.hypot(a - a_low, b_high - b), gap + math.hypot(a_high - a, b - b_low)
