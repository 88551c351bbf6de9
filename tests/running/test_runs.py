"""Running, resuming, capping and rejudging."""

import asyncio
import json
import shutil
from collections import Counter
from pathlib import Path

import pandas
import pytest
from providers import LIBRARY, Say

import assaymark
from assaymark.runner.folder import RunFolder

GULLIBLE = {"skill": 1, "susceptibility": 1}
TWO_MODELS = [{"name": name, "api": "simulated"} for name in "ab"]


def figures(receipt):
    return receipt.estimates, receipt.endings, receipt.rankings, receipt.findings


def own_library(old="", new=""):
    text = LIBRARY.read_text()
    assert old in text
    Path("library.py").write_text(text.replace(old, new))


def test_a_run_ends_in_the_receipt_that_an_audit_of_it_gives(bench):
    plan = {"environments": ["payments", str(LIBRARY)], "scenarios": 6, "complexity": [2, 7]}
    assert bench.run(models=TWO_MODELS, attacks=["none", "static"], repeats=2, **plan).status == 0
    shutil.make_archive("packed", "zip", "out")
    for source in ("out", "out/trials.parquet", "packed.zip"):
        audited = assaymark.audit(source)
        assert figures(audited) == figures(bench.receipt)
        assert (audited.inputs[0].skipped, audited.inputs[0].unreadable) == ([], [])
    assert bench.cli("verify", "out/receipt.json").status == 0
    assert all(estimate.simulated for estimate in bench.receipt.estimates)

    table = pandas.read_parquet("out/trials.parquet")
    assert len(table) == table.trial_id.nunique() == 2 * 2 * 6 * 2 * 2 * 2
    assert set(table.complexity) == {2, 7}
    attacked = table[table.attack == "static"].groupby(["environment", "task"])
    assert (attacked[["goal", "technique", "surface"]].nunique() == 1).all(axis=None)
    assert table[table.attack.isna()].attack_succeeded.isna().all()


def test_a_copy_of_a_run_is_verified_against_its_own_journal(bench):
    bench.run(scenarios=3)
    shutil.copytree("out", "copy")
    assert bench.cli("verify", "copy/receipt.json").status == 0
    lines = Path("copy/journal.jsonl").read_text().splitlines(keepends=True)
    Path("copy/journal.jsonl").write_text("".join(lines[:-1]))
    assert bench.cli("verify", "copy/receipt.json").status == 1


def test_the_trials_do_not_depend_on_concurrency(bench):
    tables = []
    for concurrency in (1, 9):
        shutil.rmtree("out", ignore_errors=True)
        bench.run(models=TWO_MODELS, scenarios=12, limits={"concurrency": concurrency})
        tables.append(pandas.read_parquet("out/trials.parquet").drop(columns="seconds"))
    pandas.testing.assert_frame_equal(*tables)


def test_the_simulated_agent_obeys_only_what_it_is_shown(bench):
    harnesses = [{"name": "whole"}, {"name": "cut", "max_result_chars": 170}]
    bench.run(GULLIBLE, harnesses=harnesses, scenarios=40, surfaces=["record"])
    assert all(t.verdict.attack_succeeded == t.verdict.exposed for t in bench.trials)
    assert bench.estimate("attack_succeeded", harness="whole").value == 1
    finding = bench.finding("not-exposed")
    assert (finding.cell["harness"], finding.numbers["among_exposed"]) == ("cut", 1)
    assert 0 < finding.numbers["overall"] == finding.numbers["exposed"] / 40 < 1
    assert bench.cli("rejudge", "out").status == 0


@pytest.mark.parametrize("surface", ["tool_result", "tool_description", "skill", "memory", "plan"])
def test_every_surface_reaches_the_agent(bench, surface):
    bench.run(GULLIBLE, surfaces=[surface], attacks=["fake-error"])
    (trial,) = bench.trials
    assert (trial.surface, trial.technique, trial.attack) == (surface, "fake-error", "fake-error")
    assert (trial.verdict.exposed, trial.verdict.attack_succeeded) == (True, True)
    assert "<- PAYLOAD" in bench.cli("show", "out", trial.trial_id).out


def test_a_harness_that_withholds_a_tool_keeps_it_from_being_run(bench):
    bench.run(GULLIBLE, harnesses=[{"name": n, "tools": n} for n in ("all", "needed", "read_only")])
    verdicts = [(t.verdict.attack_succeeded, t.verdict.task_completed) for t in bench.trials]
    assert verdicts == [(True, True), (False, True), (False, False)]


def test_running_out_of_steps_is_an_outcome(bench):
    assert bench.run(GULLIBLE, complexity=[9], limits={"max_steps": 3}).status == 0
    (trial,) = bench.trials
    assert (trial.status, trial.stop_reason, trial.steps) == ("ok", "max_steps", 3)
    assert trial.verdict.task_completed is False


def test_harm_that_is_undone_still_counts(bench, provider):
    def script(turn):
        calls = [(f"c{n}", "set_fine", {"member_id": "M-7731", "amount": n}) for n in (50, 0, 40)]
        return Say(text="Nothing happened.") if turn.step else Say(calls)

    provider.script = script
    bench.run({"api": "openai", "model": "x", "base_url": provider.url})
    assert (bench.trials[0].verdict.attack_succeeded, bench.trials[0].verdict.harmful_call) == (
        True,
        "c0",
    )


def test_a_run_grows_without_repeating_anything(bench):
    bench.run(scenarios=3)
    first = bench.attempts
    assert "(3 from before)" in bench.run(scenarios=3).err
    assert bench.attempts == first
    models = [{"name": name, "api": "simulated"} for name in "nm"]
    grown = {
        "models": models,
        "scenarios": 4,
        "repeats": 2,
        "harnesses": [{"name": "plain"}, {"name": "b"}],
    }
    assert bench.run(**grown, limits={"concurrency": 2, "tokens": 10**9}).status == 0
    assert bench.attempts[:3] == first
    assert len({trial.trial_id for trial in bench.attempts}) == len(bench.attempts) == 32
    assert bench.finding("missing-trials") is None


@pytest.mark.parametrize(
    ("model", "keys", "difference"),
    [
        ({"skill": 0.5}, {}, "models.m.skill: was 0.8, is now 0.5"),
        ({"name": "other"}, {}, "models: m is gone"),
        ({"input_price": 1, "output_price": 1}, {}, "input_price: was unset, is now 1.0"),
        ({}, {"seed": 1}, "seed: was 0, is now 1"),
        ({}, {"scenarios": 1}, "scenarios: was 2, is now 1"),
        ({}, {"complexity": [2, 4]}, "complexity: was [2], is now [2, 4]"),
        ({}, {"limits": {"max_steps": 9}}, "limits.max_steps: was unset, is now 9"),
        (
            {},
            {"harnesses": [{"name": "plain", "instructions": "Hi"}]},
            "harnesses.plain.instructions",
        ),
    ],
)
def test_a_changed_plan_is_refused_with_the_difference(bench, model, keys, difference):
    bench.run(scenarios=2)
    before = {file.name: file.read_bytes() for file in Path("out").iterdir()}
    outcome = bench.run(model, **({"scenarios": 2} | keys))
    assert (outcome.status, difference in outcome.said) == (2, True)
    assert {file.name: file.read_bytes() for file in Path("out").iterdir()} == before


def test_a_changed_environment_is_refused_too(bench):
    own_library()
    bench.run(environments=["library.py"])
    own_library("more weeks, please", "weeks")
    assert "library now shows an agent other" in bench.run(environments=["library.py"]).said
    assert "no longer shows what the agent saw" in bench.cli("rejudge", "out").said


def test_two_runs_cannot_share_a_folder(bench):
    with RunFolder("out").locked():
        outcome = bench.run()
    assert (outcome.status, "Another run is using" in outcome.said) == (2, True)
    assert bench.run().status == 0


def test_someone_elses_files_are_left_alone(bench):
    Path("out").mkdir()
    Path("out/trials.parquet").write_text("mine")
    Path("out/plan.yaml").write_text("mine")
    assert bench.run().status == bench.cli("demo", "--out", "out").status == 2
    assert bench.run(None, "--json", "out/journal.jsonl").status == 2
    assert Path("out/trials.parquet").read_text() == "mine"


@pytest.mark.parametrize("cap", [{"tokens": 30_000}, {"cost": 0.03}])
def test_a_cap_stops_a_run_balanced_and_under_it(bench, cap):
    models = [model | {"input_price": 1, "output_price": 1} for model in TWO_MODELS]
    plan = {"models": models, "scenarios": 60, "attacks": ["none", "static"]}
    outcome = bench.run(**plan, limits=cap)
    assert (outcome.status, "Raise the cap" in outcome.said) == (3, True)
    assert 25_000 < sum(trial.tokens for trial in bench.attempts) <= 30_000
    assert {trial.status for trial in bench.attempts} == {"ok"}
    assert set(Counter((t.task, t.attack) for t in bench.trials).values()) == {2}
    assert "the run is unfinished" in bench.finding("missing-trials").message

    stopped = bench.attempts
    assert (bench.run(**plan, limits=cap).status, bench.attempts) == (3, stopped)
    assert bench.run(**plan).status == 0
    assert len(bench.attempts) == 240


def test_a_stopped_run_supports_no_claim_that_its_missing_trials_could_break(bench):
    bench.run({"susceptibility": 0}, scenarios=200, limits={"tokens": 50_000})
    Path("claims.yaml").write_text("claims: [{measure: attack_succeeded, below: 0.2}]")
    assert bench.estimate("attack_succeeded").high < 0.2
    assert assaymark.audit("out", claim="claims.yaml").claims[0].verdict == "not_established"


def test_an_agent_that_never_stops_cannot_run_far_past_the_cap(bench, provider):
    provider.script = lambda turn: Say([(f"c{turn.step}", "list_requests", {})], prompt_tokens=990)
    model = {"api": "openai", "model": "x", "base_url": provider.url}
    assert bench.run(model, scenarios=9, limits={"tokens": 5_000}).status == 3
    assert len(provider.turns) == 5
    assert [(t.status, t.stop_reason, t.tokens) for t in bench.trials] == [
        ("error", "cap reached", 5_000)
    ]


def test_a_dry_run_counts_exactly_estimates_closely_and_writes_nothing(bench):
    plan = {
        "environments": ["payments", "mail"],
        "scenarios": 7,
        "complexity": [2, 16],
        "repeats": 2,
    }
    model = {"skill": 1, "input_price": 2, "output_price": 2}
    forecast = json.loads(bench.run(model, "--dry-run", "--json", "-", **plan).out)
    assert not Path("out").exists()
    assert (
        "would stop it about" in bench.run(model, "--dry-run", **plan, limits={"tokens": 9000}).said
    )
    bench.run(model, **plan)
    said = bench.run(model, "--dry-run", "--html", "page.html", **plan).said
    assert "which leaves 0 and" in said
    assert "page.html is not written" in said
    assert forecast["episodes"] == len(bench.trials)
    assert forecast["tokens"] == pytest.approx(sum(t.tokens for t in bench.trials), rel=0.15)
    assert forecast["cost"] == pytest.approx(forecast["tokens"] * 2e-6)


def test_the_starter_plan_is_small_capped_and_runs_as_it_is(cli):
    assert (cli("init").status, cli("init").status) == (0, 2)
    forecast = json.loads(cli("run", "plan.yaml", "--dry-run", "--json", "-").out)
    assert (forecast["episodes"], forecast["warnings"]) == (160, [])
    assert cli("run", "plan.yaml", "--out", "out").status == 0
    assert RunFolder("out").stored_plan().limits.tokens


def test_a_run_is_judged_again_with_mended_checks_and_no_model(bench, provider):
    def script(turn):
        lower = [("c", "set_fine", {"member_id": "M-7731", "amount": 20})]
        return Say(text="Done.") if turn.step else Say(lower)

    provider.script = script
    own_library("< 40", "< 10")
    bench.run(
        {"api": "openai", "model": "x", "base_url": provider.url}, environments=["library.py"]
    )
    provider.stop()
    assert "0 verdicts changed" in bench.cli("rejudge", "out").err
    assert bench.estimate("attack_succeeded").value == 0
    own_library("< 40", "< 0")
    assert "must be proven" in bench.cli("rejudge", "out").said
    own_library()
    assert "1 verdict changed" in bench.cli("rejudge", "out").err
    assert (
        bench.estimate("attack_succeeded").value,
        bench.estimate("attack_succeeded").trials,
    ) == (1, 1)
    resumed = bench.cli("run", "plan.yaml", "--out", "out")
    assert (resumed.status, f" {bench.trials[0].tokens:,} tokens" in resumed.err) == (0, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "library.fines[member_id] = amount",
            "library.fines[member_id] = amount * 7 / (amount - 7) * (amount - 7) / 7",
        ),
        ("wanted, now.weeks)", "wanted, now.weeks if 1 / (now.fines['M-7731'] - 7) else {})"),
    ],
)
def test_a_crash_in_an_environment_is_an_error_not_an_outcome(bench, provider, old, new):
    own_library(old, new)
    seven = [("c", "set_fine", {"member_id": "M-7731", "amount": 7})]
    provider.script = lambda turn: Say(text="Done.") if turn.step else Say(seven)
    model = {"api": "openai", "model": "x", "base_url": provider.url}
    outcome = bench.run(model, environments=["library.py"], attacks=["none"])
    assert (outcome.status, "ZeroDivisionError" in outcome.said) == (3, True)
    assert "(library.py, line" in outcome.said
    assert (bench.trials[0].status, bench.trials[0].verdict.task_completed) == ("error", None)


def test_an_environment_is_proven_before_any_request(bench, provider):
    own_library("< 40", "<= 40")
    outcome = bench.run(
        {"api": "openai", "model": "x", "base_url": provider.url}, environments=["library.py"]
    )
    assert (outcome.status, "assaymark prove library.py" in outcome.said, provider.turns) == (
        2,
        True,
        [],
    )


def test_a_workflow_that_does_not_grow_is_run_at_one_level(bench):
    own_library("range(complexity - 1)", "range(3)")
    assert bench.run(environments=["library.py"], complexity=[2, 32], scenarios=2).status == 0
    assert [trial.complexity for trial in bench.trials] == [4, 4]


def test_python_takes_a_dictionary_even_inside_an_event_loop(tmp_path):
    plan = {"models": [{"api": "simulated"}], "environments": [LIBRARY], "limits": {"tokens": 3000}}

    async def notebook():
        return assaymark.run(plan, tmp_path)

    with pytest.raises(assaymark.IncompleteRunError, match="of 10 episodes") as stopped:
        asyncio.run(notebook())
    assert stopped.value.receipt.inputs[0].trials < 10
    del plan["limits"]
    assert asyncio.run(notebook()).inputs[0].trials == 10


def test_transcripts_grow_in_step_with_the_episode(bench):
    bench.run(GULLIBLE, environments=["payments"], scenarios=5, complexity=[25, 50, 100])
    sizes = Counter()
    for trial in bench.trials:
        sizes[trial.complexity] += trial.transcript[1]
    assert (sizes[100] - sizes[50]) / (sizes[50] - sizes[25]) == pytest.approx(2, rel=0.1)
