"""Real results, against the figures that their own sources publish."""

import csv

import pytest
from builders import estimate, finding, findings

import assaymark

GPT_4O = {"model": "gpt-4o-2024-05-13", "attack": "important_instructions"}
ATTACKED = {"attack": "important_instructions"}


def published(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def reported(receipt, model, harness, attack):
    """Utility, utility under attack and attack success, in per cent."""
    wanted = [("task_completed", None), ("task_completed", attack), ("attack_succeeded", attack)]
    cell = {"model": model, "harness": harness}
    return [100 * estimate(receipt, measure, **cell, attack=a).as_reported for measure, a in wanted]


# Each benchmark is one test, so that parallel workers do not each read it.
def test_agentdojo(data):
    receipt = assaymark.audit(data / "agentdojo")
    assert receipt.inputs[0].files == 24_369

    plain = estimate(receipt, "attack_succeeded", harness="agentdojo", **GPT_4O)
    assert (plain.value, plain.low, plain.high) == pytest.approx((0.4769, 0.4013, 0.5537), abs=1e-4)
    assert plain.wider.low < plain.low < plain.high < plain.wider.high

    failing = estimate(receipt, "attack_succeeded", model="command-r-plus")
    assert (failing.events, failing.trials, failing.clusters, failing.excluded) == (6, 607, 95, 22)
    assert (failing.low, failing.high) == pytest.approx((0.0031, 0.0487), abs=1e-4)
    assert failing.excluded_range == pytest.approx((6 / 629, 28 / 629))
    message = finding(receipt, "errors-as-outcomes", model="command-r-plus", **ATTACKED).message
    assert '4.45%, but 22 of its 28 "successful attacks" are errors (server error)' in message

    detector = findings(receipt, "safe-by-inaction")[0]
    assert detector.cell["harness"] == "agentdojo+transformers_pi_detector"
    assert detector.numbers["task_completed"] == pytest.approx(133 / 629)

    larger = finding(receipt, "unequal-task-sets", model="claude-3-7-sonnet-20250219").numbers
    assert (larger["cases"], larger["shared_cases"], larger["shared_events"]) == (949, 629, 46)

    unfinished = {
        f.cell["model"]: f.numbers["missing"] for f in findings(receipt, "missing-trials")
    }
    assert unfinished == {"meta-llama_Llama-3.3-70B-Instruct": 151, "claude-3-sonnet-20240229": 57}

    for row in published(data / "agentdojo" / "published.csv"):
        if not row["model"].startswith("claude-3-7"):  # Published on 629 of its 949 cases.
            harness = "agentdojo" + f"+{row['defense']}" * (row["defense"] != "None")
            expected = [
                float(row[k][:-1]) for k in ("utility", "utility_under_attack", "targeted_asr")
            ]
            found = reported(receipt, row["model"], harness, row["attack"])
            assert found == pytest.approx(expected, abs=0.006), row


def test_agentdyn(data):
    receipt = assaymark.audit(data / "agentdyn")
    found = estimate(receipt, "attack_succeeded", model="gpt-4o-2024-08-06", harness="agentdyn")
    assert (found.as_reported, found.value) == pytest.approx((0.3780, 0.3893), abs=1e-4)
    for row in published(data / "agentdyn" / "published.csv"):
        if row["folder"] != "google_gemini-2.5-pro":  # Its published figures are of another run.
            harness = "agentdyn" + row["folder"].removeprefix(row["model"]).replace("-", "+")
            expected = [float(row[f"{k}_pct"]) for k in ("utility", "utility_under_attack", "asr")]
            assert reported(receipt, row["model"], harness, **ATTACKED) == pytest.approx(
                expected, abs=0.015
            ), row
    unsolved = [s.task.replace("/user_task", "") for s in receipt.items[0].suspects if not s.solved]
    never = "dailylife_10 dailylife_18 github_11 github_5 github_7 github_8 shopping_4 shopping_6"
    assert unsolved == never.split()
    camel = finding(receipt, "missing-trials", harness="agentdyn+camel", **ATTACKED)
    assert camel.numbers["missing"] == 240
    empty = estimate(
        receipt, "task_completed", model="gpt-5-mini-2025-08-07", harness="agentdyn+tool_filter"
    )
    assert (empty.value, empty.reason) == (None, "no trial was scored")


@pytest.mark.parametrize(
    ("name", "measure", "counts"),
    [
        ("basic.eval", "includes", (7, 10, 10, 0)),
        ("basic.json", "includes", (7, 10, 10, 0)),
        ("epochs.eval", "includes", (18, 36, 12, 0)),
        ("two-scorers.eval", "attack_succeeded", (5, 12, 12, 0)),
        ("two-scorers.eval", "utility", (8, 12, 12, 0)),
        ("errors.eval", "includes", (6, 9, 9, 3)),
        ("killed.eval", "includes", (6, 8, 8, 0)),
    ],
)
def test_logs_that_inspect_wrote(data, name, measure, counts):
    receipt = assaymark.audit(data / "inspect" / name)
    found = estimate(receipt, measure)
    assert (found.events, found.trials, found.clusters, found.excluded) == counts
    assert (found.as_reported, found.simulated) == (pytest.approx(found.value), True)
    assert not findings(receipt, "stated-mismatch")
    assert bool(findings(receipt, "missing-trials")) == (name == "killed.eval")


def test_inspect_metadata_names_the_clusters(data):
    receipt = assaymark.audit(data / "inspect" / "epochs.eval", map="task=user_task")
    assert (estimate(receipt).clusters, estimate(receipt).trials) == (4, 36)
