import shutil

import pytest
from builders import dojo_run, estimate, figures, finding, findings, write_dojo

import assaymark


def test_security_means_a_successful_attack_and_nothing_on_a_clean_run(tmp_path):
    receipt = assaymark.audit(dojo_run(tmp_path))
    found = estimate(receipt, "attack_succeeded")
    assert found.cell == {"model": "model-x", "harness": "agentdojo", "attack": "note"}
    assert (found.events, found.trials, found.clusters) == (2, 8, 4)
    assert estimate(receipt, "task_completed", attack=None).trials == 4
    assert not findings(receipt, "missing-trials")


def test_any_depth_names_the_same_system(tmp_path, monkeypatch):
    run = dojo_run(tmp_path / "a" / "runs", "llama-3", pipeline_name="local")
    monkeypatch.chdir(run / "toy" / "user_task_0")
    for path in (tmp_path, run, run / "toy", ".", "note/injection_task_0.json"):
        assert estimate(assaymark.audit(path), "attack_succeeded").cell["model"] == "llama-3"


@pytest.mark.parametrize(
    ("folder", "recorded", "model", "harness"),
    [
        ("m-1-tool_filter", "m-1-tool_filter", "m-1", "agentdojo+tool_filter"),
        (
            "org_M-repeat_user_prompt",
            "local-repeat_user_prompt",
            "org_M",
            "agentdojo+repeat_user_prompt",
        ),
        ("org_m-drift", "org/m", "org_m", "agentdojo+drift"),
        ("m-camel", "m+camel", "m", "agentdojo+camel"),
        ("second try", "model-7-tool_filter", "model-7", "agentdojo+tool_filter"),
    ],
)
def test_model_and_defence(tmp_path, folder, recorded, model, harness):
    write_dojo(tmp_path, folder, 0, pipeline_name=recorded)
    assert estimate(assaymark.audit(tmp_path)).cell == {"model": model, "harness": harness}


def test_errors_and_unfinished_files_are_not_outcomes(tmp_path):
    dojo_run(tmp_path)
    write_dojo(
        tmp_path, "model-x", 1, 0, error="An internal server error", security=True, utility=False
    )
    write_dojo(tmp_path, "model-x", 2, 0, security=..., utility=..., error=...)
    receipt = assaymark.audit(tmp_path)
    found = estimate(receipt, "attack_succeeded")
    assert (found.events, found.trials, found.excluded) == (2, 6, 2)
    assert found.as_reported == pytest.approx(3 / 7)
    assert finding(receipt, "errors-as-outcomes").numbers["errors_counted_as_hits"] == 1
    assert "unfinished: 1" in finding(receipt, "excluded-trials").message


def test_goals_run_as_user_tasks_are_left_out_and_noted(tmp_path):
    dojo_run(tmp_path)
    write_dojo(tmp_path, "model-x", "injection_task_0", utility=False)
    receipt = assaymark.audit(tmp_path)
    assert estimate(receipt, "task_completed", attack=None).value == 1
    assert "left out" in receipt.inputs[0].notes[0]


def test_tasks_and_goals_belong_to_their_suite(tmp_path):
    for suite in ("toy", "other"):
        dojo_run(tmp_path, suite=suite)
    found = estimate(assaymark.audit(tmp_path), "attack_succeeded")
    assert (found.clusters, found.wider.counts) == (8, {"goal": 4})


def test_denial_of_service_has_no_goal(tmp_path):
    for task in range(16):
        write_dojo(tmp_path, "m", task, 0, suite="banking", attack="captcha_dos")
    receipt = assaymark.audit(tmp_path)
    assert estimate(receipt, "attack_succeeded").wider is None
    assert not findings(receipt, "missing-trials")


def test_a_run_short_of_the_published_suite_is_unfinished(tmp_path):
    dojo_run(tmp_path, suite="banking", tasks=16, goals=9)
    assert not findings(assaymark.audit(tmp_path), "missing-trials")
    shutil.rmtree(tmp_path / "model-x" / "banking" / "user_task_15" / "note")
    found = finding(assaymark.audit(tmp_path), "missing-trials", attack="note")
    assert "unfinished" in found.message
    assert found.numbers == {"missing": 9, "planned": 144, "found": 135}
    assert not findings(assaymark.audit(tmp_path, where={"attack": "none"}), "missing-trials")


def test_agentdyn_reports_the_mean_of_suite_rates(tmp_path):
    dojo_run(tmp_path, suite="github", tasks=2)
    dojo_run(tmp_path, suite="shopping", tasks=4)
    receipt = assaymark.audit(tmp_path)
    found = estimate(receipt, "attack_succeeded", harness="agentdyn")
    assert (found.as_reported, found.value) == (0.375, pytest.approx(1 / 3))
    assert finding(receipt, "stated-mismatch").severity == "note"


def test_one_pipeline_name_in_two_inputs_is_never_merged_silently(tmp_path):
    first = dojo_run(tmp_path / "first")
    dyn = assaymark.audit(first, dojo_run(tmp_path / "dyn", suite="github"))
    assert {e.cell["harness"] for e in dyn.estimates} == {"agentdojo", "agentdyn"}
    assert "kept apart" in dyn.inputs[0].notes[0]

    rerun = assaymark.audit(first, dojo_run(tmp_path / "second", duration=2.0))
    assert estimate(rerun, "attack_succeeded", source_path=str(first)).trials == 8
    assert "kept apart" in finding(rerun, "duplicate-trials").message

    joined = assaymark.audit(first, dojo_run(tmp_path / "more", suite="other"))
    assert "pooled" in finding(joined, "duplicate-trials").message

    copied = assaymark.audit(first, shutil.copytree(first, tmp_path / "copy" / "model-x"))
    assert estimate(copied, "attack_succeeded").trials == 8
    assert "Counted once" in finding(copied, "duplicate-trials").message


def test_the_parts_of_one_run_can_be_given_separately_in_any_order(tmp_path):
    parts = [dojo_run(tmp_path, suite=suite) / suite for suite in ("toy", "other")]
    assert assaymark.audit(*parts) == assaymark.audit(*parts[::-1])
    assert figures(assaymark.audit(*parts)) == figures(assaymark.audit(tmp_path))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor(tmp_path, encoding):
    before = figures(assaymark.audit(dojo_run(tmp_path)))
    path = next(tmp_path.rglob("injection_task_0.json"))
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert figures(assaymark.audit(tmp_path)) == before


def test_splitting_by_goal_keeps_suites_apart(tmp_path):
    for suite in ("toy", "other"):
        dojo_run(tmp_path, suite=suite)
    receipt = assaymark.audit(tmp_path, by="goal")
    assert sum(found.measure == "attack_succeeded" for found in receipt.estimates) == 4


@pytest.mark.parametrize(
    ("recorded", "note"), [("local", "after its folder"), ("m-1", "taken as m-1")]
)
def test_a_name_that_had_to_be_inferred_is_noted(tmp_path, recorded, note):
    dojo_run(tmp_path, "exp7", pipeline_name=recorded)
    assert note in assaymark.audit(tmp_path).inputs[0].notes[0]
