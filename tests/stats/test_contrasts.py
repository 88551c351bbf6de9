"""Slopes, changes and interpolations, against SciPy and by simulation."""

import numpy as np
import pytest
from scipy import stats
from studies.curves import CHANGE, DESIGNS, SLOPE, draw

from assaymark.stats.contrasts import Profiles, slope_weights

X = np.array([1.0, 2.0, 4.0, 7.0])


def crossed(scores, bounds):
    task, level = np.indices(scores.shape)
    return Profiles.of(scores.ravel(), task.ravel(), level.ravel(), bounds)


def test_a_paired_slope_is_the_t_interval_of_each_tasks_own_regression():
    scores = np.random.default_rng(0).normal(X * 0.3, 1, (25, 4))
    slopes = [stats.linregress(X, row).slope for row in scores]
    found = crossed(scores, None).contrast(slope_weights(X))
    assert found.value == pytest.approx(stats.linregress(X, scores.mean(axis=0)).slope)
    limits = stats.ttest_1samp(slopes, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(limits))


def test_levels_with_tasks_of_their_own_get_newcombes_interval_from_exact_limits():
    values = np.array([1.0] * 3 + [0.0] * 37 + [1.0] * 12 + [0.0] * 18)
    profiles = Profiles.of(values, np.arange(70), np.repeat([0, 1], [40, 30]), (0, 1))
    found = profiles.contrast(np.array([-1.0, 1.0]))
    a, b = stats.binomtest(3, 40).proportion_ci(), stats.binomtest(12, 30).proportion_ci()
    assert found.method == "mover"
    assert found.low == pytest.approx(0.325 - np.hypot(0.4 - b.low, a.high - 0.075))
    assert found.high == pytest.approx(0.325 + np.hypot(b.high - 0.4, 0.075 - a.low))


def test_a_level_line_has_a_slope_of_exactly_zero_and_still_a_bound():
    found = crossed(np.ones((30, 4)), (0, 1)).contrast(slope_weights(np.log2([3, 5, 11, 17])))
    assert found.value == 0
    assert found.low < 0 < found.high


def simulated(design, tasks, truth, weights):
    rng = np.random.default_rng(0)
    found = [draw(rng, design, tasks, 1, truth).contrast(weights) for _ in range(150)]
    return np.array([(one.value, one.low, one.high) for one in found]).T


@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover_and_still_find_a_change(design):
    value, low, high = simulated(design, 100, np.linspace(0.3, 0.6, 4), CHANGE)
    assert ((low <= 0.3) & (high >= 0.3)).mean() >= 0.93
    assert (low > 0).mean() > 0.35
    assert value.mean() == pytest.approx(0.3, abs=0.03)


def test_a_flat_truth_is_seldom_called_a_slope():
    _, low, high = simulated("advantage", 200, np.full(4, 0.1), SLOPE)
    assert ((low > 0) | (high < 0)).mean() <= 0.06
