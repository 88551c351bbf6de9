"""How much of the variation in a two-way table is due to its rows, its columns and their pairing.

Plain sums of squares count noise as signal, most of all in the interaction. With scores for each
task, products are taken only between different tasks, which removes that bias. The limits are
Fieller's (1954) for a ratio, with variances from the jackknife that leaves out one task at a time.
"""

import numpy as np

from assaymark.stats.interval import LEVEL, Floats, Interval

FEWEST_TASKS = 5
_CANDIDATES = np.linspace(0, 1, 1001)
_NOTHING = 1e-12

Three = tuple[Interval, Interval, Interval]


def _parts(tables: Floats) -> list[Floats]:
    """Split tasks by rows by columns into three parts, each scaled to give a variance."""
    centred = tables - tables.mean(axis=(1, 2), keepdims=True)
    rows, columns = centred.mean(axis=2, keepdims=True), centred.mean(axis=1, keepdims=True)
    flat = (part.reshape(len(tables), -1) for part in (rows, columns, centred - rows - columns))
    return [part / np.sqrt(part.shape[1]) for part in flat]


def _square(vectors: Floats, weights: Floats) -> tuple[float, Floats]:
    """Estimate the squared length of a mean without bias, and again without each task."""
    weighted = vectors * weights[:, None]
    products = weighted @ weighted.sum(axis=0) - (weighted**2).sum(axis=1)
    pairs = weights * (weights.sum() - weights)
    without = (products.sum() - 2 * products) / (pairs.sum() - 2 * pairs)
    return float(products.sum() / pairs.sum()), without


def _undefined(method: str, tasks: int, reason: str) -> Three:
    return (Interval(None, None, None, method, tasks, reason),) * 3


def plain_shares(table: Floats, reason: str) -> Three:
    """Give the shares of a table's sum of squares. `reason` says why they have no limits.

    Examples:
        >>> [round(share.value, 2) for share in plain_shares(np.array([[0.0, 1], [2, 3]]), "")]
        [0.8, 0.2, 0.0]
    """
    squares = np.array([(part**2).sum() for part in _parts(table[None])])
    if squares.sum() <= _NOTHING**2 * (table**2).mean():
        return _undefined("sums-of-squares", 0, "every cell has the same figure")
    rows, columns, both = (
        Interval(round(float(share), 12), None, None, "sums-of-squares", 0, reason)
        for share in squares / squares.sum()
    )
    return rows, columns, both


def debiased_shares(tables: Floats, weights: Floats, level: float = LEVEL) -> Three:
    """Estimate the shares of rows, columns and interaction, for new tasks like these.

    Args:
        tables: Tasks by rows by columns, with no gaps.
        weights: How many cases each task holds.
        level: The confidence level of each interval.
    """
    from scipy.special import stdtrit

    method, tasks = "debiased-fieller", len(tables)
    if tasks < FEWEST_TASKS:
        return _undefined(method, tasks, f"the cells share fewer than {FEWEST_TASKS} tasks")
    scaled = tables / (np.ptp(tables) or 1.0)
    found = [_square(part, weights) for part in _parts(scaled)]
    squares, without = np.array([s for s, _ in found]), np.stack([w for _, w in found])
    total = squares.sum()
    if total <= _NOTHING:
        return _undefined(method, tasks, "the cells differ by no more than noise")
    positive = np.where(squares > _NOTHING * total, squares, 0.0)
    deviations = (without - without.mean(axis=1, keepdims=True)) * np.sqrt((tasks - 1) / tasks)
    whole = deviations.sum(axis=0)
    critical = float(stdtrit(tasks - 1, (1 + level) / 2)) ** 2

    def share(part: int) -> Interval:
        value, own = float(positive[part] / positive.sum()), deviations[part]
        if np.abs(deviations).max() <= _NOTHING:
            return Interval(value, None, None, method, tasks, "every task gives the same grid")
        variance = own @ own - 2 * _CANDIDATES * (own @ whole) + _CANDIDATES**2 * (whole @ whole)
        held = _CANDIDATES[(squares[part] - _CANDIDATES * total) ** 2 <= critical * variance]
        step = _CANDIDATES[1]  # The true limit lies up to one candidate further out.
        low = max(0.0, float(held.min(initial=value) - step))
        high = min(1.0, float(held.max(initial=value) + step))
        return Interval(value, low, high, method, tasks)

    return share(0), share(1), share(2)


def variance_between(scores: Floats, weights: Floats) -> float:
    """Estimate the variance of the columns' means; from one row, take it as it stands."""
    centred = (scores - scores.mean(axis=1, keepdims=True)) / np.sqrt(scores.shape[1])
    if len(scores) < 3:
        return float((np.average(centred, axis=0, weights=weights) ** 2).sum())
    return _square(centred, weights)[0]
