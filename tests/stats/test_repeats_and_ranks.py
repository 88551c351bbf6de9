from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import cochrans_q
from statsmodels.stats.multitest import multipletests

from assaymark.stats.heterogeneity import label_effect_p_value
from assaymark.stats.items import _item_rest, _item_rest_of_hits
from assaymark.stats.means import clustered_mean, paired_difference
from assaymark.stats.ranks import holm, rank_ranges
from assaymark.stats.repeats import all_in_k, any_in_k, over_k, run_to_run_sd


@pytest.mark.parametrize("k", [1, 2, 5])
def test_chances_over_k_tries_match_enumeration(k):
    hits, tries = np.arange(6.0), np.full(6, 5.0)
    draws = [list(combinations([n < count for n in range(5)], k)) for count in range(6)]
    assert all_in_k(hits, tries, k) == pytest.approx([np.all(d, axis=1).mean() for d in draws])
    assert any_in_k(hits, tries, k) == pytest.approx([np.any(d, axis=1).mean() for d in draws])


def test_run_to_run_sd_matches_the_spread_of_many_real_reruns():
    rng = np.random.default_rng(4)
    chances = rng.beta(1, 1, 400)
    totals = (rng.random((5000, 400)) < chances).mean(1)
    variances = (rng.random((4, 400)) < chances).var(0, ddof=1)
    found = run_to_run_sd(variances, np.full(400, 4.0), np.arange(400), (0, 1), cases=400)
    assert found.value == pytest.approx(totals.std(), rel=0.08)
    assert found.low < totals.std() < found.high


def test_holm_matches_statsmodels():
    p_values = np.random.default_rng(5).random(30) ** 4
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_rank_ranges_separate_only_what_differs():
    rng = np.random.default_rng(6)
    scores = (rng.random((4, 200)) < np.array([[0.9], [0.5], [0.5], [0.1]])).astype(float)
    found = rank_ranges(scores, np.arange(200), (0, 1))
    assert list(zip(found.best, found.worst, strict=True)) == [(1, 1), (2, 3), (2, 3), (4, 4)]


@pytest.mark.parametrize("bounds", [(0, 1), None])
def test_two_systems_are_ranked_apart_exactly_when_their_comparison_says_so(bounds):
    rng = np.random.default_rng(7)
    seen = set()
    for _ in range(100):
        tasks = rng.integers(0, 30, 90)
        scores = (rng.random((2, 90)) < [[0.4], [0.6]]).astype(float)
        scores[rng.random(scores.shape) < 0.1] = np.nan
        both = ~np.isnan(scores).any(0)
        gap = paired_difference(scores[0, both], scores[1, both], tasks[both], bounds)
        assert rank_ranges(scores, tasks, bounds).beats[1, 0] == (gap.low > 0)
        seen.add(gap.low > 0)
    assert seen == {True, False}


def test_systems_with_no_scored_case_in_common_are_not_ranked_apart():
    scores = np.array([[1.0] * 50 + [np.nan] * 50, [np.nan] * 50 + [0.0] * 50])
    assert not rank_ranges(scores, np.arange(100), (0, 1)).beats.any()


def test_label_effect_is_cochrans_q_on_a_full_grid():
    grid = (np.random.default_rng(8).random((30, 5)) < [0.2, 0.3, 0.3, 0.4, 0.5]).astype(float)
    blocks, labels = np.indices(grid.shape).reshape(2, -1)
    assert label_effect_p_value(grid.ravel(), labels, blocks) == pytest.approx(
        cochrans_q(grid).pvalue
    )


def test_label_effect_in_one_block_is_kruskal_wallis_on_yes_or_no_scores():
    rng = np.random.default_rng(9)
    labels = rng.integers(0, 4, 120)
    values = (rng.random(120) < 0.2 + 0.1 * labels).astype(float)
    expected = stats.kruskal(*(values[labels == n] for n in range(4))).pvalue
    assert label_effect_p_value(values, labels, np.zeros(120, int)) == pytest.approx(expected)


def test_label_effect_is_undefined_without_variation():
    assert label_effect_p_value(np.zeros(6), np.arange(6) % 2, np.arange(6) // 2) is None


@pytest.mark.parametrize(("every", "chance"), [(True, all_in_k), (False, any_in_k)])
@pytest.mark.parametrize("cases_to_a_task", [1, 3])
def test_all_k_at_once_match_each_k_alone(every, chance, cases_to_a_task):
    rng = np.random.default_rng(2)
    tries = rng.integers(1, 12, 60).astype(float)
    hits, tasks = (
        rng.binomial(tries.astype(int), 0.6).astype(float),
        np.arange(60) // cases_to_a_task,
    )
    ks = [1, 2, 5, 10]
    for k, point in zip(ks, over_k(hits, tries, tasks, ks, every=every), strict=True):
        enough = tries >= k
        alone = clustered_mean(chance(hits[enough], tries[enough], k), tasks[enough], (0, 1))
        assert point == pytest.approx((alone.value, alone.low, alone.high, enough.sum()), rel=1e-9)


def test_the_simulation_correlates_hits_as_the_review_does():
    hits = (np.random.default_rng(3).random((200, 4, 5)) < 0.6).astype(float)
    assert np.isnan(_item_rest(hits)).any()
    assert _item_rest_of_hits(hits) == pytest.approx(_item_rest(hits), nan_ok=True)
