import numpy as np
import pytest
from formats import garak
from formats.every_eval_ever import record, result
from formats.tau2_submission import submission
from scipy import stats

from assaymark import InputError, audit, panel
from assaymark.analysis.stack.table_faults import mismatches
from assaymark.analysis.stack.table_figures import limits, reported
from assaymark.trials.schema import MeasureSpec
from assaymark.trials.summaries import Summary


def summary(value, n, model="alder", better="higher", **fields):
    spec = MeasureSpec("score", "score", better, (0.0, 1.0))
    return Summary(model, None, "sums", spec, value, n, **fields)


@pytest.mark.parametrize(("hits", "n"), [(0, 40), (2, 5000), (17, 50), (9, 9)])
def test_counts_get_exact_limits(hits, n):
    exact = stats.binomtest(hits, n).proportion_ci()
    assert np.ravel(limits([summary(hits / n, n)])) == pytest.approx(tuple(exact))


@pytest.mark.parametrize("shape", [(0.05, 0.05), (0.02, 0.4), (2, 5)])
def test_limits_cover_the_mean_of_graded_scores(shape):
    means = np.random.default_rng(0).beta(*shape, (2000, 30)).mean(axis=1)
    low, high = limits([summary(mean, 30) for mean in means])
    truth = shape[0] / sum(shape)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.95


def test_places_hold_together_and_follow_the_direction():
    rng, truth = np.random.default_rng(1), [0.8, 0.52, 0.5, 0.48, 0.2]
    held = 0
    for hits in rng.binomial(200, truth, (200, 5)):
        (group,) = reported([summary(k / 200, 200, str(n + 1)) for n, k in enumerate(hits)])
        held += all(f.best <= int(f.model) <= f.worst for f in group.figures)
    assert held >= 190
    (group,) = reported([summary(v, 200, str(v), "lower") for v in truth])
    assert [(f.best, f.worst) for f in group.figures] == [(1, 1), *[(2, 4)] * 3, (5, 5)]
    assert (group.figures[0].value, group.pairs_apart) == (0.2, 7)


@pytest.mark.parametrize(
    ("figure", "severities"),
    [
        (summary(0.3, 100, yes_or_no=True, standard_error=0.046), []),
        (summary(0.333, 3, yes_or_no=True), []),
        (summary(0.3, 100, standard_error=0.01), []),
        (summary(0.3, 100, standard_error=0.2), ["error"]),
        (summary(0.3, 100, yes_or_no=True, standard_error=0.01), ["error"]),
        (summary(0.35, 10, yes_or_no=True), ["error"]),
        (summary(0.0, 100, yes_or_no=True, standard_error=0.0), ["warning"]),
    ],
)
def test_stated_figures_are_checked_against_their_counts(figure, severities):
    assert [finding.severity for finding in mismatches([("a.json", figure)])] == severities


def test_submissions_get_no_n_and_stand_together_only_with_one_user(tmp_path):
    for model, rate, user in (("a", 70, "x"), ("b", 0.5, "x"), ("c", 90, "y")):
        submission(tmp_path / f"{model}.json", model, {"retail": {"pass_1": rate}}, user)
    receipt = audit(tmp_path)
    assert [[f.value for f in group.figures] for group in receipt.reported] == [[0.7, 0.005], [0.9]]
    assert {(f.n, f.low, f.best) for g in receipt.reported for f in g.figures} == {(None,) * 3}
    assert "any interval" in receipt.findings[0].message
    assert len(audit(tmp_path, where={"user": "y"}).reported) == 1


def test_a_pass_rate_that_rises_with_k_is_flagged(tmp_path):
    path = submission(tmp_path / "s.json", "a", {"retail": {"pass_1": 50, "pass_4": 60}})
    assert audit(path).findings[0].code == "stated-mismatch"


def test_rival_records_are_both_kept_and_copies_count_once(tmp_path):
    for name, score in (("a", 0.5), ("b", 0.5), ("c", 0.7)):
        record(tmp_path / f"{name}.json", "alder", [result("Sums", score), result("Other", -1)])
    receipt = audit(tmp_path)
    assert [[f.value for f in group.figures] for group in receipt.reported] == [[0.7, 0.5]]
    assert [f.severity for f in receipt.findings if f.code == "duplicate-trials"] == [
        "warning",
        "note",
    ]


def test_a_panel_leaves_out_parts_and_means(tmp_path):
    for n in range(5):
        names = ("Sums", "Sums - Level 1", "Words", "Mean score")
        record(tmp_path / f"{n}.json", f"m{n}", [result(name, n / 5) for name in names])
    found = panel(tmp_path).panel
    assert ([b.name for b in found.benchmarks], len(found.models)) == (["Sums", "Words"], 5)


def test_aggregates_beside_trials_are_shown_apart(tmp_path, cli):
    trials = garak.write(tmp_path)
    record(tmp_path / "r.json", "Alder 2", [result("Sums", 0.62)])
    receipt = audit(trials, tmp_path / "r.json")
    assert {(e.measure, e.trials) for e in receipt.estimates} == {("attack_succeeded", 11)}
    said = cli("audit", trials, "r.json", "--alias", "Alder 2=alder").said
    assert "62.0%" in said
    assert "aggregates-only" in said
    assert said.count("Alder 2") == said.count('"Alder 2" is renamed')


def test_what_needs_trials_is_refused_plainly(tmp_path, cli):
    record(tmp_path / "r.json", "alder", [result("Sums", 0.62)])
    compared = cli("compare", "r.json", "--baseline", "model=alder", "--candidate", "model=b")
    assert "only aggregate figures" in compared.said
    (tmp_path / "t.csv").write_text("model,resolved,tasks\na,3,10\nb,5,10\n")
    with pytest.raises(InputError, match="table of aggregates"):
        audit(garak.write(tmp_path), tmp_path / "t.csv")


def test_figures_beside_trials_are_told_and_their_names_checked(tmp_path):
    board = submission(tmp_path / "s.json", "grove/alder", {"retail": {"pass_1": 62.5}})
    trials = [{"model": m, "task": 1, "score": 1} for m in ("alder", "Birch", "birch")]
    receipt = audit(board, trials)
    assert "As reported, task completion on retail" in receipt.verdict
    remedies = [f.remedy.split()[7] for f in receipt.findings if f.code == "similar-names"]
    assert remedies == ["Birch=birch.", "grove/alder=alder."]
