import math
import random

import pytest
from builders import estimate, finding, findings, scores, write_csv

import assaymark
from assaymark import InputError


def benchmark(seed=0, inverted=(), unsolvable=(), systems=20, tasks=60):
    chance = random.Random(seed)
    ease = [chance.uniform(-1, 1) for _ in range(tasks)]
    rows = []
    for system in range(systems):
        solved = [
            chance.random() < 1 / (1 + math.exp(2.5 - 5 * system / systems - e)) for e in ease
        ]
        marks = [(s != (n in inverted)) and n not in unsolvable for n, s in enumerate(solved)]
        rows += scores(marks, f"m{system}")
    return rows


def test_planted_faults_are_listed_with_the_clearest_first():
    receipt = assaymark.audit(benchmark(inverted=range(4), unsolvable=(10, 11)))
    (review,) = receipt.items
    listed = [(suspect.task, suspect.why) for suspect in review.suspects]
    assert sorted(listed[:4]) == [(f"t{n}", "inverted") for n in range(4)]
    assert listed[4:] == [("t10", "unsolved"), ("t11", "unsolved")]
    assert [s.p_value for s in review.suspects[:4]] == sorted(
        s.p_value for s in review.suspects[:4]
    )
    assert 0.85 < review.split_half.low < review.split_half.value < review.split_half.high < 1
    assert finding(receipt, "suspect-items").severity == "warning"


def test_sound_benchmarks_seldom_have_a_list():
    assert (
        sum(bool(findings(assaymark.audit(benchmark(seed)), "suspect-items")) for seed in range(20))
        <= 1
    )


def test_it_shows_whether_the_order_survives():
    rows = [
        row
        for model, (sound_tasks, flawed) in {
            "a": (40, 0),
            "b": (30, 0),
            "c": (29, 2),
            "d": (0, 2),
        }.items()
        for row in scores(
            [n < sound_tasks for n in range(40)] + [n < flawed for n in range(2)], model
        )
    ]
    receipt = assaymark.audit(rows, flawed=["t40", "t41"])
    (rescored,) = receipt.without_flawed
    assert [(s.cell["model"], s.place_before, s.place_after) for s in rescored.systems][1:3] == [
        ("b", 3, 2),
        ("c", 2, 3),
    ]
    assert (rescored.reversed, rescored.systems[2].before) == (1, pytest.approx(31 / 42))
    assert (estimate(receipt, model="c").value, estimate(receipt, model="c").clusters) == (
        29 / 40,
        40,
    )
    assert receipt.verdict.startswith("Without 2 flawed tasks.")


def test_a_task_that_is_solved_under_attack_is_not_unsolved():
    rows = [
        r for m in "abc" for r in scores([0, 0, 1, 1, m == "a"], m, "task_completed", attack=None)
    ]
    rows += scores([1, 0, 0, 0, 0], "a", "task_completed", attack="note")
    assert [suspect.task for suspect in assaymark.audit(rows).items[0].suspects] == ["t1"]


@pytest.mark.parametrize(
    "text",
    [
        "x/t0\nx/t1\n",
        "# flawed\r\n- x/t0\r\n\r\n- x/t1\r\n",
        "Task\nx/t0\nx/t1",
        "Environment;Task;Why\nx;t0;a\nx;t1;b\n",
        "task,verdict\nx/t0,Flawed\nx/t1,yes\nx/t2,ok\ny/t0,\n",
    ],
)
def test_a_reviewers_list_as_it_is_written(cli, tmp_path, text):
    (tmp_path / "flawed.txt").write_bytes(text.encode("utf-8-sig"))
    path = write_csv("t.csv", [row for name in "xy" for row in scores([0, 0, 1], environment=name)])
    assert cli("audit", path, "--flawed", "flawed.txt", "--json", "r.json").status == 0
    assert estimate(assaymark.load("r.json")).value == 0.5
    assert cli("verify", "r.json").status == 0


@pytest.mark.parametrize(
    ("task", "message"), [("t9", 'no task "t9"'), ("t0", 'Write it as "x/t0"')]
)
def test_a_flawed_task_must_be_one_task(task, message):
    with pytest.raises(InputError, match=message):
        assaymark.audit(
            [row for name in "xy" for row in scores([0, 1], environment=name)], flawed=[task]
        )
