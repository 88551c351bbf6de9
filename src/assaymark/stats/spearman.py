"""Spearman correlations of many columns over many subsets of rows at once, and their intervals."""

import math
from statistics import NormalDist

import numpy as np

from assaymark.stats.interval import LEVEL, Bools, Floats, Ints


def midranks(columns: Floats, keep: Bools) -> Floats:
    """Rank each column within each subset of rows, giving ties their mean rank.

    One sort per column serves all the subsets, since a rank is a count of kept rows.

    Args:
        columns: Rows by columns, with no gaps.
        keep: Subsets by rows.

    Returns:
        Subsets by columns by rows. The entries of rows that are not kept mean nothing.
    """
    if len(keep) > 1 and (keep.sum(axis=1) == len(columns) - 1).all():
        return (_closed_up(columns, keep.argmin(axis=1)).astype(np.float64) + len(columns)) / 2
    ranks = np.empty((len(keep), columns.shape[1], len(columns)))
    counts = np.zeros((len(keep), len(columns) + 1), dtype=np.int32)
    for number, column in enumerate(columns.T):
        order = np.argsort(column, kind="stable")
        np.cumsum(keep[:, order], axis=1, out=counts[:, 1:])
        below, through = (np.searchsorted(column[order], column, s) for s in ("left", "right"))
        ranks[:, number] = (counts[:, below] + counts[:, through] + 1) / 2
    return ranks


def centred_ranks(columns: Floats) -> Floats:
    """Give each column's ranks as a vector of whole numbers that add up to zero.

    They are in single precision, which is twice as fast, where their dot products are exact in it.
    """
    rows = len(columns)
    ranks = 2 * midranks(columns, everyone(rows))[0] - (rows + 1)
    return np.asarray(ranks, np.float32 if rows**3 / 3 < 2**24 else np.float64)


def _closed_up(columns: Floats, rows: Ints) -> Floats:
    """Give the centred ranks without each of these rows in turn, with zero in its place."""
    ranks = centred_ranks(columns)
    gone = ranks.T[rows, :, None]
    moved: Floats = ranks - np.sign(ranks - gone)  # The others close the gap, and stay centred.
    moved[np.arange(len(rows)), :, rows] = 0
    return moved


def without_each_row(columns: Floats, rows: Ints) -> Floats:
    """Correlate every pair of columns without each of these rows: rows by columns by columns."""
    moved = _closed_up(columns, rows)
    products = (moved @ moved.transpose(0, 2, 1)).astype(np.float64)
    lengths = np.sqrt(np.einsum("scc->sc", products))
    lengths[lengths == 0] = np.nan
    return np.asarray(products / lengths[:, :, None] / lengths[:, None, :])


def standardised(values: Floats, keep: Bools) -> Floats:
    """Centre and scale along the last axis, so that dot products are correlations.

    Rows that are not kept become zero, and a constant becomes NaN throughout.
    """
    weights = keep.astype(np.float64)
    means = values @ weights[:, :, None] / np.maximum(weights.sum(axis=1), 1)[:, None, None]
    centred = values - means
    centred *= weights[:, None, :]
    lengths = np.sqrt(np.einsum("scr,scr->sc", centred, centred))[:, :, None]
    centred /= np.where(lengths > 1e-7, lengths, np.nan)
    return np.asarray(centred)


def rank_scores(
    columns: Floats, keep: Bools, control: Floats | None = None, *, rerank: bool = False
) -> Floats:
    """Give vectors whose dot products are Spearman correlations, or partial ones.

    Args:
        columns: Rows by columns, with no gaps.
        keep: Subsets by rows.
        control: A value for each row, whose ranks are regressed out.
        rerank: Rank the residuals again, as arXiv 2607.28685 does.
    """
    scores = standardised(midranks(columns, keep), keep)
    if control is None:
        return scores
    held = standardised(midranks(control[:, None], keep), keep)
    residuals = scores - (scores * held).sum(axis=-1, keepdims=True) * held
    if rerank:
        from scipy.stats import rankdata

        residuals = rankdata(np.where(keep[:, None, :], residuals.round(10), np.inf), axis=-1)
    return standardised(residuals, keep)


def spearman(x: Floats, y: Floats, keep: Bools | None = None) -> Floats:
    """Correlate two columns within each subset of rows; by default, over all the rows.

    Examples:
        >>> spearman(np.array([1.0, 2, 3, 4]), np.array([1.0, 3, 2, 9])).round(3).tolist()
        [0.8]
    """
    scores = rank_scores(np.column_stack([x, y]), everyone(len(x)) if keep is None else keep)
    return np.asarray(np.clip((scores[:, 0] * scores[:, 1]).sum(axis=-1), -1, 1))


def everyone(rows: int) -> Bools:
    """Give the one subset that keeps every row."""
    return np.ones((1, rows), dtype=np.bool_)


def fisher_z(rho: Floats | float, rows: int) -> Floats:
    """Transform a correlation, taking a perfect one as one swap of neighbours short of perfect."""
    cap = 1 - 12 / (rows**3 - rows)
    return np.asarray(np.arctanh(np.clip(rho, -cap, cap)))


def bonett_wright(
    rho: float, rows: int, controls: int = 0, level: float = LEVEL
) -> tuple[float, float] | None:
    """Give Bonett and Wright's (2000) limits for a Spearman correlation, given enough rows."""
    if rows - 3 - controls < 1:
        return None
    half = NormalDist().inv_cdf((1 + level) / 2) * math.sqrt(
        (1 + rho**2 / 2) / (rows - 3 - controls)
    )
    centre = float(fisher_z(rho, rows))
    return min(math.tanh(centre - half), rho), max(math.tanh(centre + half), rho)


def jackknife_half_width(left_out: Floats, level: float = LEVEL) -> float:
    """Give half the width of a t interval, from an estimate redone without each group in turn."""
    from scipy.special import stdtrit

    freedom = len(left_out) - 1
    return float(stdtrit(freedom, (1 + level) / 2) * math.sqrt(freedom * left_out.var()))


def clustered_limits(
    rho: float, rows: int, left_out: Floats, controls: int = 0
) -> tuple[float, float] | None:
    """Widen Bonett and Wright's limits to hold those of a jackknife that leaves out each group."""
    plain = bonett_wright(rho, rows, controls)
    if plain is None or len(left_out) < 2 or np.isnan(left_out).any():
        return None
    centre, half = float(fisher_z(rho, rows)), jackknife_half_width(fisher_z(left_out, rows))
    return min(plain[0], math.tanh(centre - half)), max(plain[1], math.tanh(centre + half))


def zou(first: float, second: float, between: float, rows: int) -> tuple[float, float] | None:
    """Give Zou's (2007) limits for `first - second`, two correlations with one variable in common.

    `between` is the correlation of the two variables that they do not share.
    """
    one, other = bonett_wright(first, rows), bonett_wright(second, rows)
    if one is None or other is None:
        return None
    scale = (1 - first**2) * (1 - second**2)
    shared = (between - first * second / 2) * (1 - first**2 - second**2 - between**2) + between**3
    link = max(-1.0, min(1.0, shared / scale)) if scale > 1e-12 else 0.0

    def joined(a: float, b: float) -> float:
        return math.sqrt(max(a * a + b * b - 2 * link * a * b, 0.0))

    gap = first - second
    return gap - joined(first - one[0], other[1] - second), gap + joined(
        one[1] - first, second - other[0]
    )


def clustered_zou(
    first: float, second: float, between: float, rows: int, left_out: Floats
) -> tuple[float, float] | None:
    """Widen Zou's limits to hold those of a jackknife, from the difference without each group."""
    plain = zou(first, second, between, rows)
    if plain is None or len(left_out) < 2 or np.isnan(left_out).any():
        return None
    gap, half = first - second, jackknife_half_width(left_out)
    return max(-2.0, min(plain[0], gap - half)), min(2.0, max(plain[1], gap + half))


def models_needed(rho: float, null: float = 0.0, power: float = 0.8) -> int | None:
    """Count the models at which a true correlation's interval leaves out `null` this often."""
    gap = abs(math.atanh(max(-0.99, min(0.99, rho))) - math.atanh(null))
    if gap < 0.01:
        return None
    normal = NormalDist()
    reach = normal.inv_cdf((1 + LEVEL) / 2) + normal.inv_cdf(power)
    return max(6, math.ceil(3 + (1 + rho**2 / 2) * (reach / gap) ** 2))
