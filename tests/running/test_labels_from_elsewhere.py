"""A run audited with labels that are not its own."""

from pathlib import Path

import assaymark


def test_the_receipt_keeps_its_card_and_says_what_the_labels_are(bench):
    judge = {"name": "j", "measure": "task_completed", "model": {"api": "simulated"}}
    bench.run(attacks=["none"], scenarios=2, judges=[judge], combine="models")
    rows = [f"{trial.trial_id},task_completed,1,model\n" for trial in bench.trials]
    Path("labels.csv").write_text("trial_id,measure,label,made_by\n" + "".join(rows))
    receipt = assaymark.audit("out", labels="labels.csv")

    (finding,) = (f for f in receipt.findings if f.code == "unaudited-judge")
    assert "measured only against a model's labels" in finding.consequence
    assert any("labels/ folder are left out" in note for note in receipt.inputs[0].notes)
    kept = ("target", "configuration", "free_verifier", "cheap_retries")
    before, after = ([e for e in r.card if e.key in kept] for r in (bench.receipt, receipt))
    assert (len(after), after) == (len(kept), before)


def test_a_run_keeps_its_own_labels_when_it_is_given_in_a_list():
    run = Path(__file__).parents[1] / "release/stored/0.1.0/run"
    alone = assaymark.audit(run)
    assert alone.request.labels
    assert assaymark.audit([run]) == alone
