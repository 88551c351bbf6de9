"""What several systems' results say about the tasks, and what leaving some of them out does."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from assaymark.analysis.estimates import Result
from assaymark.analysis.evidence import Evidence
from assaymark.analysis.scores import figure
from assaymark.receipt.base import Cell
from assaymark.receipt.phrases import identity
from assaymark.receipt.types import Measure, Ranking
from assaymark.receipt.validity_types import Items, Rescored, Rescoring, Suspect
from assaymark.stats.interval import Floats
from assaymark.stats.items import LEAD_LEVEL, chance_of_leads, item_rest, split_half
from assaymark.stats.means import cluster_means, distinct
from assaymark.trials.cases import Cases

_LEAST_SYSTEMS = 3
_LEAST_TASKS = 4


def items(evidence: Evidence) -> Iterator[Items]:
    """Review the tasks of each benchmark that at least three systems tried to solve."""
    measures = {m.name: m for m in evidence.measures if m.better == "higher" and m.bounds}
    rankings = [
        r for r in evidence.rankings if r.measure in measures and len(r.ranks) >= _LEAST_SYSTEMS
    ]
    seen = set()
    # One condition speaks for a benchmark: the clean one, or else the one with most systems.
    for ranking in sorted(
        rankings, key=lambda r: (r.cell.get("attack") is not None, -len(r.ranks))
    ):
        if (key := (ranking.measure, *ranking.environments)) not in seen:
            seen.add(key)
            yield from _review(ranking, measures[ranking.measure], evidence)


def _review(ranking: Ranking, measure: Measure, evidence: Evidence) -> Iterator[Items]:
    index, (floor, ceiling) = evidence.cases.index, measure.bounds or (0.0, 1.0)
    results = list(filter(None, (evidence.find(measure.name, rank.cell) for rank in ranking.ranks)))
    tallies = [result.tally.with_scores() for result in results]
    cases = reduce(partial(np.intersect1d, assume_unique=True), [tally.case for tally in tallies])
    tasks = distinct(index.task.codes[cases])
    if len(tasks) < _LEAST_TASKS:
        return
    per_case = [tally[np.isin(tally.case, cases)].means() for tally in tallies]
    means = np.array([cluster_means(values, index.task.codes[cases])[1] for values in per_case])
    sizes = np.unique(index.task.codes[cases], return_counts=True)[1]
    scores = (means - floor) / (ceiling - floor)

    # A task is unsolved only if no system solved it under any condition.
    solved = np.zeros(len(index.task.names), dtype=np.bool_)
    for result in evidence.results:
        if result.measure.name == measure.name:
            own = result.tally
            solved[index.task.codes[own.case[own.total > floor * own.scored]]] = True
    correlations, p_values = item_rest(scores)
    inverted = np.flatnonzero(p_values < LEAD_LEVEL)
    unsolved = np.flatnonzero(~solved[tasks])
    names, shares = [index.task.names[task] or "" for task in tasks], scores.mean(axis=0)
    # The t test picks the leads, but no order of so few systems is rarer than this.
    shown = np.maximum(p_values, 1 / math.factorial(min(len(scores), 20)))
    suspects = [
        Suspect(names[n], "inverted", float(shares[n]), float(correlations[n]), float(shown[n]))
        for n in inverted[np.argsort(p_values[inverted].round(12), kind="stable")]
    ] + [Suspect(names[n], "unsolved", 0.0, None, None) for n in unsolved]

    kept = np.ones(len(tasks), dtype=np.bool_)
    kept[[*inverted, *unsolved]] = False
    rescored = None
    if suspects and kept.any():
        before, after = (
            np.average(means[:, k], axis=1, weights=sizes[k]) for k in (slice(None), kept)
        )
        cells = [result.trials.cell for result in results]
        rescored = _rescoring(measure, ranking.cell, len(suspects), cells, before, after)
    reliability = figure(split_half(scores))
    chance = chance_of_leads(scores, len(inverted))
    yield Items(
        measure.name,
        ranking.cell,
        len(results),
        len(tasks),
        reliability,
        suspects,
        chance,
        rescored,
    )


def without_flawed(everything: Cases, evidence: Evidence, tasks: int) -> Iterator[Rescoring]:
    """Set each figure from before the flawed tasks were left out beside the one from after."""
    earlier = {identity(trials.cell): trials for trials in everything.cells}
    groups: dict[object, list[Result]] = defaultdict(list)
    for result in evidence.results:
        groups[result.measure.name, result.trials.cell.get("attack")].append(result)
    order = [measure.name for measure in evidence.measures]
    for group in sorted(groups.values(), key=lambda g: (order.index(g[0].measure.name), -len(g))):
        measure, cells = group[0].measure, [result.trials.cell for result in group]
        whole = [
            earlier[identity(cell)].tallies[measure.name].with_scores().means() for cell in cells
        ]
        before = np.array([values.mean() if len(values) else np.nan for values in whole])
        after = np.array([result.estimate.value for result in group], dtype=np.float64)
        condition = {key: value for key, value in cells[0].items() if key == "attack"}
        yield _rescoring(measure, condition, tasks, cells, before, after)


def _rescoring(
    measure: Measure, condition: Cell, tasks: int, cells: list[Cell], before: Floats, after: Floats
) -> Rescoring:
    sign = 1.0 if measure.better == "higher" else -1.0
    old, new = (
        np.sign((sign * (values[:, None] - values)).round(12)) for values in (before, after)
    )

    def entry(values: Floats, leads: Floats, n: int) -> tuple[float | None, int | None]:
        return (
            (None, None)
            if np.isnan(values[n])
            else (float(values[n]), 1 + int((leads[n] < 0).sum()))
        )

    systems = []
    for n, cell in enumerate(cells):
        (was, stood), (now, stands) = entry(before, old, n), entry(after, new, n)
        systems.append(Rescored(cell, was, now, stood, stands))
    systems.sort(key=lambda system: system.place_after or len(cells) + 1)
    pairs = len(cells) * (len(cells) - 1) // 2
    return Rescoring(
        measure.name, condition, tasks, systems, pairs, int((old * new < 0).sum()) // 2
    )
