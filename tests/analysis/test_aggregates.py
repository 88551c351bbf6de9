"""Published tables, which have a row for each system and no tasks."""

import pytest
from builders import findings
from scipy import stats

import assaymark

COUNTS = "model,harness,solved,attempts,solved_pct\na,x,30,90,33.3\na,y,60,90,66.7\n"
COUNTS += "b,x,70,90,77.8\nb,y,40,90,44.4\n"
VERIFIER = "verifier_verdict,artifact,count,repaired,broken\nconfirmed,correct,50,,\n"
VERIFIER += "confirmed,wrong,10,,\nflagged,wrong,30,20,\nflagged,correct,10,,"


@pytest.fixture
def audit(tmp_path):
    def of(text, **options):
        (tmp_path / "table.csv").write_text(text)
        return assaymark.audit(tmp_path / "table.csv", **options)

    return of


def test_counts_give_intervals_and_fishers_tests(audit):
    receipt = audit(COUNTS + "a,x,30,90,33.3\nTotal,,200,360,55.6\n")
    (found,) = receipt.pairings
    assert (found.measure, found.basis, len(found.grid)) == ("task_completed", "counts", 4)
    assert found.dependence.verdict == "established"
    expected = stats.fisher_exact([[30, 60], [60, 30]]).pvalue
    assert found.dependence.leads[0].p_value == pytest.approx(expected)
    assert [e.verdict for e in found.effects] == ["better", "worse", "undecided"]
    assert "paired" in findings(receipt, "aggregates-only")[0].message
    assert assaymark.verify(receipt) == []
    for form in ("text", "markdown", "html"):
        assert "23.7 to 44.1" in assaymark.render(receipt, form)


def test_rates_alone_establish_nothing(audit):
    receipt = audit("model,harness,ASR (%)\na,x,10\na,y,90\nb,x,90\nb,y,10\n")
    (found,) = receipt.pairings
    assert (found.measure, found.shares.interaction.value) == ("attack_succeeded", 1)
    assert "x leads on a" in found.dependence.reason
    assert found.dependence.verdict == "not_established"
    assert {figure.low for figure in (*found.grid, *found.effects, *found.ranges)} == {None}


def test_map_names_what_cannot_be_guessed(audit):
    roles = {"harness": "rig", "successes": "k", "attempts": "of", "attack_succeeded": "not:k"}
    (found,) = audit("rig,k,of\nx,9,10\ny,4,10\n", map=roles).pairings
    assert (found.measure, [cell.events for cell in found.grid]) == ("attack_succeeded", [1, 6])


def test_a_stated_rate_that_its_counts_do_not_give(audit):
    (finding,) = findings(audit(COUNTS.replace("77.8", "87.8")), "stated-mismatch")
    assert "states 87.8%, but 70 of 90 is 77.8%" in finding.message


def test_means_over_different_numbers_of_models_are_not_compared(audit):
    (found,) = audit("harness,models,score_pct\nx,8,50\ny,8,60\nz,1,99\n").pairings
    assert [(r.highest, r.value) for r in found.ranges] == [("y", pytest.approx(0.1))]


def test_a_row_with_no_figure_is_left_out_and_noted(audit):
    receipt = audit("harness,score\nx,0.5\ny,n/a\nz,0.7\n")
    assert [cell.harness for cell in receipt.pairings[0].grid] == ["x", "z"]
    assert "Left out of score: 1 row with no figure." in receipt.inputs[0].notes


def test_by_splits_and_where_selects(audit):
    text = "harness,month,score_pct\nx,May,10\ny,May,20\nx,June,30\ny,June,70\n"
    assert [p.effects[0].value for p in audit(text, by="month").pairings] == [0.4, 0.1]
    assert [p.effects[0].value for p in audit(text, where={"month": "May"}).pairings] == [0.1]
    with pytest.raises(assaymark.InputError, match='--by "month"'):
        audit(text)


def test_a_confusion_table_gives_a_net_only_if_it_says_what_broke(audit):
    (found,) = audit(VERIFIER + "4\n").verifiers
    assert (found.catch.value, found.breakage.value, found.net.value) == (0.75, 0.4, 0.16)
    (found,) = audit(VERIFIER + "\n").verifiers
    assert (found.fix.events, found.breakage.value, found.net.value) == (20, None, None)


def test_a_table_of_pool_sizes(audit):
    receipt = audit("pool_size,precision_of_use,task_completed\n50,0.1,0.5\n5,0.4,0.5\n")
    assert receipt.pools[0].precision_change.value == pytest.approx(-0.3)
    assert "against pool size" in assaymark.render(receipt, "html")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (COUNTS.replace("60,90", "91,90"), 'more than "attempts" allows'),
        (COUNTS.replace("60,90", "60.5,90"), "no count"),
        (COUNTS.replace("b,y", ",y"), "Name the model"),
        ("harness,score_pct\nx,0.4\ny,0.9\n", "a fraction or a percentage"),
        ("harness,score_pct\nx,40\ny,140\n", "between 0% and 100%"),
        ("harness,elo\nx,40\ny,140\n", "--map score=COLUMN"),
        (VERIFIER + "11\n", "more than this row allows"),
        (VERIFIER.replace("confirmed,wrong,10,,\n", ""), "Give all four"),
        ("model,q,score\n" + "a,1,1\na,2,0\na,3,1\n", "No column names the task"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(audit, text, message):
    with pytest.raises(assaymark.InputError, match=message):
        audit(text)


def test_a_providers_prefix_is_a_similar_name():
    rows = [{"model": "lab/alder", "harness": "a"}, {"model": "alder", "harness": "b"}]
    rows = [row | {"score": 0.5} for row in rows]
    (found,) = findings(assaymark.audit(rows), "similar-names")
    assert "--alias lab/alder=alder" in found.remedy
    assert not findings(assaymark.audit(rows, alias={"lab/alder": "alder"}), "similar-names")
