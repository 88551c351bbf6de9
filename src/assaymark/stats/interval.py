"""The result that every estimator returns."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Bounds = tuple[float, float]

LEVEL = 0.95


@dataclass(frozen=True, slots=True)
class Interval:
    """An estimate with its limits.

    Attributes:
        value: The estimate, or None if there was nothing to estimate from.
        low: The lower limit, or None if it is undefined.
        high: The upper limit, or None if it is undefined.
        method: The name of the method that set the limits.
        clusters: How many independent units stand behind it.
        reason: Why a figure is undefined.
    """

    value: float | None
    low: float | None
    high: float | None
    method: str
    clusters: int
    reason: str | None = None

    def hull(self, other: "Interval") -> "Interval":
        """Widen the limits so that they hold the other interval too."""
        if self.low is None or self.high is None:
            return self
        if other.low is None or other.high is None:
            return replace(self, low=None, high=None, reason=other.reason)
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high))
