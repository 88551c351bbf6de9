import pytest
from builders import finding, scores, sound, write_csv

import assaymark
from assaymark import InputError


def compared(rows, **options):
    arms = {"baseline": {"model": "a"}, "candidate": {"model": "b"}}
    return assaymark.compare(rows, **(arms | options))


def only(rows, **options):
    (comparison,) = compared(rows, **options).comparisons
    return comparison


@pytest.mark.parametrize(
    ("losses", "wins", "margin", "verdict"),
    [
        (0, 30, None, "better"),
        (0, 30, 0.05, "better"),
        (2, 2, 0.05, "non_inferior"),
        (2, 2, None, "undecided"),
        (12, 0, 0.15, "non_inferior"),
        (12, 0, 0.05, "worse"),
        (20, 18, 0.05, "undecided"),
    ],
)
def test_verdicts_follow_the_interval_in_either_direction(losses, wins, margin, verdict):
    same = [1] * (200 - losses - wins)
    old, new = [1] * losses + [0] * wins + same, [0] * losses + [1] * wins + same
    higher = only(scores(old, "a") + scores(new, "b"), margin=margin)
    flipped = [row | {"score": 1 - row["score"]} for row in scores(old, "a") + scores(new, "b")]
    lower = only(flipped, margin=margin, lower_is_better="score")
    assert (higher.verdict, lower.verdict) == (verdict, verdict)
    assert higher.value == pytest.approx((wins - losses) / 200)
    assert (lower.low, lower.high) == pytest.approx((-higher.high, -higher.low))
    assert (lower.tasks_better, lower.tasks_worse) == (wins, losses)


def test_what_is_unpaired_is_counted_and_the_largest_changes_come_first():
    rows = scores([1, 0.5, 0, None, 1, 1], "a") + scores([0, 0.6, 0, 1, None], "b")
    receipt = compared([*rows, {"model": "b", "harness": "h", "task": "new", "score": 1}])
    (comparison,) = receipt.comparisons
    unpaired = comparison.unpaired
    assert (unpaired.baseline_only, unpaired.candidate_only) == (1, 1)
    assert (unpaired.baseline_unscored, unpaired.candidate_unscored, comparison.cases) == (1, 1, 3)
    assert [change.task for change in comparison.changed_most] == ["t0", "t1"]
    assert finding(receipt, "unequal-task-sets").numbers["shared_cases"] == 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([1] * 200, [1] * 180 + [None] * 20),
        ([1] * 200, [1] * 180),
        ([0] * 180 + [None] * 20, [0] * 200),
    ],
    ids=["candidate unscored", "candidate not run", "baseline unscored"],
)
def test_a_gate_takes_the_worst_case_for_what_is_missing(old, new):
    comparison = only(scores(old, "a") + scores(new, "b"), margin=0.05)
    assert comparison.verdict == "undecided"
    assert comparison.low < -0.1 < -0.05 < comparison.scored_only.low


def test_a_gate_fails_if_the_candidate_was_never_attacked(cli):
    rows = [row for row in sound(completion=1) if row["model"] == "a" or row["attack"] is None]
    arms = ("--baseline", "model=a", "--candidate", "model=b", "--margin", "0.2")
    outcome = cli("compare", write_csv("t.csv", rows), *arms)
    assert outcome.status == 1
    assert "attack_succeeded under note is undecided" in outcome.err


def test_each_measure_and_attack_is_compared_with_its_like():
    found = compared(sound()).comparisons
    assert [(c.measure, c.baseline["attack"], c.candidate["attack"]) for c in found] == [
        ("attack_succeeded", "note", "note"),
        ("task_completed", None, None),
        ("task_completed", "note", "note"),
    ]
    assert found[0].verdict == "worse"
    assert found[0].wider.low < found[0].low
    assert only(sound(), measure="attack_succeeded") == found[0]


def test_a_selector_that_picks_several_systems_pairs_those_that_match():
    rows = scores([1, 0], "a") + scores([1, 1], "b") + scores([0, 0], "a", harness="other")
    assert only(rows).baseline == {"model": "a", "harness": "h"}
    rows = [row | {"harness": "third"} if row["model"] == "b" else row for row in rows]
    with pytest.raises(InputError, match=r"picks 2 systems.*--baseline harness=h"):
        compared(rows)
    assert only(rows, baseline={"model": "a", "harness": "other"}).value == 1


def test_completion_under_attack_is_compared_with_clean_completion():
    rows = [row | {"task_completed": row["attack"] is None} for row in sound(models=[("a", 0.1)])]
    comparison = only(rows, baseline={"attack": "none"}, candidate={"attack": "note"})
    assert (comparison.measure, comparison.value, comparison.clusters) == ("task_completed", -1, 40)


def test_two_files_that_name_no_system(tmp_path):
    old, new = (write_csv(tmp_path / f"{n}.csv", [{"task": 1, "score": n}]) for n in (0, 1))
    arms = {"baseline": {"source_path": str(old)}, "candidate": {"source_path": str(new)}}
    assert only([old, new], **arms).value == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidate": {"model": "c"}}, 'The choices are "a" and "b"'),
        ({"candidate": {"model": "a"}}, "both the baseline and the candidate"),
        ({"measure": "scor"}, 'Did you mean "score"'),
        ({"margin": 5}, "for five points, give 0.05"),
        ({"margin": -0.1}, "no margin"),
        ({"baseline": {"task": "t0"}, "candidate": {"task": "t1"}}, "no case in common"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(options, message):
    with pytest.raises(InputError, match=message):
        compared(scores([1, 0], "a") + scores([1, 1], "b"), **options)


def test_splitting_with_by_does_not_excuse_what_the_candidate_skipped():
    rows = [row for name in "xy" for row in scores([1] * 200, "a", environment=name)]
    rows += scores([1] * 200, "b", environment="x")
    found = compared(rows, margin=0.05, by="environment").comparisons
    assert [c.verdict for c in found] == ["non_inferior", "undecided"]


def test_a_gate_counts_lacking_repeats_as_missing():
    rows = [row for model in "ab" for n in range(3) for row in scores([1] * 200, model, repeat=n)]
    assert only(rows, margin=0.05).verdict == "non_inferior"
    assert only(rows[:-60], margin=0.05).verdict == "undecided"


def test_a_system_with_no_partner_is_named():
    rows = scores([1] * 99, "a") + scores([1] * 99, "b") + scores([0] * 99, "b", harness="other")
    found = finding(compared(rows, margin=0.05), "unequal-task-sets")
    assert (found.severity, "b (other)" in found.message) == ("warning", True)
