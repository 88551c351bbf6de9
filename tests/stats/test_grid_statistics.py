"""Shares of variance, ranges and unpaired tests, against slower ways to the same figures."""

from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats

from assaymark.stats.counts import exact_limits, fisher_p_value
from assaymark.stats.factorial import debiased_shares, plain_shares
from assaymark.stats.padded import padded_limits
from assaymark.stats.ranges import bonferroni, paired_range


def parts(table):
    """Split a table by least squares on indicators of its rows, and of its columns."""
    rows, columns = table.shape
    flat = table.ravel() - table.mean()
    designs = (np.kron(np.eye(rows), np.ones((columns, 1))), np.tile(np.eye(columns), (rows, 1)))
    fits = [design @ np.linalg.lstsq(design, flat)[0] for design in designs]
    return np.array([*fits, flat - sum(fits)])


def test_plain_shares_are_those_of_least_squares():
    table = np.random.default_rng(0).random((3, 5))
    squares = (parts(table) ** 2).sum(axis=1)
    assert [s.value for s in plain_shares(table, "")] == pytest.approx(squares / squares.sum())


def test_debiased_shares_and_their_limits_match_a_literal_jackknife():
    rng = np.random.default_rng(1)
    tables = 2 * rng.random((2, 3)) + 0.3 * rng.normal(size=(12, 2, 3))
    weights, split = rng.integers(1, 5, 12).astype(float), [parts(table) for table in tables]

    def squares(tasks):
        pairs = list(permutations(tasks, 2))
        products = [(split[a] * split[b]).sum(axis=1) for a, b in pairs]
        return np.average(products, axis=0, weights=[weights[a] * weights[b] for a, b in pairs])

    whole = squares(range(12))
    without = np.array([squares(tasks) for tasks in combinations(range(12), 11)])
    for n, share in enumerate(debiased_shares(tables, weights)):
        assert share.value == pytest.approx(whole[n] / whole.sum())
        held = [
            x
            for x in np.linspace(0, 1, 2001)
            if (whole[n] - x * whole.sum()) ** 2
            <= 2.200985**2 * 11 * (without[:, n] - x * without.sum(axis=1)).var()
        ]
        assert (share.low, share.high) == pytest.approx((held[0], held[-1]), abs=0.0016)


@pytest.mark.parametrize(
    ("tables", "reason"),
    [
        (np.ones((9, 2, 2)), "no more than noise"),
        (np.eye(2)[None].repeat(3, axis=0), "fewer than 5 tasks"),
        (np.eye(2)[None].repeat(9, axis=0), "same grid"),
    ],
)
def test_shares_that_cannot_be_bounded_say_why(tables, reason):
    for share in debiased_shares(tables, np.ones(len(tables))):
        assert share.low is None
        assert reason in share.reason


def test_a_range_with_unknown_bounds_is_bonferroni_on_paired_t():
    scores = np.random.default_rng(2).normal(size=(3, 30)) + np.array([[0], [0.5], [2]])
    limits = [
        stats.ttest_rel(high, low).confidence_interval(1 - 0.05 / 3)
        for low, high in combinations(scores, 2)
    ]
    found = paired_range(scores, np.ones(30), None, bonferroni(3))
    assert found == pytest.approx(np.max(limits, axis=0))


def test_systems_that_never_differ_are_not_shown_to_be_equal():
    low, high = paired_range(np.zeros((3, 20)), np.ones(20), (0, 1), bonferroni(3))
    assert (low, high) == (0, pytest.approx(1 - (0.025 / 3) ** (1 / 20)))


@pytest.mark.parametrize(
    "counts",
    [
        (68, 162, 56, 162),
        (0, 5, 0, 9),
        (5, 5, 0, 5),
        (1, 3, 70, 90),
        (50_300, 10**5, 50_000, 10**5),
    ],
)
def test_fishers_test_and_exact_limits_are_scipys(counts):
    a, n, b, m = counts
    expected = stats.fisher_exact([[a, n - a], [b, m - b]]).pvalue
    assert fisher_p_value(*counts) == pytest.approx(expected, rel=1e-6)
    exact = stats.binomtest(a, n).proportion_ci()
    assert tuple(map(float, exact_limits(np.array(a), np.array(n)))) == pytest.approx(tuple(exact))


def test_many_padded_limits_at_once_are_those_of_each_alone():
    scores = np.random.default_rng(3).random((20, 9))
    alone = [padded_limits(row, np.ones(9), (0, 1)) for row in scores]
    assert np.allclose(np.transpose(padded_limits(scores, np.ones_like(scores), (0, 1))), alone)
