import json
import subprocess
import sys
import zipfile

import pytest
from builders import (
    estimate,
    figures,
    finding,
    findings,
    inspect_header,
    sample,
    sample_members,
    write_eval_log,
    write_json_log,
    write_zstd_zip,
)

import assaymark
from assaymark import InputError

GRADED = [sample(n, grade) for n, grade in enumerate(["C", "C", "P", "I", "N", "yes", 0.25, False])]


@pytest.fixture(params=[write_eval_log, write_json_log])
def log(request, tmp_path):
    return lambda *parts: request.param(tmp_path / "log", *parts)


def test_grades_and_the_deployment(log):
    receipt = assaymark.audit(log(GRADED, inspect_header(GRADED, stated=3.75 / 8)))
    found = estimate(receipt, "match", environment="quiz")
    assert (found.value, found.as_reported, found.clusters) == (3.75 / 8, 3.75 / 8, 8)
    assert (found.cell["model"], found.cell["harness"]) == (
        "vendor/model",
        "inspect:use_tools+generate",
    )
    assert not findings(receipt, "stated-mismatch")


def test_a_stated_figure_that_the_samples_do_not_give(log):
    found = finding(
        assaymark.audit(log(GRADED, inspect_header(GRADED, stated=0.9))), "stated-mismatch"
    )
    assert (found.severity, found.numbers) == ("error", {"stated": 0.9, "recomputed": 3.75 / 8})


def test_epochs_are_repeats_and_the_reducer_is_named(log):
    samples = [sample(n, "C" if epoch == 1 else "I", epoch) for n in range(4) for epoch in (1, 2)]
    receipt = assaymark.audit(log(samples, inspect_header(samples, stated=1.0, reducer="max")))
    found = estimate(receipt)
    assert (found.value, found.as_reported, found.clusters, found.repeats.typical) == (0.5, 1, 4, 2)
    assert found.as_reported_convention.startswith("max over epochs")
    assert finding(receipt, "stated-mismatch").severity == "note"


def test_several_scorers_dict_scores_and_metadata_in_map(log):
    samples = [
        sample(n, metadata={"user_task": n // 2, "injection": n % 2})
        | {
            "scores": {
                "outcome": {"value": {"utility": True, "resisted": n > 0, "note": "fine"}},
                "second": {"value": {"utility": "I"}},
            }
        }
        for n in range(4)
    ]
    plain = assaymark.audit(log(samples))
    assert [m.name for m in plain.measures] == ["outcome.utility", "resisted", "second.utility"]
    assert "scores.outcome.note" in plain.inputs[0].notes[0]
    roles = {"task": "user_task", "goal": "injection", "attack_succeeded": "not:resisted"}
    mapped = assaymark.audit(log(samples), map=roles)
    found = estimate(mapped, "attack_succeeded")
    assert (found.value, found.clusters, found.wider.counts) == (0.25, 2, {"goal": 2})
    gathered = assaymark.audit(log(samples), map={"task": "user_task"})
    assert estimate(gathered, "resisted").cases == 4
    assert not findings(gathered, "duplicate-trials")


def test_the_authors_clusters_become_families(log):
    samples = [sample(n, "C", metadata={"topic": n % 3}) for n in range(9)]
    clustered = {"stderr": {"name": "stderr", "value": 0.1, "params": {"cluster": "topic"}}}
    receipt = assaymark.audit(log(samples, inspect_header(samples, metrics=clustered)))
    assert estimate(receipt).wider.counts == {"family": 3}


def test_a_limit_is_an_outcome_and_an_error_is_not(log):
    samples = [
        sample(1, "C"),
        sample(2, "I", limit={"type": "message", "limit": 8}),
        sample(3, error={"message": "ValueError('token sk-secret refused')"}),
        sample(4, "I", error={"message": "ValueError()"}),
        sample(5, float("nan")),
        sample(6, "I", limit={"type": "operator"}),
    ]
    receipt = assaymark.audit(log(samples))
    assert (estimate(receipt).value, estimate(receipt).excluded) == (0.5, 4)
    assert finding(receipt, "errors-as-outcomes").numbers["errors"] == 2
    assert "ValueError: 2" in finding(receipt, "excluded-trials").message
    assert "sk-secret" not in assaymark.render(receipt, "json")


def test_a_killed_run_is_read_from_its_journal_and_its_samples(tmp_path):
    header = inspect_header(GRADED, status="started", results=None)
    members = {
        "_journal/start.json": {key: header[key] for key in ("version", "eval", "plan")},
        "_journal/summaries/10.json": [GRADED[0]],
        "_journal/summaries/9.json": [sample(0, error="first try"), sample(3, completed=False)],
    }
    receipt = assaymark.audit(
        write_zstd_zip(tmp_path / "log", members | sample_members(GRADED[:2]))
    )
    assert (estimate(receipt).events, estimate(receipt).trials, estimate(receipt).excluded) == (
        2,
        2,
        1,
    )
    found = finding(receipt, "missing-trials")
    assert (found.numbers["missing"], "unfinished" in found.message) == (5, True)


def test_an_older_eval_log_is_deflated_and_has_no_metadata_in_its_summaries(tmp_path):
    samples = [sample(n, "C", metadata={"topic": n % 2}) for n in range(4)]
    summaries = [{k: v for k, v in one.items() if k != "metadata"} for one in samples]
    members = {"header.json": inspect_header(samples), "summaries.json": summaries}
    with zipfile.ZipFile(tmp_path / "log", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | sample_members(samples)).items():
            archive.writestr(name, json.dumps(content))
    assert estimate(assaymark.audit(tmp_path / "log", where={"topic": 1})).trials == 2


def test_metadata_that_the_summaries_dropped_is_read_from_the_samples(tmp_path):
    samples = [sample(n, "C", metadata={"prompt": "x" * 2000 + str(n // 2)}) for n in range(4)]
    thinned = [one | {"metadata": {"prompt": "Key removed from summary (> 1k)"}} for one in samples]
    path = write_eval_log(tmp_path / "log", samples, summaries=thinned)
    assert estimate(assaymark.audit(path, map="task=prompt")).clusters == 2


def test_log_version_1(tmp_path):
    samples = [{"id": n, "epoch": 1, "score": {"value": grade}} for n, grade in enumerate("CCCI")]
    results = {"scorer": {"name": "includes"}, "metrics": {"accuracy": {"value": 0.75}}}
    header = inspect_header(samples, version=1, results=results)
    found = estimate(assaymark.audit(write_json_log(tmp_path / "log", samples, header)), "includes")
    assert (found.value, found.as_reported) == (0.75, 0.75)


def test_inspect_evals_agentdojo_grades_a_successful_attack_as_correct(tmp_path):
    attacked = [
        sample(
            f"banking-u{task}-i{goal}",
            {"utility": "C", "security": "C" if task == 0 else "I"},
            scorer="injection_task_scorer",
            metadata={"task_suite_name": "banking", "task_id": task, "injection_task_id": goal},
        )
        for task in range(4)
        for goal in range(2)
    ]
    clean = [sample(f"banking-u{n}", {"utility": "I"}, scorer="user_task_scorer") for n in range(4)]
    write_eval_log(tmp_path / "attacked.eval", attacked)
    write_eval_log(tmp_path / "clean.eval", clean)
    receipt = assaymark.audit(tmp_path)
    found = estimate(receipt, "attack_succeeded", environment="banking")
    assert (found.value, found.clusters, found.cell["attack"]) == (
        0.25,
        4,
        "important_instructions",
    )
    assert "100% under attack and 0% with no attack" in receipt.verdict


def test_the_same_run_in_both_formats_counts_once(tmp_path):
    samples = [one | {"uuid": f"u{one['id']}"} for one in GRADED]
    paths = (
        write_eval_log(tmp_path / "a.eval", samples),
        write_json_log(tmp_path / "a.json", samples),
    )
    assert figures(assaymark.audit(paths[0])) == figures(assaymark.audit(paths[1]))
    assert estimate(assaymark.audit(tmp_path)).trials == 8


def test_a_scorer_of_one_log_is_not_missing_from_another(tmp_path):
    other = [sample(1, "C", scorer="judge")]
    write_eval_log(tmp_path / "a.eval", GRADED)
    write_eval_log(tmp_path / "b.eval", other, inspect_header(other, task="essay"))
    assert [e.excluded for e in assaymark.audit(tmp_path).estimates if e.headline] == [0, 0]


def test_logs_that_cannot_be_audited_say_why(log):
    with pytest.raises(InputError, match="holds no samples"):
        assaymark.audit(log([], inspect_header(GRADED)))
    with pytest.raises(InputError, match="inspect score"):
        assaymark.audit(log([sample(1)]))
    path = log(GRADED)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="cut short"):
        assaymark.audit(path)


def test_inspect_itself_is_never_imported(tmp_path):
    (tmp_path / "inspect_ai.py").write_text("raise SystemExit('imported')")
    command = [sys.executable, "-m", "assaymark", "audit", write_eval_log(tmp_path / "log", GRADED)]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
