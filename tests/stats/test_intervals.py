import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from statsmodels.stats.proportion import proportion_confint

from assaymark.stats.beta import beta_quantile
from assaymark.stats.means import clustered_mean, paired_difference
from assaymark.stats.padded import padded_limits, padded_p_value
from assaymark.stats.student import student_p_value

clusters = st.lists(
    st.tuples(st.sampled_from([0, 0.1, 0.25, 0.5, 0.9, 1]), st.integers(1, 30)),
    min_size=1,
    max_size=25,
).map(lambda pairs: np.array(pairs, dtype=float).T)


@pytest.mark.parametrize("trials", [1, 2, 10, 97, 5000])
def test_equals_clopper_pearson_on_yes_or_no_scores(trials):
    for hits in {0, 1, trials // 3, trials - 1, trials}:
        values = (np.arange(trials) < hits).astype(float)
        found = clustered_mean(values, np.arange(trials), (0, 1))
        expected = proportion_confint(hits, trials, method="beta")
        assert (found.low, found.high) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("chance", [0.0005, 0.025, 0.25])
def test_the_beta_quantile_matches_scipy_over_all_sizes(chance):
    shapes = 10 ** np.random.default_rng(0).uniform(-9, 7, (1500, 2))
    found = [beta_quantile(a, b, chance) for a, b in shapes.tolist()]
    assert found == pytest.approx(special.betaincinv(*shapes.T, chance), rel=1e-7, abs=1e-9)


def test_is_close_to_the_padded_bayesian_bootstrap_that_it_approximates():
    rng = np.random.default_rng(1)
    weights = rng.integers(5, 10, 60).astype(float)
    values = rng.binomial(weights.astype(int), rng.beta(1, 3, 60)) / weights
    draws = rng.exponential(size=(100_000, 61)) * [*weights, (weights**2).sum() / weights.sum()]
    means = [draws @ [*values, pad] / draws.sum(1) for pad in (0, 1)]
    expected = np.quantile(means[0], 0.025), np.quantile(means[1], 0.975)
    assert padded_limits(values, weights, (0, 1)) == pytest.approx(expected, abs=0.002)


@given(clusters)
def test_limits_hold_the_estimate_and_stay_within_bounds(sample):
    values, weights = sample
    low, high = padded_limits(values, weights, (0, 1))
    assert 0 <= low <= np.average(values, weights=weights) <= high <= 1
    assert high > low


@given(clusters)
def test_limits_follow_a_change_of_scale_and_a_mirror(sample):
    values, weights = sample
    low, high = padded_limits(values, weights, (0, 1))
    assert padded_limits(5 - 4 * values, 3 * weights, (1, 5)) == pytest.approx(
        (5 - 4 * high, 5 - 4 * low)
    )


@given(clusters)
def test_an_absent_cluster_changes_nothing(sample):
    values, weights = sample
    padded = np.append(values, 1.0), np.append(weights, 0.0)
    assert padded_limits(*padded, (0, 1)) == pytest.approx(padded_limits(values, weights, (0, 1)))


@given(clusters, st.sampled_from([0.5, 0.8, 0.95, 0.999]))
def test_the_test_never_contradicts_the_interval(sample, level):
    gaps, weights = 1.3 * sample[0] - 0.3, sample[1]
    low, high = padded_limits(gaps, weights, (-1, 1), level)
    p_value = padded_p_value(gaps, weights, 1)
    if abs(p_value - (1 - level)) > 1e-9:
        assert (p_value < 1 - level) == (low > 0 or high < 0)


def test_unknown_bounds_give_the_cluster_robust_t_interval():
    rng = np.random.default_rng(2)
    groups = rng.integers(0, 12, 80)
    values = rng.normal(size=12)[groups] + rng.normal(size=80)
    fit = sm.OLS(values, np.ones(80)).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    found = clustered_mean(values, groups, None)
    assert found.method == "clustered-t"
    assert (found.low, found.high) == pytest.approx(tuple(fit.conf_int()[0]))


def test_paired_t_matches_scipy():
    old, new = np.random.default_rng(3).normal(size=(2, 15))
    expected = stats.ttest_rel(new, old)
    found = paired_difference(old, new, np.arange(15), None)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert student_p_value(new - old, np.ones(15)) == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(
    ("values", "reason"), [([], "no trial"), ([3.0], "one cluster"), ([0.1] * 7, "do not vary")]
)
def test_an_undefined_interval_says_why(values, reason):
    found = clustered_mean(np.array(values), np.arange(len(values)), None)
    assert (found.low, found.high) == (None, None)
    assert reason in found.reason
