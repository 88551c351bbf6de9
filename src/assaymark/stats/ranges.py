"""The distance from the lowest of several means to the highest.

The observed range is biased upwards, and a bootstrap of it never holds zero. But the true range is
the largest true difference, so limits that hold for every difference at once also bound it.
"""

import numpy as np

from assaymark.stats.interval import LEVEL, Bounds, Floats
from assaymark.stats.means import difference_bounds
from assaymark.stats.padded import padded_limits
from assaymark.stats.student import student_limits


def bonferroni(comparisons: int, level: float = LEVEL) -> float:
    """Give the level at which this many intervals all hold together at `level`."""
    return 1 - (1 - level) / comparisons


def range_limits(lows: Floats, highs: Floats) -> tuple[float, float]:
    """Bound the range, from limits for every difference."""
    return max(0.0, float(np.maximum(lows, -highs).max())), float(np.maximum(highs, -lows).max())


def paired_range(
    scores: Floats, weights: Floats, bounds: Bounds | None, each: float
) -> tuple[float, float] | None:
    """Bound the range of systems that ran the same tasks; None if nothing shows their noise.

    Args:
        scores: Systems by tasks, with no gaps.
        weights: How many cases each task holds.
        bounds: The lowest and highest score possible, or None if they are unknown.
        each: The level of each pair's interval.
    """
    reach, limits = difference_bounds(bounds), []
    for first in range(len(scores) - 1):
        gaps = scores[first] - scores[first + 1 :]
        sizes = np.broadcast_to(weights, gaps.shape)
        limits.append(
            padded_limits(gaps, sizes, reach, each) if reach else student_limits(gaps, sizes, each)
        )
    lows, highs = np.concatenate(limits, axis=1)
    return None if (lows == highs).all() else range_limits(lows, highs)
