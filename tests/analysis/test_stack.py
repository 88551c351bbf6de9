"""Models against harnesses, verifiers, pools and leaderboards, from per-trial results."""

import pytest
from scipy import stats

import assaymark
from assaymark.analysis.stack.effects import default_baseline
from assaymark.analysis.stack.variation import complete_part


def trials(rates, tasks=100, **columns):
    """Each cell completes its first so many tasks in every hundred."""
    return [
        {"model": m, "harness": h, "task": t, "task_completed": t % 100 < rate, **columns}
        for (m, h), rate in rates.items()
        for t in range(tasks)
    ]


def pairing(rates, **options):
    (found,) = assaymark.audit(trials(rates), **options).pairings
    return found


def effect(found, harness, *models):
    (one,) = (e for e in found.effects if (e.harness, e.models) == (harness, list(models)))
    return one


def test_an_incomplete_grid_compares_shared_models_only():
    rates = {("a", "plain"): 20, ("b", "plain"): 70, ("c", "plain"): 80}
    found = pairing(rates | {("b", "new"): 70, ("c", "new"): 80})
    mean = effect(found, "new", "b", "c")
    assert (mean.baseline, mean.value, mean.verdict) == ("plain", 0, "undecided")
    assert (found.shares.models, found.shares.model.value) == (["b", "c"], 1)
    assert found.dependence.verdict == "not_seen"
    spreads = {(r.over, *r.held): r.value for r in found.ranges}
    assert spreads["model", "plain"] == pytest.approx(0.6)
    assert spreads["model", "new", "plain"] == pytest.approx(0.1)


def test_one_model_gets_the_effects_that_compare_gives_on_every_measure():
    rows = [
        row | {"attack_succeeded": row["task"] < (40 if row["harness"] == "x" else 5)}
        for row in trials({("m", "x"): 70, ("m", "x+filter"): 40}, attack="note")
    ]
    rows[3]["status"] = "error"
    receipt = assaymark.audit(rows)
    compared = assaymark.compare(rows, baseline={"harness": "x"}, candidate={"harness": "x+filter"})
    assert [c.verdict for c in compared.comparisons] == ["better", "worse"]
    for found, expected in zip(receipt.pairings, compared.comparisons, strict=True):
        ours = effect(found, "x+filter", "m")
        for name in ("value", "low", "high", "verdict", "cases"):
            assert getattr(ours, name) == getattr(expected, name)
    assert "Change against x under note" in assaymark.render(receipt)


@pytest.mark.parametrize(("gap", "verdict"), [(30, "established"), (3, "not_established")])
def test_a_reversal_must_pass_the_tests_both_ways(gap, verdict):
    found = pairing({("a", "x"): 80, ("a", "y"): 50, ("b", "x"): 50, ("b", "y"): 50 + gap})
    assert found.dependence.verdict == verdict
    assert "x leads on a and y on b" in found.dependence.reason


def test_a_reversal_below_the_best_harness_does_not_change_the_best():
    rates = {("a", "x"): 50, ("a", "y"): 20, ("b", "x"): 20, ("b", "y"): 50}
    found = pairing(rates | {("a", "z"): 90, ("b", "z"): 90}).dependence
    assert (found.verdict, found.reversals) == ("not_seen", [("x", "y")])


@pytest.mark.parametrize(("gains", "drives"), [((0, 38, 40, 42), True), ((0, 14, 28, 42), False)])
def test_one_harness_drives_the_result_only_if_it_stands_alone(gains, drives):
    rates = {(m, f"h{n}"): b + g for m, b in (("a", 10), ("b", 40)) for n, g in enumerate(gains)}
    found = pairing(rates).influence
    assert found.drives == drives
    assert not drives or (found.harness, found.without.harness.value < 0.02) == ("h0", True)


def test_models_each_on_a_harness_of_their_own_give_no_effect():
    found = pairing({("a", "x"): 20, ("b", "y"): 80})
    assert (found.effects, found.ranges, found.shares) == ([], [], None)
    assert "cannot be told apart" in found.reason


def test_a_short_run_does_not_shrink_the_spread_of_the_rest():
    rows = trials({("m", "x"): 20, ("m", "y"): 60}) + trials({("m", "z"): 9}, tasks=5)
    (found,) = assaymark.audit(rows).pairings
    assert [(r.count, r.value) for r in found.ranges] == [(2, pytest.approx(0.4))]
    assert effect(found, "z", "m").cases == 5


def test_the_baseline_can_be_chosen_and_must_exist():
    rates = {("m", "plain"): 20, ("m", "runbook"): 60}
    assert effect(pairing(rates, baseline_harness="runbook"), "plain", "m").verdict == "worse"
    with pytest.raises(assaymark.InputError, match='Did you mean "runbook"'):
        pairing(rates, baseline_harness="runbok")


@pytest.mark.parametrize(
    ("harnesses", "chosen"),
    [("a plain-loop", "plain-loop"), ("a z z+1 z+2", "z"), ("h10 h9", "h9")],
)
def test_the_default_baseline(harnesses, chosen):
    assert default_baseline(("m", name) for name in harnesses.split())[0] == chosen


def test_the_largest_complete_part_may_be_no_models_whole_row():
    keys = [(m, h) for m, ran in {"a": "xyp", "b": "xyq", "c": "xyr"}.items() for h in ran]
    assert complete_part(keys) == (["a", "b", "c"], ["x", "y"])


def test_cost_stands_beside_score_and_a_blank_is_no_zero():
    rows = [
        row
        | {
            "attack_succeeded": False,
            "cost": None if row["task"] % 2 else {"x": 1, "y": 2, "z": 3}[row["harness"]],
        }
        for row in trials({("m", "x"): 50, ("m", "y"): 40, ("m", "z"): 60})
    ]
    receipt = assaymark.audit(rows)
    safety, grid = (found.grid for found in receipt.pairings)
    assert {cell.efficient for cell in safety} == {None}
    assert [(c.cost, c.efficient) for c in grid] == [(1, True), (2, False), (3, True)]
    assert "Cost beside score" in assaymark.render(receipt, "markdown")


def verifier_trials():
    fates = {"yes no yes": 6, "yes no no": 2, "no no no": 12, "yes yes no": 1, "yes yes yes": 3}
    words = [fate for fate, n in (fates | {"no yes yes": 26}).items() for _ in range(n)]
    names = ("verifier_flagged", "completed_before_verifier", "task_completed")
    return [
        {"model": "m", "harness": "checked", "task": n} | dict(zip(names, w.split(), strict=True))
        for n, w in enumerate(words)
    ]


def test_the_verifiers_rates_leave_out_errors_and_other_harnesses():
    rows = verifier_trials()
    failed = rows[0] | {"task": "extra", "status": "error"}
    (found,) = assaymark.audit([*rows, failed, *trials({("m", "plain"): 20}, 50)]).verifiers
    rates = (found.catch, found.fix, found.false_alarm, found.breakage)
    assert [(r.events, r.trials) for r in rates] == [(8, 20), (6, 8), (4, 30), (1, 4)]
    for rate in rates:
        exact = stats.binomtest(rate.events, rate.trials).proportion_ci()
        assert (rate.low, rate.high) == pytest.approx(tuple(exact))
    assert (found.net.value, found.excluded) == (pytest.approx(5 / 50), 1)


def test_repeats_do_not_narrow_the_verifiers_intervals():
    rows = verifier_trials()
    (once,) = assaymark.audit(rows).verifiers
    (thrice,) = assaymark.audit([row | {"repeat": n} for row in rows for n in range(3)]).verifiers
    assert (thrice.catch.trials, thrice.catch.low) == (60, pytest.approx(once.catch.low))


def pool_trials(stem="pooled"):
    return [
        row | {"precision_of_use": None if row["task"] < 4 else 5 / size}
        for size in (5, 20, 100)
        for row in trials({("m", f"{stem}+{size}"): 10}, 20, pool="similar", pool_size=size)
    ]


def test_a_pool_gives_a_curve_and_only_its_smallest_size_is_a_harness():
    receipt = assaymark.audit(pool_trials() + trials({("m", "plain"): 10}, 20))
    (curve,) = receipt.pools
    found = [(p.size, p.precision.value, p.completion.value, p.used_nothing) for p in curve.points]
    assert found == [(5, 1, 0.5, 4), (20, 0.25, 0.5, 4), (100, 0.05, 0.5, 4)]
    assert curve.precision_change.high < 0 < curve.completion_change.high
    assert [cell.harness for cell in receipt.pairings[0].grid] == ["plain", "pooled+5"]
    assert "Precision of use against pool size" in assaymark.render(receipt, "html")


def test_two_harnesses_with_one_pool_get_a_line_each():
    curves = assaymark.audit(pool_trials("a") + pool_trials("b")).pools
    assert [(c.cell["harness"], len(c.points)) for c in curves] == [("a", 3), ("b", 3)]


@pytest.mark.parametrize(
    "bad", [{"precision_of_use": 29.6}, {"pool_size": 2.5}, {"verifier_flagged": "maybe"}]
)
def test_a_value_that_makes_no_sense_is_refused(bad):
    with pytest.raises(assaymark.InputError, match=f"The column {next(iter(bad))} holds"):
        assaymark.audit([row | bad for row in pool_trials()])


def test_a_leaderboard_is_set_beside_our_order_and_kept_for_verify(tmp_path):
    board = tmp_path / "board.csv"
    board.write_text("Rank,Model\n1,acme/Model A\n2,model-b\n3,model-c\n4,model-d\n5,other\n")
    rates = {"model-a": 20, "model-b": 80, "model-c": 60, "model-d": 61, "ours": 5}
    rows = trials({(model, "h"): rate for model, rate in rates.items()})
    receipt = assaymark.audit(rows, leaderboard=board)
    (found,) = receipt.departures
    assert (found.pairs, found.swapped, found.contradicted, found.unmatched) == (6, 4, 3, ["ours"])
    expected = stats.spearmanr([20, 80, 60, 61], [4, 3, 2, 1]).statistic
    assert found.spearman.value == pytest.approx(expected)
    board.write_text("model,score\nx,1\ny,2\n")
    assert assaymark.verify(receipt, rows) == []
    with pytest.raises(assaymark.InputError, match="Spell the names"):
        assaymark.audit(rows, leaderboard=board)


@pytest.mark.parametrize("names", [("x/a", "y/a", "b"), ("a w/ tools", "b w/ tools", "c")])
def test_names_that_end_alike_keep_their_own_public_figures(tmp_path, names):
    public = dict(zip(names, (1, 9, 5), strict=True))
    board = tmp_path / "board.csv"
    board.write_text("model,score\n" + "".join(f"{name},{n}\n" for name, n in public.items()))
    rows = trials({(model, "h"): 50 for model in (*names, "ours w/ tools")})
    (found,) = assaymark.audit(rows, leaderboard=board).departures
    assert {place.name: place.public_value for place in found.places} == public


def test_hostile_names_stay_text_and_simulated_figures_are_marked():
    name = "<img src=x>|\x1b[2J"
    rates = {(m, h): 50 for m in ("a", name) for h in ("plain", name)}
    extras = {"verifier_flagged": False, "completed_before_verifier": True, "pool_size": 5}
    receipt = assaymark.audit(trials(rates, 8, simulated=True, pool=name, **extras))
    assert "<img" not in assaymark.render(receipt, "html")
    assert "<img" not in assaymark.render(receipt, "markdown").replace("\\<", "")
    text = assaymark.render(receipt)
    assert "\x1b" not in text
    for heading in ("What each harness adds", "Each model on each", "The verifier", "Pool size"):
        assert "[simulated]" in text.partition(heading)[2].partition("\n\n")[0]
