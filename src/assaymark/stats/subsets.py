"""What a correlation would have been on smaller panels of the same models."""

import itertools
import math
from functools import lru_cache

import numpy as np

from assaymark.stats.interval import Bools, Floats

MOST_ENUMERATED = 50_000
SAMPLED = 2_000


@lru_cache(maxsize=32)
def _subsets(rows: int, size: int) -> tuple[Bools, bool]:
    count = math.comb(rows, size)
    if count > MOST_ENUMERATED or count * rows > 2e6:
        first = np.tile(np.arange(rows) < size, (SAMPLED, 1))
        return np.random.default_rng([rows, size]).permuted(first, axis=1), False
    fewer = min(size, rows - size)
    chosen = itertools.chain.from_iterable(itertools.combinations(range(rows), fewer))
    keep = np.full((count, rows), fewer != size)
    np.put_along_axis(
        keep, np.fromiter(chosen, np.int64).reshape(count, fewer), fewer == size, axis=1
    )
    return keep, True


def subset_correlations(x: Floats, y: Floats, size: int) -> tuple[Floats, bool]:
    """Correlate within every subset of a size, or a seeded sample of them if there are too many.

    Returns:
        The correlations that are defined, and whether every subset was taken.
    """
    chosen, exhaustive = _subsets(len(x), size)
    keep = chosen.astype(np.float64)
    # The kept rows below a row, less those above it, is twice its rank's distance from the middle.
    first, second = (keep @ np.sign(column - column[:, None]) * keep for column in (x, y))
    xx, xy, yy = (
        np.einsum("ij,ij->i", *pair) for pair in ((first, first), (first, second), (second, second))
    )
    defined = xx * yy > 0
    return xy[defined] / np.sqrt((xx * yy)[defined]), exhaustive
