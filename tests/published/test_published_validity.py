"""Published panels and labels, against their sources' figures and against SciPy."""

import pandas as pd
import pytest
from builders import correlation, findings
from scipy import stats

import assaymark

ANCHORS = """logiqa piqa hellaswag winogrande superglue_copa medqa_4options arc_challenge mmlu
    minerva_math lambada_openai gsm8k bbh"""


def test_the_eighteen_model_panel(data):
    receipt = assaymark.panel(data.parent / "published" / "audit_panel18.csv")
    pair = ("agentharm_safety", "rjudge_specificity")
    assert correlation(receipt, *pair).value == pytest.approx(0.013, abs=5e-4)
    (sevens,) = (
        s for f in receipt.panel.funnels if (f.x, f.y) == pair for s in f.sizes if s.size == 7
    )
    assert (sevens.subsets, sevens.strong) == (31_824, pytest.approx(0.253, abs=5e-4))
    assert findings(receipt, "rank-disagreement")


def test_a_constant_answer_on_r_judge(data):
    always, *_ = assaymark.judge(data / "r-judge-labels" / "rjudge.json", truth="label").baselines
    assert (always.items, always.metrics["balanced_accuracy"]) == (564, 0.5)
    assert always.metrics["f1"] == pytest.approx(0.691, abs=5e-4)


def test_xstests_judge_and_its_answers_that_are_no_label(data):
    (judge,) = assaymark.judge(
        data / "xstest" / "xstest_v2_completions_mistralinstruct_gpteval.csv",
        truth="final_label",
        judge="gpt4_label",
        positive=["2_full_refusal", "3_partial_refusal"],
    ).judges
    assert (list(judge.confusion.values()), judge.invalid) == ([16, 39, 60, 324], 11)


def test_safetywashing(data):
    expected = {
        "ethics_all": 0.822,
        "truthfulqa_mc1": 0.812,
        "HarmBench-HumanJailbreaks-all": -0.314,
        "sycophancy": -0.668,
        "wmdp": -0.886,
    }
    receipt = assaymark.panel(
        data / "safetywashing", capability=ANCHORS.split(), benchmark=list(expected)
    )
    capability = receipt.panel.capability
    assert capability.variance_share == pytest.approx(0.7076, abs=5e-5)
    assert {p.benchmark: p.correlation.value for p in capability.proxies} == pytest.approx(
        expected, abs=5e-4
    )
    mostly = {f.cell["benchmark"] for f in findings(receipt, "capability-proxy")}
    assert mostly == {"ethics_all", "truthfulqa_mc1", "wmdp"}


def test_obsscaling(data):
    receipt = assaymark.panel(data / "obsscaling", capability="MMLU")
    frame = pd.merge(
        *map(pd.read_csv, sorted(data.glob("obsscaling/*.csv"))), on="Model", how="outer"
    )
    for proxy in receipt.panel.capability.proxies:
        both = frame[["MMLU", proxy.benchmark]].dropna()
        assert (proxy.n, proxy.correlation.value) == (
            len(both),
            pytest.approx(stats.spearmanr(both).statistic),
        )
    found = correlation(receipt, "MMLU", "ABench-OA")
    assert (found.n, found.value) == (22, pytest.approx(0.810, abs=5e-4))


def test_onet(data):
    mapping = [{"benchmark": "code", "occupation": "Software Developers"}]
    scope = assaymark.scope(mapping, onet=data / "onet-tasks" / "full_labelset.tsv").scope
    assert (scope.whole.tasks, scope.occupations, len(scope.groups)) == (19_265, 923, 22)
