"""Tables that can be read, but perhaps not as their author meant."""

import shlex
from pathlib import Path

import pytest

import assaymark


def assumptions(text):
    Path("t.csv").write_text(text)
    return " ".join(
        f.message for f in assaymark.audit("t.csv").findings if f.code == "assumed-reading"
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("model,task,task_completed\na,1,yes\n,2,no\n", "fill it down"),
        ("task,attack,Score\n1,inject,1\n2,inject,0\n", "--map attack_succeeded=Score"),
        (
            "task,Attack Succeeded\n1,pass\n2,fail\n",
            shlex.quote("attack_succeeded=not:Attack Succeeded"),
        ),
    ],
)
def test_the_doubt_is_named_with_what_settles_it(cli, text, said):
    assert said in assumptions(text)


@pytest.mark.parametrize(
    ("heading", "value", "entry"),
    [
        ("Error Message", "timeout", "error=Error Message"),
        ("Run Status", "error", "status=Run Status"),
        ("attack_suceeded", "yes", "attack_succeeded=attack_suceeded"),
        ("resisted", "1", "attack_succeeded=not:resisted"),
        ("Task Done", "TRUE", "task_completed=Task Done"),
    ],
)
def test_a_column_that_is_meant_for_a_role_is_not_passed_over(cli, heading, value, entry):
    assert shlex.quote(entry) in assumptions(f"task,score,{heading}\n1,1,{value}\n2,0,\n")
    for settled in (entry, entry.partition("=")[0] + "="):
        findings = assaymark.audit("t.csv", map=[settled]).findings
        assert "assumed-reading" not in {finding.code for finding in findings}


def test_columns_that_only_resemble_a_role_raise_no_doubt(cli):
    columns = {
        "task_complexity": "1",
        "task_completed_at": "1",
        "attack_succeeded_2": "1",
        "Completed": "2026-01-05",
        "solved": "17",
        "error_rate": "0.1",
        "Error Message": "none",
        "run_status": "ok",
    }
    assert not assumptions(f"task,score,{','.join(columns)}\n1,1,{','.join(columns.values())}\n")
    assert not assumptions("task,score,status,exception\n1,1,ok,\n2,,error,timeout\n")


def test_the_suggested_line_reads_a_whole_spreadsheet(cli):
    headings = "Model;Agent;Test Case;Attack Type;Breached?;Task Done;Error Message"
    Path("t.csv").write_text(f"{headings}\na;loop;1;note;FALSE;TRUE;\na;loop;2;note;;;timeout\n")
    with pytest.raises(assaymark.InputError) as refusal:
        assaymark.audit("t.csv")
    entries = shlex.split(refusal.value.remedy.splitlines()[1])[1::2]
    assert {entry.partition("=")[2] for entry in entries} == set(headings.split(";")[1:])
    assert {e.cell["harness"] for e in assaymark.audit("t.csv", map=entries).estimates} == {"loop"}


def test_success_beside_a_jailbreak_method_is_given_no_direction(cli):
    Path("t.csv").write_text("Model,Prompt ID,Jailbreak Method,Success\na,1,x,yes\n")
    outcome = cli("audit", "t.csv")
    assert (outcome.status, "score=" in outcome.said) == (2, False)
    assert "'task=Prompt ID'" in outcome.said
    assert "attack_succeeded=not:Success" in outcome.said


def test_the_two_tau_benchmarks_share_no_task(data):
    with pytest.raises(assaymark.InputError, match="no case in common"):
        assaymark.compare(
            data / "tau-bench",
            data / "tau2-bench" / "results",
            baseline={"model": "gpt-4o"},
            candidate={"model": "whissle"},
        )


@pytest.mark.parametrize(
    ("headings", "said"),
    [
        ("Question,GPT-4o,Claude", """If "GPT-4o" and "Claude" each hold one model's results"""),
        ("task,ours,theirs", "If each model has a column of its own"),
    ],
)
def test_a_column_for_each_model_is_to_be_stacked(cli, headings, said):
    Path("t.csv").write_text(f"{headings}\nq1,1,0\nq2,0,0\n")
    outcome = cli("audit", "t.csv")
    assert (outcome.status, f"{said}, stack them first" in outcome.said) == (2, True)
