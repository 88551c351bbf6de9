"""Published tables of models and harnesses, against their sources' figures."""

import pytest

import assaymark


@pytest.fixture
def audit(data):
    return lambda name: assaymark.audit(data.parent / "published" / f"{name}.csv")


def test_openarts_split_rests_on_aider(audit):
    verdict = audit("openart_harness_by_model").verdict
    assert "73.6% model, 25.2% harness" in verdict
    assert "drives the result: without Aider, the harness share is 6.5%" in verdict


def test_claw_swe_benchs_spreads(audit):
    (found,) = audit("claw_swe_bench_june").pairings
    spreads = {r.held[0]: round(100 * r.value, 1) for r in found.ranges if len(r.held) == 1}
    # The source's 12.5 is a difference of rounded rates; 44 of 350 is 12.57.
    assert [spreads[name] for name in ("OpenClaw", "Qwen 3.6-flash", "GLM 5.1")] == [
        29.4,
        27.4,
        12.6,
    ]


def test_healthagentbenchs_reversal_is_not_established(audit):
    found = audit("healthagentbench").pairings[0].dependence
    assert found.verdict == "not_established"
    assert [round(lead.p_value, 2) for lead in found.leads] == [0.21, 0.56]


def test_the_verifiers_confusion_table(audit):
    (found,) = audit("verifier_confusion").verifiers
    rates = (found.catch, found.fix, found.false_alarm)
    assert [(rate.events, rate.trials) for rate in rates] == [(8, 40), (6, 8), (0, 357)]


def test_harness_bench_and_the_skills_study(audit):
    assert "by 21.6 points" in audit("harness_bench").verdict
    assert "from 29.6% to 3.3%" in audit("skills_pool_size").verdict
