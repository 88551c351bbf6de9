from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.anova import anova_lm

from assaymark.stats.confusion import Confusion, metrics
from assaymark.stats.factors import composite, kendall_w
from assaymark.stats.items import chance_of_leads, item_rest, split_half
from assaymark.stats.means import clustered_mean
from assaymark.stats.permutation import CorrelationFamily, group_effect
from assaymark.stats.planning import clusters_to_fall_below
from assaymark.stats.spearman import (
    bonett_wright,
    centred_ranks,
    everyone,
    models_needed,
    rank_scores,
    spearman,
    without_each_row,
)
from assaymark.stats.subsets import subset_correlations


@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.integers(0, 9), st.booleans()), min_size=3, max_size=20
    )
)
def test_spearman_on_any_subset_matches_scipy(rows):
    x, y, keep = np.array(rows, dtype=float).T
    keep = keep.astype(bool)
    found = spearman(x, y, keep[None])[0]
    if len(set(x[keep])) < 2 or len(set(y[keep])) < 2:
        assert np.isnan(found)
    else:
        assert found == pytest.approx(stats.spearmanr(x[keep], y[keep]).statistic)


@pytest.mark.parametrize("rerank", [False, True])
def test_partial_spearman_matches_regression_on_ranks(rerank):
    columns = np.random.default_rng(0).normal(size=(15, 3)).cumsum(axis=1).round(1)
    z, x, y = stats.rankdata(columns, axis=0).T
    residuals = [(v - np.polyval(np.polyfit(z, v, 1), z)).round(9) for v in (x, y)]
    expected = (stats.spearmanr if rerank else stats.pearsonr)(*residuals).statistic
    first, second = rank_scores(columns[:, 1:], everyone(15), columns[:, 0], rerank=rerank)[0]
    assert first @ second == pytest.approx(expected)


def one_test(x, y):
    first, second = centred_ranks(np.column_stack([x, y]))
    return CorrelationFamily().test(first[None], second[None], (np.array([0]), np.array([0])))[0]


@pytest.mark.parametrize(("rows", "tolerance"), [(7, 1e-12), (20, 0.02)])
def test_permutation_p_values_match_scipy(rows, tolerance):
    x, y = np.random.default_rng(1).normal(size=(2, rows)).cumsum(axis=0).round(0)
    ranks = stats.zscore(stats.rankdata(y))
    expected = stats.permutation_test(
        (stats.zscore(stats.rankdata(x)),),
        lambda drawn, axis: np.abs(drawn @ ranks).round(9),
        permutation_type="pairings",
        alternative="greater",
        vectorized=True,
        rng=0,
    )
    assert one_test(x, y) == pytest.approx(expected.pvalue, abs=tolerance)


@pytest.mark.parametrize("rows", [369, 370, 2000])
def test_products_of_centred_ranks_are_exact_at_their_largest(rows):
    (ranks,) = centred_ranks(np.arange(rows, dtype=float)[:, None])
    assert int(ranks @ ranks) == (rows**3 - rows) // 3


def test_leaving_out_each_row_matches_scipy():
    columns = np.random.default_rng(4).integers(0, 5, (12, 3)).astype(float)
    expected = [stats.spearmanr(np.delete(columns, row, axis=0)).statistic for row in (3, 0, 11)]
    assert without_each_row(columns, np.array([3, 0, 11])) == pytest.approx(np.array(expected))
    columns[:, 0] = np.arange(12) == 3  # Constant without that row.
    assert np.isnan(without_each_row(columns, np.array([3, 0]))[:, 0, 1]).tolist() == [True, False]


def test_the_correction_holds_the_family_wise_error():
    rng, pairs, alarms, raw = np.random.default_rng(2), np.triu_indices(6, 1), [], []
    for _ in range(200):
        scores = rank_scores(rng.normal(size=(12, 6)), everyone(12))[0]
        family = CorrelationFamily()
        p_values = family.test(scores, scores, pairs)
        alarms.append(
            family.adjusted((scores @ scores.T)[pairs], np.full(15, 12), p_values).min() < 0.05
        )
        raw.append(p_values.min() < 0.05)
    assert 0.02 < np.mean(alarms) < 0.08 < 0.4 < np.mean(raw)


def test_every_subset_matches_scipy():
    x, y = np.random.default_rng(3).integers(0, 9, (2, 8)).astype(float)
    for size in (4, 6):
        expected = [
            stats.spearmanr(x[list(r)], y[list(r)]).statistic for r in combinations(range(8), size)
        ]
        found, exhaustive = subset_correlations(x, y, size)
        assert exhaustive
        assert np.sort(found) == pytest.approx(np.sort(expected))


def test_the_models_needed_give_about_the_power_promised():
    rng, models = np.random.default_rng(4), models_needed(0.5)
    link = 2 * np.sin(np.pi * 0.5 / 6)
    drawn = rng.multivariate_normal([0, 0], [[1, link], [link, 1]], (1000, models))
    shown = [bonett_wright(spearman(*one.T)[0], models)[0] > 0 for one in drawn]
    assert 0.76 < np.mean(shown) < 0.9


def test_kendalls_w_matches_friedmans_statistic():
    columns = np.random.default_rng(5).integers(0, 5, (9, 4)).astype(float)
    expected = stats.friedmanchisquare(*columns)
    assert kendall_w(columns) == pytest.approx((expected.statistic / (4 * 8), expected.pvalue))


@pytest.mark.parametrize(("factors", "kept"), [(0, 0), (1, 1), (2, 2)])
def test_parallel_analysis_finds_the_planted_factors(factors, kept):
    rng = np.random.default_rng(6)
    anchors = rng.normal(size=(60, 8))
    if factors:
        anchors += 2 * rng.normal(size=(60, factors))[:, np.arange(8) % factors]
    found = composite(anchors, principal=True)
    assert found.eigenvalues == pytest.approx(
        np.linalg.eigvalsh(stats.spearmanr(anchors).statistic)[::-1]
    )
    assert [*(found.eigenvalues > found.by_chance), False].index(False) == kept


def test_the_group_effect_is_near_the_analysis_of_covariance():
    rng, groups = np.random.default_rng(7), np.arange(40) % 4
    control = rng.normal(size=40) + groups
    frame = pd.DataFrame(
        {"y": control + rng.normal(size=40) + 0.7 * (groups == 1), "c": control, "g": groups}
    )
    expected = anova_lm(smf.ols("y ~ c + C(g)", frame).fit(), typ=2).loc["C(g)", "PR(>F)"]
    assert group_effect(frame.y.to_numpy(), groups, control)[1] == pytest.approx(
        expected, abs=0.015
    )


@given(st.tuples(*[st.integers(1, 60)] * 4))
def test_a_judges_metrics_match_scikit_learn(counts):
    truth, answers = np.repeat([1, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts)
    expected = {
        "f1": sk.f1_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "mcc": sk.matthews_corrcoef,
        "agreement": sk.accuracy_score,
        "sensitivity": sk.recall_score,
        "precision": sk.precision_score,
    }
    found = metrics(Confusion(*counts))
    for name, score in expected.items():
        assert found[name].value == pytest.approx(score(truth, answers), abs=1e-12)
        assert found[name].low < found[name].value < found[name].high


def test_split_half_is_the_mean_over_every_halving():
    scores = (np.random.default_rng(8).random((9, 8)) < np.linspace(0.1, 0.9, 9)[:, None]).astype(
        float
    )
    total = scores.sum(axis=1)
    halves = [2 * scores[:, list(half)].sum(axis=1) - total for half in combinations(range(8), 4)]
    assert split_half(scores).value == pytest.approx(
        np.mean([1 - gap.var() / total.var() for gap in halves])
    )


def test_item_rest_matches_scipy():
    scores = np.random.default_rng(9).random((7, 5))
    expected = stats.pearsonr(
        scores, scores.sum(1, keepdims=True) - scores, alternative="less", axis=0
    )
    assert np.array(item_rest(scores)) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(("systems", "spread"), [(5, 1.2), (20, 1.2), (10, 0.0)])
def test_sound_tasks_seldom_look_inverted_beyond_chance(systems, spread):
    rng, alarms = np.random.default_rng(10), []
    for _ in range(80):
        odds = np.exp(spread * rng.normal(size=(systems, 1)) + 1.5 * rng.normal(size=60))
        scores = (rng.random(odds.shape) < odds / (1 + odds)).astype(float)
        alarms.append(chance_of_leads(scores, int((item_rest(scores)[1] < 0.05).sum())) < 0.03)
    assert np.mean(alarms) <= 0.05


def test_the_clusters_needed_are_those_at_which_repeating_the_data_is_enough():
    values = np.array([0, 0, 0.5, 0, 0.1])
    needed = clusters_to_fall_below(values, np.arange(5), (0, 1), 0.2)
    highs = [
        clustered_mean(np.tile(values, n), np.arange(5 * n), (0, 1)).high
        for n in (-(-needed // 5), (needed - 1) // 5)
    ]
    assert highs[0] < 0.2 <= highs[1]
    assert clusters_to_fall_below(values, np.arange(5), (0, 1), 0.1) is None
