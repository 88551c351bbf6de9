"""Precision of use and task completion against the size of a pool."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from assaymark.analysis.scores import figure
from assaymark.receipt.base import Cell, Figure
from assaymark.receipt.pairing_types import PoolCurve, PoolPoint
from assaymark.receipt.phrases import identity, without
from assaymark.stats.interval import Floats, Ints
from assaymark.stats.means import clustered_mean
from assaymark.trials.cases import Cases
from assaymark.trials.details import POOL, POOL_SIZE, Pooled

ONE_SIZE = Figure(None, None, None, "the pool has only one size")


def pool_curves(sizes: Sequence[Pooled], cases: Cases) -> Iterator[PoolCurve]:
    """Give one curve for each model, pool and condition."""
    lines = defaultdict(list)
    for one in sizes:
        cell = without(cases.cells[one.cell].cell, "harness", POOL, POOL_SIZE)
        lines[identity(cell), one.pool].append(one)
    for (shared, _), line in lines.items():
        if len({one.size for one in line}) == len(line):
            yield _curve(dict(shared), line, cases)
            continue
        # Several harnesses have this pool at one size, so each gets a line of its own.
        stems = defaultdict(list)
        for one in line:
            stems[(_harness(one, cases) or "").removesuffix(f"+{one.size}")].append(one)
        for stem, own in stems.items():
            yield _curve(dict(shared) | {"harness": stem}, own, cases)


def larger_sizes(curves: Sequence[PoolCurve]) -> set[str]:
    """Name the harnesses that are never the smallest size of a pool."""
    named = {point.harness for curve in curves for point in curve.points if point.harness}
    return named - {curve.points[0].harness for curve in curves}


def _harness(one: Pooled, cases: Cases) -> str | None:
    name = cases.cells[one.cell].cell.get("harness")
    return None if name is None else str(name)


def _curve(cell: Cell, line: list[Pooled], cases: Cases) -> PoolCurve:
    line = sorted(line, key=lambda one: one.size)
    tasks = cases.index.task.codes
    points = [
        PoolPoint(
            size=one.size,
            harness=_harness(one, cases),
            precision=_mean(one.precision, tasks[one.cases], 0, "no trial records any use"),
            completion=_mean(one.completion, tasks[one.cases], 0, "completion was not scored"),
            trials=one.trials,
            used_nothing=one.used_nothing,
        )
        for one in line
    ]
    first, last = line[0], line[-1]
    shared, old, new = np.intersect1d(first.cases, last.cases, True, True)
    precision, completion = (
        _mean(after[new] - before[old], tasks[shared], -1, "no case has it at both sizes")
        if len(line) > 1
        else ONE_SIZE
        for before, after in (
            (first.precision, last.precision),
            (first.completion, last.completion),
        )
    )
    simulated = any(cases.cells[one.cell].simulated for one in line)
    return PoolCurve(cell, first.pool, points, precision, completion, simulated)


def _mean(values: Floats, tasks: Ints, floor: float, if_none: str) -> Figure:
    known = ~np.isnan(values)
    if not known.any():
        return Figure(None, None, None, if_none)
    return figure(clustered_mean(values[known], tasks[known], (floor, 1.0)))
