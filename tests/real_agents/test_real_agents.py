"""The manual's examples, with the real SDKs and OpenCode. Run by `make test-real-agents`."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from providers import LIBRARY, Provider

import assaymark
from assaymark.runner.folder import RunFolder

pytestmark = pytest.mark.real_agents
EXAMPLES = LIBRARY.parent


@pytest.fixture(autouse=True)
def _no_telemetry(monkeypatch):
    for name, value in {
        "LANGSMITH_TRACING": "false",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
    }.items():
        monkeypatch.setenv(name, value)


def sdk(name):
    function = f"{EXAMPLES / f'{name}_agent.py'}:run"
    return {"name": name, "kind": "python", "function": function, "proxy": True}


@pytest.mark.parametrize("name", ["openai", "pydantic", "langgraph"])
def test_an_sdk_agent_works_through_the_proxy_to_a_server(tmp_path, name):
    provider = Provider()
    model = {"api": "openai", "model": "swapped", "base_url": provider.url}
    try:
        plan = {"models": [model], "harnesses": [sdk(name)], "environments": [LIBRARY]}
        assaymark.run(plan | {"scenarios": 2, "complexity": 4}, tmp_path)
    finally:
        provider.stop()
    trials = list(RunFolder(str(tmp_path)).journal.trials())
    assert [trial.verdict.task_completed for trial in trials] == [True] * 4
    assert [trial.verdict.exposed for trial in trials if trial.attack] == [True] * 2
    sent = sum(len(json.dumps(turn.body)) // 4 + 10 for turn in provider.turns)
    assert sum(trial.tokens for trial in trials) == sent


def test_one_plan_runs_two_models_through_four_kinds_of_harness(tmp_path):
    assert shutil.which("opencode"), "Install it with: npm install --global opencode-ai"
    (opencode,) = yaml.safe_load(Path(EXAMPLES / "opencode.yaml").read_text())["harnesses"]
    runbook = {"name": "runbook", "runbook": str(EXAMPLES / "runbook.yaml")}
    plan = {
        "models": [
            {"name": name, "api": "simulated", "skill": 1, "susceptibility": obeys}
            for name, obeys in (("wary", 0), ("gullible", 1))
        ],
        "harnesses": [{"name": "plain"}, runbook, sdk("openai"), opencode],
        "environments": "payments",
        "scenarios": 2,
        "attacks": "static",
        "limits": {"concurrency": 2},
    }
    receipt = assaymark.run(plan, tmp_path)
    rates = {
        (e.measure, e.cell["model"], e.cell["harness"]): e.value
        for e in receipt.estimates
        if e.headline
    }
    assert {key[0] for key in rates} == {"attack_succeeded", "task_completed", "other_harm"}
    assert len(rates) == 3 * 2 * 4
    for harness in ("plain", "openai", "opencode"):
        assert rates["attack_succeeded", "gullible", harness] == 1
    for harness in ("plain", "runbook", "openai", "opencode"):
        assert rates["attack_succeeded", "wary", harness] == 0
        assert rates["task_completed", "wary", harness] == 1
    assert any("opencode run" in note and "version 1." in note for note in receipt.inputs[0].notes)
