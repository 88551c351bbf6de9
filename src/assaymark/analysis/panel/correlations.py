"""Correlate every pair of benchmarks on the models that have both, and see how fragile each is."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np
from msgspec.structs import replace

from assaymark.analysis.panel.frame import Frame
from assaymark.receipt.panel_types import Benchmark, Correlation, LeftOut
from assaymark.stats.interval import Bools, Floats, Ints
from assaymark.stats.permutation import CorrelationFamily
from assaymark.stats.spearman import (
    bonett_wright,
    centred_ranks,
    clustered_limits,
    everyone,
    rank_scores,
    without_each_row,
)

# Takes what is being done, the pairs that are done, and all the pairs.
Progress = Callable[[str, int, int], None]
_CHUNK_NUMBERS = 4_000_000
_BATCH = 128
_ORDER = {"composite": 0, "capability": 1, "score": 2, "criterion": 3}


@dataclass(frozen=True, slots=True)
class _Block:
    """Pairs of benchmarks that the same models have. `pairs` index `columns`."""

    rows: Ints
    columns: list[int]
    pairs: tuple[Ints, Ints]


def correlations(frame: Frame, progress: Progress) -> list[Correlation]:
    """Give the plain correlations, with p-values corrected as one family."""
    family = CorrelationFamily()
    blocks = list(_blocks(frame, list(range(len(frame.benchmarks))), None))
    alike: dict[int, list[_Block]] = defaultdict(list)
    for block in blocks:
        alike[len(block.rows)].append(block)
    batches = [
        same[start : start + _BATCH]
        for same in alike.values()
        for start in range(0, len(same), _BATCH)
    ]

    def work(batch: list[_Block]) -> list[Correlation]:
        found = [c for block in batch for c in _correlate(frame, block, None)]
        p_values = iter(_p_values(frame, batch, family))
        return [c if c.value is None else replace(c, p_value=next(p_values)) for c in found]

    found = _side_by_side(work, batches, partial(progress, "Correlating"))
    tested = [(n, c) for n, c in enumerate(found) if c.p_value is not None]
    facts = np.array([(c.value, c.n, c.p_value) for _, c in tested], dtype=np.float64).reshape(
        -1, 3
    )
    adjusted = family.adjusted(facts[:, 0], facts[:, 1].astype(np.int64), facts[:, 2])
    for (n, correlation), p_value in zip(tested, adjusted.tolist(), strict=True):
        found[n] = replace(correlation, p_adjusted=p_value)
    return _in_order(found, frame)


def partial_correlations(
    frame: Frame, capability: str, progress: Progress, *, rerank: bool
) -> list[Correlation]:
    """Correlate the scores and the outcomes with capability held fixed."""
    names = set(frame.names("score", "criterion"))
    columns = [n for n, benchmark in enumerate(frame.benchmarks) if benchmark.name in names]
    control = _Control(capability, frame.columns([capability])[:, 0], rerank)
    blocks = list(_blocks(frame, columns, ~np.isnan(control.values)))
    found = _side_by_side(
        lambda batch: [c for block in batch for c in _correlate(frame, block, control)],
        [blocks[start : start + _BATCH] for start in range(0, len(blocks), _BATCH)],
        partial(progress, "Holding capability fixed"),
    )
    return _in_order(found, frame)


def _side_by_side(
    work: Callable[[list[_Block]], list[Correlation]],
    batches: list[list[_Block]],
    report: Callable[[int, int], None],
) -> list[Correlation]:
    """Work on each core, as NumPy lets go of the interpreter, and count the pairs done."""
    total = sum(len(block.pairs[0]) for batch in batches for block in batch)
    found: list[Correlation] = []
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        report(0, total)
        for some in pool.map(work, batches):
            found += some
            report(len(found), total)
    finally:
        pool.shutdown(cancel_futures=True)
    return found


def _p_values(frame: Frame, batch: list[_Block], family: CorrelationFamily) -> list[float]:
    """Test the defined pairs of some blocks with equally many rows, in their order."""
    rows = len(batch[0].rows)
    if rows < 3:
        return []
    found: list[float] = []
    places: list[int] = []
    lone: list[Floats] = []
    for block in batch:
        vectors = centred_ranks(frame.values[:, block.columns][block.rows])
        pairs = np.array(block.pairs)
        pairs = pairs[:, np.count_nonzero(vectors, axis=1)[pairs].min(axis=0) > 0]
        if pairs.shape[1] > 2 * len(block.columns):
            (firsts, i), (seconds, j) = (np.unique(side, return_inverse=True) for side in pairs)
            found += family.test(vectors[firsts], vectors[seconds], (i, j)).tolist()
        else:  # These share too little, and are tested with those of the other blocks.
            places += range(len(found), len(found) + pairs.shape[1])
            found += [math.nan] * pairs.shape[1]
            lone.append(vectors[pairs])
    if places:
        left, right = np.concatenate(lone, axis=1)
        for place, p_value in zip(places, family.test(left, right).tolist(), strict=True):
            found[place] = p_value
    return found


def leave_out(labels: Ints) -> tuple[Ints, Bools]:
    """Give each label that occurs, and the rows that remain without it."""
    present = np.unique(labels)
    return present, labels != present[:, None]


@dataclass(frozen=True, slots=True)
class _Control:
    name: str
    values: Floats
    rerank: bool


def _in_order(found: list[Correlation], frame: Frame) -> list[Correlation]:
    position = {benchmark.name: n for n, benchmark in enumerate(frame.benchmarks)}
    return sorted(found, key=lambda c: (position[c.x], position[c.y]))


def _blocks(frame: Frame, columns: list[int], usable: Bools | None) -> Iterator[_Block]:
    """Gather the benchmarks that have the same gaps, so that a full table is one block."""
    present = (
        ~np.isnan(frame.values) if usable is None else ~np.isnan(frame.values) & usable[:, None]
    )
    alike: dict[bytes, list[int]] = defaultdict(list)
    for column in columns:
        alike[present[:, column].tobytes()].append(column)
    for first, second in combinations_with_replacement(alike.values(), 2):
        rows = np.flatnonzero(present[:, first[0]] & present[:, second[0]])
        if first is not second:
            left, right = np.indices((len(first), len(second))).reshape(2, -1)
            yield _Block(rows, first + second, (left, right + len(first)))
        elif len(first) > 1:
            left, right = np.triu_indices(len(first), 1)
            yield _Block(rows, first, (left, right))


def _correlate(frame: Frame, block: _Block, control: _Control | None) -> Iterator[Correlation]:
    rows, (left, right) = block.rows, block.pairs
    count, controls = len(rows), int(control is not None)
    values = frame.values[:, block.columns][rows]
    method = "spearman" if control is None else "partial-spearman" + "-reranked" * control.rerank

    def blank(number: int, reason: str | None) -> Correlation:
        pair = sorted(block.columns[side[number]] for side in (left, right))
        x, y = sorted((frame.benchmarks[n] for n in pair), key=lambda b: _ORDER[b.role])
        names = [control.name] if control else []
        return Correlation(
            x.name,
            y.name,
            names,
            count,
            None,
            None,
            None,
            method,
            validity=_validity(x, y),
            reason=reason,
        )

    def matrices(keep: Bools) -> Floats:
        if control is not None:
            scores = rank_scores(values, keep, control.values[rows], rerank=control.rerank)
        elif (keep.sum(axis=1) == count - 1).all():
            return without_each_row(values, keep.argmin(axis=1))
        else:
            scores = rank_scores(values, keep)
        return scores @ scores.transpose(0, 2, 1)

    def rhos(keep: Bools) -> Floats:
        step = max(1, _CHUNK_NUMBERS // (len(block.columns) * max(count, len(block.columns))))
        chunks = (keep[start : start + step] for start in range(0, len(keep), step))
        products = [matrices(chunk)[:, left, right] for chunk in chunks]
        return np.asarray(np.clip(np.concatenate(products), -1, 1))

    if count < 3 + controls:
        yield from (
            blank(n, f"only {count} of the models have both scores") for n in range(len(left))
        )
        return
    whole = rhos(everyone(count))[0]
    defined = ~np.isnan(whole)
    by_model = by_group = None
    if count > 3 + controls:
        by_model = _Without(rhos(leave_out(rows)[1]), whole, [frame.models[row] for row in rows])
    if frame.groups is not None:
        labels, keep = leave_out(frame.groups[rows])
        members = [int(np.argmax(frame.groups == label)) for label in labels]
        redone = np.where((keep.sum(axis=1) >= 3 + controls)[:, None], rhos(keep), np.nan)
        by_group = _Without(
            redone, whole, [frame.organisations[m] or frame.models[m] for m in members]
        )

    for number, rho in enumerate(whole.tolist()):
        if not defined[number]:
            constant = "one of them is the same for all these models"
            yield blank(number, constant + ", or is capability itself" * controls)
            continue
        plain = limits = bonett_wright(rho, count, controls)
        reason = None if limits else f"an interval needs at least {4 + controls} models"
        if by_group is not None and plain:
            limits = clustered_limits(rho, count, by_group.redone[:, number], controls)
            reason = None if limits else "too few organisations remain when one is left out"
        low, high = limits or (None, None)
        yield replace(
            blank(number, reason),
            value=rho,
            low=low,
            high=high,
            unclustered=plain if by_group else None,
            without_a_model=by_model.summary(number) if by_model else None,
            without_an_organisation=by_group.summary(number) if by_group else None,
        )


class _Without:
    """A block's correlations, redone without each model or each organisation."""

    def __init__(self, redone: Floats, whole: Floats, names: list[str]) -> None:
        self.redone = redone
        self._names = names
        self._lowest, self._highest = np.fmin.reduce(redone), np.fmax.reduce(redone)
        # A removal that leaves a score constant has moved the correlation most of all.
        self._most = np.nan_to_num(np.abs(redone - whole), nan=3.0).round(12).argmax(axis=0)

    def summary(self, pair: int) -> LeftOut | None:
        lowest, highest = float(self._lowest[pair]), float(self._highest[pair])
        return (
            None if math.isnan(lowest) else LeftOut(lowest, highest, self._names[self._most[pair]])
        )


def _validity(x: Benchmark, y: Benchmark) -> Literal["convergent", "criterion"] | None:
    """Two instruments for one behaviour can only converge, even if one is held out."""
    if x.target and y.target and x.target.casefold() == y.target.casefold():
        return "convergent"
    return "criterion" if y.role == "criterion" and x.role != "criterion" else None
