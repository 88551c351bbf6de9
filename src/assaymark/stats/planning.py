"""How much more data a question needs."""

import math

from assaymark.stats.interval import Bounds, Floats, Ints
from assaymark.stats.means import cluster_means
from assaymark.stats.padded import padded_limits

_MOST_CLUSTERS = 10_000_000


def clusters_to_fall_below(
    values: Floats, clusters: Ints, bounds: Bounds, limit: float
) -> int | None:
    """Count the clusters at which the upper limit would fall below `limit`, if it ever would.

    It supposes that new clusters score just as these did. They will not exactly, so this many
    settle the question about half of the time.

    Examples:
        >>> import numpy as np
        >>> clusters_to_fall_below(np.zeros(10), np.arange(10), (0, 1), 0.05)
        72
    """
    _, scores, weights = cluster_means(values, clusters)

    def enough(count: int) -> bool:
        return bool(padded_limits(scores, weights, bounds, copies=count / len(scores))[1] < limit)

    if values.mean() >= limit or not enough(_MOST_CLUSTERS):
        return None
    short, ample = len(scores) - 1, _MOST_CLUSTERS
    while ample - short > 1:
        middle = max(short + 1, math.isqrt(max(short, 1) * ample))
        short, ample = (short, middle) if enough(middle) else (middle, ample)
    return ample
