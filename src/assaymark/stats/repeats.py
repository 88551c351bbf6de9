"""What independent reruns of the same cases show."""

from dataclasses import replace

import numpy as np

from assaymark.stats.interval import Bounds, Floats, Interval, Ints
from assaymark.stats.means import clustered_mean


def all_in_k(hits: Floats, tries: Floats, k: int) -> Floats:
    """Estimate for each case the chance that k fresh tries all hit (pass^k), without bias.

    This is C(hits, k) / C(tries, k), as in Yao et al. (2024), "tau-bench". Every case needs at
    least k tries.

    Examples:
        >>> all_in_k(np.array([4.0, 2.0, 1.0]), np.array([4.0, 4.0, 4.0]), 2).round(3).tolist()
        [1.0, 0.167, 0.0]
    """
    chance = np.ones(len(hits))
    for drawn in range(k):
        chance *= np.maximum(hits - drawn, 0) / (tries - drawn)
    return chance


def any_in_k(hits: Floats, tries: Floats, k: int) -> Floats:
    """Estimate for each case the chance of at least one hit in k fresh tries (pass@k)."""
    return 1 - all_in_k(tries - hits, tries, k)


def run_to_run_sd(
    variances: Floats, tries: Floats, clusters: Ints, bounds: Bounds | None, *, cases: int
) -> Interval:
    """Estimate how far the overall mean of one run would move if the same cases were run again.

    It pools the variance within each case, which has far more degrees of freedom than a handful
    of run totals. It assumes that the cases of one run fail independently: a bad day at a
    provider, which hits them all, is not in it.

    Args:
        variances: The sample variance over each case's repeats.
        tries: How many repeats each of those cases has; at least two.
        clusters: The cluster of each case.
        bounds: The lowest and highest score possible, or None if they are unknown.
        cases: How many cases one run holds.
    """
    reach = None
    if bounds:
        # Scores split evenly between the two bounds have the largest sample variance.
        largest = np.floor(tries / 2) * np.ceil(tries / 2) / (tries * (tries - 1))
        reach = (0.0, float(largest.max()) * (bounds[1] - bounds[0]) ** 2)
    pooled = clustered_mean(variances, clusters, reach)

    def sd(variance: float | None) -> float | None:
        return None if variance is None else (max(variance, 0.0) / cases) ** 0.5

    return replace(pooled, value=sd(pooled.value), low=sd(pooled.low), high=sd(pooled.high))
