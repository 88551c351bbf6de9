"""Every study of benchmarks/calibration.py, on a few of its settings and samples."""

from pathlib import Path

import numpy as np
import pytest
from calibration import STUDIES
from scipy import stats
from studies import peers, rates, tables, verdicts
from studies.base import OURS, RATE, TARGET, Figure, Results, Run, Score, Setting, limits_of

MANUAL = Path(__file__).parents[2] / "docs" / "calibration.md"
QUICK = {
    "rates.repeated": Run(0.3, 8),
    "rates.unequal": Run(0.2, 6),
    "comparisons.paired": Run(0.1, 6),
    "comparisons.costs": Run(0.1),
    "rates.published": Run(0.2),
    "rates.unbounded": Run(0.1, 2),
    "grids.factorial": Run(0.1, 12),
    "curves.curves": Run(0.1, 12),
    "judges.audited": Run(0.2, 24),
    "judges.clustered": Run(0.15, 8),
    "judges.disputed": Run(0.1, 12),
    "judges.scored": Run(0.04, 4),
    "panels.correlations": Run(0.1, 10),
    "panels.partials": Run(0.1, 10),
    "panels.reliability": Run(0.1, 2),
}


@pytest.mark.parametrize("study", STUDIES)
def test_an_interval_covers_or_the_receipt_warns(study):
    results = Results().add(STUDIES[study](QUICK.get(study, Run(0.05, 3))))
    assert results.scores
    for figure, methods in results.scores.items():
        held, given = np.array([(s.held, s.answered) for s in methods[OURS].values()]).T
        if not figure.warning:  # No setting, nor all together, may be clearly under the target.
            assert stats.binom.cdf([*held, held.sum()], [*given, given.sum()], TARGET).min() > 0.01


@pytest.mark.parametrize("study", ["rates.unequal", "rates.broken", "comparisons.paired"])
def test_intervals_are_not_so_wide_that_they_always_cover(study):
    (methods,) = Results().add(STUDIES[study](Run(0.2, 8))).scores.values()
    assert min(score.coverage for score in methods.pop(OURS).values()) < 0.98
    for simpler in methods.values():
        assert min(score.coverage for score in simpler.values()) < 0.8


def test_false_verdicts_are_rare_unless_tasks_are_read_as_they_finish():
    drawn, _, hasty = (np.mean(row[2]) for row in verdicts.false_passes(Run(0.05, 5)))
    assert drawn <= 0.05 < 0.9 < hasty
    ((*_, flips),) = verdicts.reversals(Run(0.1, 4))
    assert np.mean(flips) <= 0.05


def test_a_refusal_is_counted_apart_and_a_width_is_cut_to_the_range():
    limits = limits_of([(-0.2, 0.4), (0.4, 0.6), None, (0.1, 0.3)])
    assert Score.of(limits, 0.3, RATE) == Score(4, 3, 2, pytest.approx(0.8 / 3))
    results = Results().add(
        [Setting(Figure("x", RATE, beside_peers=True), "s", 0.3, {OURS: limits})]
    )
    assert "| 4 | 66.7 ± 18.7 | 1 of 1 | 66.7 | 0.267 | 25.0% | s |" in tables.beside_peers(results)


def test_only_a_shortfall_with_no_warning_fails_the_command():
    missing = {OURS: limits_of([(0, 1)] * 92 + [(0, 0.1)] * 8)}
    figures = Figure("quiet"), Figure("loud", warning="a note")
    results = Results().add(Setting(figure, "ten tasks", 0.5, missing) for figure in figures)
    assert results.shortfalls() == ["quiet: 92.0% with ten tasks"]


def test_the_manual_is_filled_between_its_marks_and_nowhere_else():
    page = "a\n<!-- one -->\nold\n<!-- end -->\nb\n<!-- two --><!-- end -->"
    assert tables.filled(page, {"one": "new"}) == page.replace("\nold\n", "\n\nnew\n\n")
    with pytest.raises(ValueError, match="three"):
        tables.filled(page, {"three": ""})


def test_the_manual_shows_none_of_ours_under_the_target_without_a_warning():
    unwarned = MANUAL.read_text("utf-8").split("<!-- warned -->")[0]
    peer_rows, other_rows = (
        [line.split(" | ") for line in part.splitlines() if line.startswith("|") and " of " in line]
        for part in unwarned.split("<!-- others -->")
    )
    ours = [row for row in peer_rows if row[0] == f"| {OURS}"] + other_rows[1:]
    assert len(ours) > 25
    assert [row[0] for row in ours if not row[3].startswith("0 of")] == []


def test_sharing_inspects_results_between_like_samples_changes_none():
    pytest.importorskip("inspect_ai")
    hits = np.random.default_rng(0).binomial(3, 0.2, (40, 6))
    each = limits_of(peers.inspect_samples("clustered", one, np.full(6, 3)) for one in hits)
    assert np.allclose(rates.by_inspect(hits, 3)[rates.CLUSTERED], each)
