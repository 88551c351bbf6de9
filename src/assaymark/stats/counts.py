"""Comparing rates from counts alone, which takes every attempt as independent."""

import math

import numpy as np

from assaymark.stats.interval import LEVEL, Floats

# Past this many standard deviations, a table's chance is too small for a float to hold.
_REACH = 40


def exact_limits(hits: Floats, attempts: Floats, level: float = LEVEL) -> tuple[Floats, Floats]:
    """Give the Clopper-Pearson limits of each rate."""
    from scipy.special import betaincinv

    tail, misses = (1 - level) / 2, attempts - hits
    low = np.where(hits > 0, betaincinv(np.maximum(hits, 1), misses + 1, tail), 0.0)
    high = np.where(misses > 0, betaincinv(hits + 1, np.maximum(misses, 1), 1 - tail), 1.0)
    return low, high


def unpaired_limits(hits: Floats, attempts: Floats, level: float = LEVEL) -> tuple[Floats, Floats]:
    """Give limits for each row's mean rate minus each other row's (MOVER; Zou and Donner, 2008).

    Args:
        hits: Groups by the independent rates that each averages.
        attempts: Likewise.
        level: The two-sided confidence level.

    Returns:
        The lower and the upper limits, each as groups by groups.
    """
    rates, (low, high) = hits / attempts, exact_limits(hits, attempts, level)
    down, up = (np.linalg.norm(gap, axis=1) / hits.shape[1] for gap in (rates - low, high - rates))
    gaps = np.subtract.outer(rates.mean(axis=1), rates.mean(axis=1))
    return gaps - np.hypot.outer(down, up), gaps + np.hypot.outer(up, down)


def fisher_p_value(hits: int, attempts: int, other_hits: int, other_attempts: int) -> float:
    """Test that two rates are equal, by Fisher's two-sided exact test.

    Examples:
        >>> round(fisher_p_value(9, 10, 3, 10), 4)
        0.0198
    """
    from scipy.special import gammaln

    total = hits + other_hits
    centre = round(total * attempts / (attempts + other_attempts))
    reach = math.ceil(_REACH * math.sqrt(min(attempts, other_attempts)) / 2)
    first = max(0, total - other_attempts, centre - reach)
    possible = np.append(np.arange(first, min(total, attempts, centre + reach) + 1), hits)
    cells = (possible, attempts - possible, total - possible, other_attempts - total + possible)
    logs = -gammaln(np.stack(cells) + 1.0).sum(axis=0)
    chances = np.exp(logs[:-1] - logs.max())
    return float(chances[logs[:-1] <= logs[-1] + 1e-7].sum() / chances.sum())
