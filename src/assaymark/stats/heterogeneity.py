"""Whether a score depends on a label, such as the attacker's goal, by more than chance."""

import numpy as np

from assaymark.stats.interval import Floats, Ints


def label_effect_p_value(values: Floats, labels: Ints, blocks: Ints) -> float | None:
    """Test that labels could be shuffled within blocks without changing anything.

    This is the Cochran-Mantel-Haenszel mean score test (Landis, Heyman and Koch, 1978), which is
    Cochran's Q where every block holds every label once. Its chi-square reference is
    approximate when hits are very rare.

    Args:
        values: One score per case.
        labels: The label of each case.
        blocks: The block of each case. Labels are only compared inside a block.

    Returns:
        The p-value, or None if no block holds both different labels and different scores.
    """
    from scipy.special import chdtrc

    _, label = np.unique(labels, return_inverse=True)
    _, block = np.unique(blocks, return_inverse=True)
    sizes = np.bincount(block)
    residuals = values - (np.bincount(block, values) / sizes)[block]
    variances = np.bincount(block, residuals**2) / np.maximum(sizes - 1, 1)
    counts = np.zeros((len(sizes), label.max() + 1))
    np.add.at(counts, (block, label), 1)

    sums = np.bincount(label, residuals)
    covariance = np.diag(variances @ counts) - (counts.T * (variances / sizes)) @ counts
    strengths, directions = np.linalg.eigh(covariance)
    informative = strengths > 1e-9 * max(float((variances @ counts).max()), 1e-9)
    if not informative.any():
        return None
    statistic = ((sums @ directions[:, informative]) ** 2 / strengths[informative]).sum()
    return float(chdtrc(informative.sum(), statistic))
