"""What several scores have in common: Kendall's W, and a composite of them."""

from dataclasses import dataclass

import numpy as np

from assaymark.stats.interval import Floats
from assaymark.stats.spearman import everyone, midranks, rank_scores, spearman

_PARALLEL_DRAWS = 999


def kendall_w(columns: Floats) -> tuple[float, float]:
    """Give Kendall's W of columns that each rank the same rows, corrected for ties, and its p.

    The p-value is Friedman's chi-square, which is conservative on few rows. At least one column
    must vary.
    """
    from scipy.special import chdtrc

    rows, raters = columns.shape
    centred = midranks(columns, everyone(rows))[0] - (rows + 1) / 2
    w = float((centred.sum(axis=0) ** 2).sum() / (raters * (centred**2).sum()))
    return w, float(chdtrc(rows - 1, raters * (rows - 1) * w))


@dataclass(frozen=True, slots=True)
class Composite:
    """One score made of several anchors.

    Attributes:
        scores: One for each row; NaN for a row that has fewer than half of the anchors.
        weights: What each anchor's z-score is multiplied by.
        loadings: Each anchor's correlation with the first principal component.
        eigenvalues: Those of the anchors' Spearman matrix, largest first.
        by_chance: The 95th percentile of each for unrelated anchors (Horn's parallel analysis).
    """

    scores: Floats
    weights: Floats
    loadings: Floats
    eigenvalues: Floats
    by_chance: Floats


def composite(anchors: Floats, *, principal: bool) -> Composite:
    """Combine z-scores, equally or by the first eigenvector of their Spearman matrix.

    Args:
        anchors: Rows by anchors, with NaN for gaps. Every anchor varies.
        principal: Use the eigenvector.
    """
    present = ~np.isnan(anchors)
    eigenvalues, vectors = np.linalg.eigh(_pairwise(anchors))
    first = vectors[:, -1] * (1 if vectors[:, -1].sum() >= 0 else -1)
    weights = first if principal else np.ones(len(first))
    weights = weights / np.abs(weights).sum()
    z_scores = (anchors - np.nanmean(anchors, axis=0)) / np.nanstd(anchors, axis=0)
    covered = present @ np.abs(weights)
    enough = (2 * present.sum(axis=1) >= len(weights)) & (covered > 0)
    scores = np.nan_to_num(z_scores) @ weights / np.where(enough, covered, np.nan)
    loadings = first * np.sqrt(eigenvalues[-1])
    return Composite(scores, weights, loadings, eigenvalues[::-1], _by_chance(anchors))


def _pairwise(columns: Floats) -> Floats:
    """Give the Spearman matrix, each pair on the rows that it shares; zero where undefined."""
    matrix = np.eye(columns.shape[1])
    for one, other in zip(*np.triu_indices(len(matrix), 1), strict=True):
        x, y = columns[~np.isnan(columns[:, [one, other]]).any(axis=1)][:, [one, other]].T
        matrix[one, other] = matrix[other, one] = (
            np.nan_to_num(spearman(x, y)[0]) if len(x) > 2 else 0
        )
    return matrix


def _by_chance(anchors: Floats) -> Floats:
    """Shuffle each anchor among the models that have it."""
    rng = np.random.default_rng(0)
    present = ~np.isnan(anchors)
    drawn = np.zeros((_PARALLEL_DRAWS, *anchors.T.shape))
    for number, (column, has) in enumerate(zip(anchors.T, present.T, strict=True)):
        scores = rank_scores(column[has, None], everyone(has.sum()))[0]
        drawn[:, number, has] = rng.permuted(np.tile(scores, (_PARALLEL_DRAWS, 1)), axis=1)
    # Undo the shrinkage that the zeros in the gaps would cause.
    overlap = present.T.astype(np.float64) @ present
    sizes = np.sqrt(np.diag(overlap))
    matrices = drawn @ drawn.transpose(0, 2, 1) * np.outer(sizes, sizes) / np.maximum(overlap, 1)
    return np.asarray(np.quantile(np.linalg.eigvalsh(matrices), 0.95, axis=0)[::-1])
