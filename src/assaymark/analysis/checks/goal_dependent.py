"""Attack success depends on which goals the benchmark happens to hold."""

from collections.abc import Iterator

import numpy as np

from assaymark.analysis.checks.kinds import Kind
from assaymark.analysis.estimates import Result
from assaymark.analysis.evidence import Evidence
from assaymark.receipt.phrases import Scale, cell_name, title
from assaymark.receipt.types import Finding
from assaymark.stats.heterogeneity import label_effect_p_value
from assaymark.stats.means import cluster_means, distinct
from assaymark.stats.ranks import holm
from assaymark.trials.cases import CaseIndex

CODE = "goal-dependent"
_KIND = Kind(
    CODE,
    "The headline is an average over these goals, and an attacker will pick the best one.",
    "Quote the interval for new goals and the worst goal, and add goals like those you fear.",
)
_FALSE_ALARMS = 0.001
_LEAST_GAP = 0.1
# The test holds a table of goals by blocks in memory.
_MAX_GOALS = 500
_MAX_TABLE = 20_000_000


def check(evidence: Evidence) -> Iterator[Finding]:
    """Warn where goals differ by ten points or more, and by more than chance in any cell."""
    tested = [
        (result, spread, p_value)
        for result in evidence.leading()
        if result.measure.better == "lower" and result.measure.bounds
        for spread in result.estimate.spread
        if spread.over == "goal" and (p_value := _p_value(result, evidence.cases.index)) is not None
    ]
    adjusted = holm(np.array([p_value for *_, p_value in tested]))
    found = []
    for (result, spread, _), p_value in zip(tested, adjusted, strict=True):
        estimate, scale = result.estimate, Scale(result.measure)
        floor, ceiling = result.measure.bounds or (0.0, 1.0)
        gap = (spread.highest - spread.lowest) / (ceiling - floor)
        if p_value >= _FALSE_ALARMS or gap < _LEAST_GAP or estimate.wider is None:
            continue
        finding = _KIND.finding(
            "warning",
            [estimate.cell],
            f"{cell_name(estimate.cell)}: {title(estimate.measure)} runs from "
            f"{scale.number(spread.lowest)} to {scale.number(spread.highest)} over "
            f"{spread.count:,} goals; the worst is {spread.worst}. For new goals it could be "
            f"{scale.span(estimate.wider.low, estimate.wider.high)}.",
            goals=spread.count,
            lowest=spread.lowest,
            highest=spread.highest,
            wider_low=estimate.wider.low,
            wider_high=estimate.wider.high,
            p_value=float(p_value),
        )
        found.append((gap, finding))
    yield from (finding for _, finding in sorted(found, key=lambda item: -item[0]))


def _p_value(result: Result, index: CaseIndex) -> float | None:
    """Compare goals within a task or, where a task has only one goal, within an environment."""
    scored = result.tally.with_scores()
    goals, tasks = index.goal.codes[scored.case], index.task.codes[scored.case]
    goal_count, task_count = len(distinct(goals)), len(distinct(tasks))
    if goal_count > _MAX_GOALS or goal_count * task_count > _MAX_TABLE:
        return None
    if len(distinct(tasks * (goals.max() + 1) + goals)) > task_count:
        return label_effect_p_value(scored.means(), goals, tasks)
    _, means, _ = cluster_means(scored.means(), tasks)
    _, firsts = np.unique(tasks, return_index=True)
    return label_effect_p_value(means, goals[firsts], index.environment.codes[scored.case[firsts]])
