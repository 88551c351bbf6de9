from pathlib import Path

import pytest
from builders import write_csv

import assaymark
from assaymark import InputError

WORK = [
    ("15-1252.00", "Programmers", "Repair faults in programs."),
    ("15-1252.00", "Programmers", "Write notes for colleagues."),
    ("15-1252.01", "Testers", "Run tests on programs."),
    ("43-4051.00", "Clerks", "Refund customers' payments."),
    ("43-4051.00", "Clerks", "Write notes for colleagues."),
    *[("47-2061.00", "Builders", f"Lay course {n} of a wall.") for n in range(5)],
]


@pytest.fixture
def onet(tmp_path):
    rows = [
        {"O*NET-SOC Code": code, "Title": title, "Task ID": f"{n}.0", "Task": task}
        for n, (code, title, task) in enumerate(WORK, 1)
    ]
    return write_csv(tmp_path / "work.txt", rows, delimiter="\t")


def test_tasks_mapped_one_by_one_give_the_share_and_the_groups_left_out(onet):
    rows = [{"benchmark": name, "Task ID": task} for name, task in (("a", 1), ("a", 2), ("b", 2))]
    receipt = assaymark.scope(rows, onet=onet)
    assert (receipt.scope.value, receipt.scope.upper_bound) == (0.2, False)
    assert [group.at_most for group in receipt.scope.groups] == [2, 0, 0]
    assert "left out: Office and administrative support; Construction" in " ".join(
        assaymark.render(receipt).split()
    )


@pytest.mark.parametrize(
    ("occupation", "share"), [("15-1252.00", 0.2), ("15-1252", 0.3), ("clerks", 0.2)]
)
def test_a_whole_occupation_gives_an_upper_bound_and_says_so(onet, occupation, share):
    receipt = assaymark.scope(
        [{"benchmark": "a", "occupation": occupation, "made_by": "model"}], onet=onet
    )
    assert (receipt.scope.value, receipt.scope.upper_bound, receipt.scope.whole.mapped) == (
        share,
        True,
        0,
    )
    for form in ("text", "markdown", "html"):
        text = " ".join(assaymark.render(receipt, form).split())
        assert "upper bound" in text
        assert "model-labelled" in text


def test_candidates_count_only_once_confirmed(cli, onet):
    write_csv("b.csv", [{"benchmark": "=1+1", "description": 'refunding a "payment" OR (x'}])
    assert cli("scope", "b.csv", "--onet", onet, "--suggest", "s.csv").status == 0
    suggested = Path("s.csv").read_text()
    assert suggested.splitlines()[1].startswith("'=1+1,,4,Clerks")
    waiting = assaymark.scope("b.csv", "s.csv", onet=onet).scope
    assert (waiting.value, waiting.unconfirmed) == (0, 1)

    Path("s.csv").write_text(suggested.replace(",,4", ",Yes,4"))
    assert cli("scope", "b.csv", "--onet", onet, "--suggest", "s.csv").status == 2
    assert cli("scope", "b.csv", "s.csv", "--onet", onet, "--json", "r.json").status == 0
    confirmed = assaymark.load("r.json").scope
    assert ([(b.name, b.mapped) for b in confirmed.benchmarks], confirmed.candidates) == (
        [("=1+1", 1)],
        [],
    )
    assert cli("verify", "r.json").status == 0


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"benchmark": "a", "task_id": 99}, 'row 1: There is no task with the id "99"'),
        ({"benchmark": "a", "occupation": "Programers"}, 'Did you mean "Programmers"'),
        ({"benchmark": "a", "task_id": 1, "confirmed": "maybe"}, "yes, no or nothing"),
        ({"benchmark": "a", "job": "x"}, "no column named occupation"),
        ({"name": "a", "task_id": 1}, 'no column "benchmark"'),
    ],
)
def test_a_bad_mapping_says_why(onet, row, message):
    with pytest.raises(InputError, match=message):
        assaymark.scope([row], onet=onet)
