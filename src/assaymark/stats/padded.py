"""The padded Beta: limits and tests for a weighted mean of bounded scores.

For the upper limit, one imaginary cluster with the highest possible score is added, and a Beta
distribution is matched to the mean and variance that the Bayesian bootstrap (Rubin, 1981) gives
the weighted mean. The lower limit mirrors this. On 0/1 scores of equal weight it is exactly
Clopper-Pearson. Elsewhere it is an approximation backed by simulation, not a theorem.

The functions work along the last axis. A weight of zero marks a cluster that is absent, so that
rows with different clusters can share one array.
"""

from dataclasses import dataclass

import numpy as np

from assaymark.stats.beta import beta_quantile
from assaymark.stats.interval import LEVEL, Bounds, Floats


@dataclass(frozen=True, slots=True)
class _Beta:
    """A Beta distribution stretched over [0, span]; a point at zero where the span is zero."""

    a: Floats
    b: Floats
    span: Floats

    def quantile(self, chance: float, *, light: bool) -> Floats:
        if self.a.size > 2 and not light:  # For many, SciPy is worth the time it takes to load.
            from scipy.special import betaincinv

            return np.asarray(self.span * betaincinv(self.a, self.b, chance))
        shapes = zip(self.a.ravel().tolist(), self.b.ravel().tolist(), strict=True)
        points = [beta_quantile(a, b, chance) for a, b in shapes]
        return np.asarray(self.span * np.reshape(points, self.a.shape))

    def chance_up_to(self, point: float) -> Floats:
        from scipy.special import betainc

        spread = self.span > 0
        share = np.clip(point / np.where(spread, self.span, 1.0), 0.0, 1.0)
        return np.where(spread, betainc(self.a, self.b, share), float(point >= 0))


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i", first, second))


def _fit(distances: Floats, weights: Floats, copies: float | Floats = 1.0) -> _Beta:
    """Fit the mean distance from a bound, after adding one cluster that lies on the bound."""
    present = weights > 0
    gaps = not present.all()
    span = (np.where(present, distances, 0.0) if gaps else distances).max(axis=-1)
    spread = span > 1e-12
    scaled = distances / np.where(spread, span, 1.0)[..., None]
    if not spread.all():
        # Any shape serves for a point, and this one keeps the arithmetic below finite.
        scaled = np.where(spread[..., None], scaled, 1.0)

    def summed(first: Floats, second: Floats) -> Floats:
        """Add up their products, each as often as its cluster was seen."""
        if isinstance(copies, np.ndarray):
            return _dot(first * copies, second)
        return copies * _dot(first, second)

    if isinstance(copies, np.ndarray):
        weight, count = weights @ copies, present @ copies + 1
    else:
        weight = copies * weights.sum(axis=-1)
        count = copies * (present.sum(axis=-1) if gaps else present.shape[-1]) + 1
    pad = summed(weights, weights) / weight
    total = weight + pad
    mean = summed(weights, scaled) / total
    deviations = weights * (scaled - mean[..., None])
    squares = summed(deviations, deviations) + (pad * mean) ** 2
    variance = squares / total**2 * count / (count + 1)
    # With one cluster far heavier than the rest the variance can reach the most a Beta allows.
    size = np.maximum(mean * (1 - mean) / variance - 1, 1e-9)
    return _Beta(mean * size, (1 - mean) * size, np.where(spread, span, 0.0))


def padded_limits(
    scores: Floats,
    weights: Floats,
    bounds: Bounds,
    level: float = LEVEL,
    *,
    copies: float | Floats = 1.0,
    light: bool = False,
) -> tuple[Floats, Floats]:
    """Give the lower and upper limits for the weighted mean of independent scores.

    Args:
        scores: One score per cluster, each within `bounds`.
        weights: How many cases each cluster holds. At least one in each row is positive.
        bounds: The lowest and highest score possible.
        level: The two-sided confidence level.
        copies: How often each cluster was seen: one number, as in planning, or one for each.
        light: Load no SciPy, even for several rows. That is slower if there are thousands.

    Examples:
        >>> low, high = padded_limits(np.zeros(40), np.ones(40), (0, 1))
        >>> float(low), round(float(high), 4)
        (0.0, 0.0881)
    """
    floor, ceiling = bounds
    tail = (1 - level) / 2
    distances = np.empty((2, *np.broadcast_shapes(scores.shape, weights.shape)))
    np.subtract(scores, floor, out=distances[0])
    np.subtract(ceiling, scores, out=distances[1])
    above, below = _fit(distances, weights, copies).quantile(tail, light=light)
    return floor + above, ceiling - below


def padded_p_value(differences: Floats, weights: Floats, reach: float) -> Floats:
    """Test that the mean of differences in [-reach, reach] is zero, by inverting the limits.

    The result is below 1 - level exactly when the interval at that level leaves zero out, so a
    test never contradicts an interval.
    """
    not_above = _fit(reach + differences, weights).chance_up_to(reach)
    not_below = _fit(reach - differences, weights).chance_up_to(reach)
    return np.asarray(np.minimum(1.0, 2 * np.minimum(not_above, not_below)))
