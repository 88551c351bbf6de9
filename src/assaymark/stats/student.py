"""The clustered t interval and test, for scores whose bounds are unknown.

It trusts the central limit theorem, so it covers too seldom with few clusters or skewed scores.
The functions work along the last axis, and a weight of zero marks a cluster that is absent.
"""

import numpy as np

from assaymark.stats.interval import LEVEL, Floats


def _moments(scores: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Give the weighted mean, its cluster-robust (CR1) standard error and degrees of freedom."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    mean = (shares * scores).sum(axis=-1)
    count = (weights > 0).sum(axis=-1)
    freedom = np.maximum(count - 1.0, 1.0)
    squares = ((shares * (scores - mean[..., None])) ** 2).sum(axis=-1)
    error = np.sqrt(squares * count / freedom)
    return mean, np.where(error > 1e-12 * np.abs(mean), error, 0.0), freedom


def student_limits(scores: Floats, weights: Floats, level: float = LEVEL) -> tuple[Floats, Floats]:
    """Give the lower and upper limits. They coincide if the scores show no spread."""
    from scipy.special import stdtrit

    mean, error, freedom = _moments(scores, weights)
    half = stdtrit(freedom, (1 + level) / 2) * error
    return mean - half, mean + half


def student_p_value(differences: Floats, weights: Floats) -> Floats:
    """Test that the mean difference is zero. Differences with no spread prove nothing: p is 1."""
    from scipy.special import stdtr

    mean, error, freedom = _moments(differences, weights)
    ratio = np.abs(mean) / np.where(error > 0, error, np.inf)
    return np.asarray(2 * stdtr(freedom, -ratio))
