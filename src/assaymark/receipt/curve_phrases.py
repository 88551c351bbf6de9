"""The words for curves, shared by the verdict and the reports."""

from assaymark.receipt.curve_types import ADVANTAGE, Curve
from assaymark.receipt.phrases import cell_name, title, without


def curve_title(measure: str) -> str:
    """Name what a curve measures, as a sentence would."""
    return "the attacker's advantage" if measure == ADVANTAGE else title(measure)


def curve_name(curve: Curve) -> str:
    """Name a curve's system, and its attack unless the measure implies that."""
    return cell_name(without(curve.cell, "attack") if curve.versus else curve.cell)


def measured_range(curves: list[Curve]) -> str:
    """Write "2 to 32"."""
    lowest = min(curve.points[0].lowest for curve in curves)
    highest = max(curve.points[-1].highest for curve in curves)
    return " to ".join(
        f"{end:.0f}" if abs(end) >= 1e5 else f"{end:.5g}" for end in (lowest, highest)
    )
