"""Permutation tests. The draws are seeded, so the same data always give the same p-values."""

import itertools
import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from assaymark.stats.interval import Floats, Ints

DRAWS = 9_999
EXACT_ROWS = 8
_CHUNK_NUMBERS = 2_000_000
_SLACK = 1e-9  # Orders that tie with the observed one count as at least as extreme.


@lru_cache(maxsize=48)
def shuffles(rows: int) -> NDArray[np.int16]:
    """Give the random orders that are used for this many rows."""
    orders = np.tile(np.arange(rows, dtype=np.int16), (DRAWS, 1))
    return np.random.default_rng(rows).permuted(orders, axis=1, out=orders)


@lru_cache(maxsize=EXACT_ROWS)
def _every_order(rows: int) -> NDArray[np.int16]:
    return np.array(list(itertools.permutations(range(rows))), dtype=np.int16)


class CorrelationFamily:
    """Two-sided permutation tests of many correlations, corrected together.

    The correction is Westfall and Young's (1993) single-step max-T. Unlike Holm's, it can reach
    any level with the same draws however large the family is.
    """

    def __init__(self) -> None:
        self._largest = np.zeros(DRAWS)
        self._size = 0

    def test(self, left: Floats, right: Floats, pairs: tuple[Ints, Ints]) -> Floats:
        """Test pairs of standardised vectors over the same rows, and add them to the family.

        Args:
            left: Vectors by rows, as `rank_scores` gives them, with no NaN.
            right: Likewise.
            pairs: For each test, its vector in `left` and its vector in `right`.

        Returns:
            The p-values: exact for up to eight rows, else from 9,999 draws.
        """
        rows = left.shape[1]
        observed = np.abs(left @ right.T)[pairs] - _SLACK
        self._size += len(observed)

        def extremes(orders: NDArray[np.int16]) -> tuple[Floats, Floats]:
            counts, largest = np.zeros(len(observed)), []
            step = max(1, _CHUNK_NUMBERS // (len(left) * max(rows, len(right))))
            for start in range(0, len(orders), step):
                shuffled = np.take(left, orders[start : start + step], axis=1)
                drawn = np.abs((shuffled @ right.T).transpose(0, 2, 1)[pairs])
                counts += (drawn >= observed[:, None]).sum(axis=1)
                largest.append(drawn.max(axis=0))
            return counts, np.concatenate(largest)

        counts, largest = extremes(shuffles(rows))
        # On this scale every correlation has variance 1 under the null, whatever its rows.
        self._largest = np.maximum(self._largest, largest * math.sqrt(rows - 1))
        if rows <= EXACT_ROWS:
            return extremes(_every_order(rows))[0] / math.factorial(rows)
        return (counts + 1) / (DRAWS + 1)

    def adjusted(self, rhos: Floats, rows: Ints, p_values: Floats) -> Floats:
        """Correct p-values for the whole family, once all of it has been tested."""
        observed = (np.abs(rhos) - _SLACK) * np.sqrt(rows - 1)
        beyond = DRAWS - np.searchsorted(np.sort(self._largest), observed)
        return np.asarray(np.clip((beyond + 1) / (DRAWS + 1), p_values, self._size * p_values))


def group_effect(values: Floats, groups: Ints, control: Floats | None) -> tuple[Floats, float]:
    """Test whether groups differ in values, after a linear adjustment (Freedman and Lane, 1983).

    Returns:
        Each group's mean residual, and the p-value of the F statistic for groups.
    """
    rows = len(values)
    base = np.column_stack([np.ones(rows), *([] if control is None else [control])])
    members = (groups[:, None] == np.arange(groups.max() + 1)).astype(np.float64)
    without, full = (
        np.eye(rows) - m @ np.linalg.pinv(m) for m in (base, np.hstack([base, members]))
    )
    residuals = without @ values
    drawn = np.vstack([residuals, residuals[shuffles(rows)]])
    # F rises as this share, the part of the residual that groups leave unexplained, falls.
    left = ((drawn @ full) ** 2).sum(axis=1) / np.maximum(
        ((drawn @ without) ** 2).sum(axis=1), 1e-12
    )
    return residuals @ members / members.sum(axis=0), float((left <= left[0] + _SLACK).mean())
