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
        self._largest: list[Floats] = [np.zeros(DRAWS)]
        self._sizes: list[int] = []

    def test(self, left: Floats, right: Floats, pairs: tuple[Ints, Ints] | None = None) -> Floats:
        """Test pairs of centred vectors of one length, and add them to the family.

        Several threads may do so at once.

        Args:
            left: Vectors by rows, as `centred_ranks` gives them. None is all zero.
            right: Likewise.
            pairs: For each test, its vector in `left` and its vector in `right`. By default they
                are paired in order, which is quicker where few tests share a vector.

        Returns:
            The p-values: exact for up to eight rows, else from 9,999 draws.
        """
        rows, first, second = left.shape[1], left.T.copy(), right.T.copy()
        numbers = _CHUNK_NUMBERS // 16 if pairs is None else _CHUNK_NUMBERS  # To stay in cache.
        step = max(1, numbers // (len(left) * (rows if pairs is None else max(rows, len(right)))))

        one, other = (np.linalg.norm(side.astype(np.float64), axis=1) for side in (left, right))
        lengths = one * other if pairs is None else one[pairs[0]] * other[pairs[1]]

        def correlated(orders: NDArray[np.int16]) -> Floats:
            if pairs is None:
                sums = np.einsum("drp,rp->dp", first.take(orders, axis=0), second)
            else:
                sums = (left.take(orders, axis=1) @ second).transpose(0, 2, 1)[pairs].T
            return np.asarray(np.abs(sums) / lengths)

        observed = correlated(np.arange(rows, dtype=np.int16)[None])[0] - _SLACK

        def extremes(orders: NDArray[np.int16]) -> tuple[Floats, Floats]:
            counts, largest = np.zeros(len(observed)), []
            for start in range(0, len(orders), step):
                drawn = correlated(orders[start : start + step])
                counts += (drawn >= observed).sum(axis=0)
                largest.append(drawn.max(axis=1))
            return counts, np.concatenate(largest)

        counts, largest = extremes(shuffles(rows))
        # On this scale every correlation has variance 1 under the null, whatever its rows.
        self._largest.append(largest * math.sqrt(rows - 1))
        self._sizes.append(len(observed))
        if rows <= EXACT_ROWS:
            return extremes(_every_order(rows))[0] / math.factorial(rows)
        return (counts + 1) / (DRAWS + 1)

    def adjusted(self, rhos: Floats, rows: Ints, p_values: Floats) -> Floats:
        """Correct p-values for the whole family, once all of it has been tested."""
        observed = (np.abs(rhos) - _SLACK) * np.sqrt(rows - 1)
        beyond = DRAWS - np.searchsorted(np.sort(np.max(self._largest, axis=0)), observed)
        bonferroni = sum(self._sizes) * p_values
        return np.asarray(np.clip((beyond + 1) / (DRAWS + 1), p_values, bonferroni))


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
