"""Whether benchmarks order the models alike, and whether one predicts an outcome better."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from assaymark.analysis.panel.correlations import leave_out
from assaymark.analysis.panel.frame import Frame
from assaymark.receipt.panel_types import Concordance, Contrast, Correlation, Mover
from assaymark.stats.factors import kendall_w
from assaymark.stats.spearman import clustered_zou, everyone, midranks, spearman, zou

# Past this many predictors, each is set against the strongest alone.
_ALL_PAIRS = 8


def concordance(frame: Frame) -> Concordance | None:
    """Give Kendall's W over the scores, less the sparsest if they would cost half of the models."""
    names = [name for name in frame.names("score") if np.ptp(frame.complete([name])[1]) > 0]
    names.sort(key=lambda name: -len(frame.complete([name])[0]))
    present = np.logical_and.accumulate(~np.isnan(frame.columns(names)), axis=1).sum(axis=0)
    if len(names) < 2 or present[1] < 3:
        return None
    kept = set(names[: int((present >= max(3, present[1] / 2)).sum())])
    names = [name for name in frame.names("score") if name in kept]
    rows, values = frame.complete(names)
    if not np.ptp(values, axis=0).any():
        return None
    w, p_value = kendall_w(values)
    ranks = midranks(-values, everyone(len(rows)))[0].T
    order = np.lexsort((-ranks.std(axis=1).round(9), -np.ptp(ranks, axis=1)))
    movers = [Mover(frame.models[rows[n]], ranks[n].tolist()) for n in order]
    return Concordance(names, len(rows), w, 1 / len(names), p_value, movers)


def contrasts(frame: Frame, capability: str | None, found: list[Correlation]) -> list[Contrast]:
    """Set predictors against each other for each outcome, and outcomes for each predictor."""
    criteria = frame.names("criterion")
    predictors = [*([capability] if capability else []), *frame.names("score")]
    strength = {(c.x, c.y): c.value or 0.0 for c in found if not c.controlling}
    triples: list[tuple[str, str, str]] = []
    for outcome in criteria:
        ordered = sorted(predictors, key=lambda name: -strength[name, outcome])
        rivals = list(combinations(ordered, 2))
        triples += [
            (outcome, *pair)
            for pair in rivals[: None if len(ordered) <= _ALL_PAIRS else len(ordered) - 1]
        ]
    for predictor in predictors[: None if len(predictors) <= _ALL_PAIRS else 1]:
        ordered = sorted(criteria, key=lambda name: -strength[predictor, name])
        triples += [(predictor, *pair) for pair in combinations(ordered[:_ALL_PAIRS], 2)]
    return [contrast for triple in triples for contrast in _contrast(frame, *triple)]


def _contrast(frame: Frame, shared: str, first: str, second: str) -> Iterator[Contrast]:
    rows, values = frame.complete([shared, first, second])
    if len(rows) < 3 or not np.ptp(values, axis=0).all():
        return
    z, x, y = values.T
    one, other, between = (float(spearman(*pair)[0]) for pair in ((z, x), (z, y), (x, y)))
    gap, limits = one - other, zou(one, other, between, len(rows))
    reason = None if limits else "an interval needs at least 4 models"
    if limits and frame.groups is not None:
        _, keep = leave_out(frame.groups[rows])
        redone = spearman(z, x, keep) - spearman(z, y, keep)
        enough = keep.sum(axis=1).min() >= 3
        limits = clustered_zou(one, other, between, len(rows), redone) if enough else None
        reason = None if limits else "too few organisations remain when one is left out"
    low, high = limits or (None, None)
    yield Contrast(shared, first, second, len(rows), one, other, gap, low, high, reason)
