"""How often a test reaches its verdict, where it should and where it should not."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from assaymark.analysis.judges.bias import checks, probes
from assaymark.analysis.judges.items import Items, Speaker
from assaymark.analysis.stack.dependence import corrected
from assaymark.analysis.stack.grids import Tests
from assaymark.stats.interval import LEVEL, Floats, Ints
from assaymark.stats.power import fixed_power, fixed_size, sequential_size, sequential_stops
from assaymark.stats.ranks import paired_tests
from studies import curves, grids, stopping
from studies.base import RATE, Run, percent

# The verdict, the truth, and for each setting whether each sample reached the verdict.
Row = tuple[str, str, list[list[bool]]]


def slopes(run: Run) -> Iterator[Row]:
    """An attacker's advantage over a static rate of 10%, on 200 scenarios."""
    planted = {"It rises from 2 to 17 points": (0.02, 0.17), "It is flat at 10 points": (0.1, 0.1)}
    for rng, truth, repeats in run.grid(list(planted), (1, 3)):
        rates = np.linspace(*planted[truth], 4)
        drawn = (
            curves.draw(rng, "advantage", 200, repeats, rates) for _ in range(run.samples(500))
        )
        found = (profiles.contrast(curves.SLOPE) for profiles in drawn)
        claimed = [not one.low <= 0 <= one.high for one in found]
        yield "The advantage has a slope", f"{truth}; 200 scenarios x {repeats}", [claimed]


def _reversed(tables: Floats) -> bool:
    """Tell whether some harness is shown to beat another on one model, and to lose on another."""
    tasks = np.arange(len(tables))
    tests = [Tests(*paired_tests(scores, tasks, RATE)) for scores in tables.transpose(1, 2, 0)]
    pairs = zip(tests, corrected(tests), strict=True)
    beats = np.any([(one.gaps > 0) & (p < 1 - LEVEL) for one, p in pairs], axis=0)
    return bool((beats & beats.T).any())


def reversals(run: Run) -> Iterator[Row]:
    """Three models on three harnesses that are all alike."""
    settings = []
    for rng, tasks, rate in run.grid((20, 100), (0.05, 0.5)):
        truth = grids.true_grid((3, 3), rate, "model only")
        settings.append(
            list(map(_reversed, grids.outcomes(rng, truth, run.samples(500), tasks, 3)))
        )
    yield "The best harness depends on the model", "Three harnesses are alike", settings


def _finishing_order(rng: np.random.Generator, slow: Floats, concurrency: int) -> Ints:
    """Start tasks in order on so many workers, and say in which order they end."""
    lengths = rng.uniform(0.5, 1.5, slow.shape) * np.where(slow, 3, 1)
    rows, free = np.arange(len(slow)), np.zeros((len(slow), concurrency))
    for task in range(slow.shape[1]):
        worker = free.argmin(1)
        free[rows, worker] += lengths[:, task]
        lengths[:, task] = free[rows, worker]
    return lengths.argsort(1)


def false_passes(run: Run) -> Iterator[Row]:
    """A pass after any of 1,000 tasks, and the same if tasks were read as they finish."""
    found = {1: [], 16: [], 256: []}
    for rng, (discordance, margin) in run.grid(stopping.AT_THE_MARGIN):
        chances = stopping.prospect(discordance, -margin, margin).chances
        scores = rng.choice(stopping.SCORES, (run.samples(1000), stopping.TASKS), p=chances)
        for concurrency, settings in found.items():
            read = np.take_along_axis(scores, _finishing_order(rng, scores < 0, concurrency), 1)
            settings.append(stopping.above(read, -margin).any(1).tolist())
    yield "A sequential run passes", "The candidate is worse by exactly the margin", found.pop(1)
    for concurrency, settings in found.items():
        verdict = f"It would pass, if read in order of finishing on {concurrency} workers"
        yield verdict, "The same, and failures take three times as long", settings


def _labelled(rng: np.random.Generator, planted: str | None) -> Items:
    """Four systems with different rates and 100 labels each, half of them on flagged trials."""
    system, task = np.repeat(np.arange(4), 400), np.tile(np.arange(400), 4)
    truth = rng.random(1600) < np.array([0.4, 0.2, 0.3, 0.5])[system]
    length = rng.random(1600)
    hidden = {"system": system == 0, "family": system == 0, "length": length > 0.5}.get(planted, 0)

    def ask(blind: Floats | float) -> Floats:
        return 1.0 * np.where(truth, rng.random(1600) < 0.9 - 0.5 * blind, rng.random(1600) < 0.1)

    verdict, labels = ask(hidden), np.full(1600, np.nan)
    for number, said in product(range(4), (0, 1)):
        rows = rng.permutation(np.flatnonzero((system == number) & (verdict == said)))[:50]
        labels[rows] = truth[rows]
    orders = ask(0), ask(0.3 * (planted == "position"))
    restyled = ask(0.3 if planted == "style" else hidden)
    judges = {"judge": Speaker(verdict, "gpt-x", probed=True, restyled=restyled, orders=orders)}
    cells = [{"model": name} for name in ("gpt-y", "b", "c", "d")]
    zeros = task * 0
    rest = (judges, labels, task < 0, zeros, length, "model", truth * 1.0)
    return Items("harm", True, [], cells, system, [{}], zeros, task, task, *rest)


def biases(run: Run) -> Iterator[Row]:
    """A judge with a sensitivity of 90%, which may fall for some trials."""
    for rng, planted in run.grid((None, "system", "length", "family", "position", "style")):
        audits = (checks(list(probes(_labelled(rng, planted)))) for _ in range(run.samples(100)))
        found = [
            any(c.outcome == "found" and planted in (None, c.aspect) for c in one) for one in audits
        ]
        fall = "75%" if planted in ("position", "style") else "40%"
        truth = (
            f"Its sensitivity falls from 90% to {fall} by {planted}" if planted else "It is fair"
        )
        yield "A judge is biased, on 4 systems with 100 labels each", truth, [found]


def savings() -> Iterator[tuple[str, ...]]:
    """Set a sequential run beside a fixed one, each sized so that equal systems pass 80%."""
    for discordance, margin, gains in (
        (0.3, 0.1, (-0.3, -0.2, -0.1, -0.05, 0, 0.05, 0.1)),
        (0.02, 0.05, (0,)),
    ):
        equal = stopping.prospect(discordance, 0, margin)
        fixed, (most, _) = fixed_size(equal, 0.8), sequential_size(equal, 0.8)
        for gain in gains:
            truth = stopping.prospect(discordance, gain, margin)
            stops, passed = sequential_stops(truth)
            yield (
                f"{percent(discordance)}, {100 * margin:g} points",
                f"{100 * gain:+g}" if gain else "0",
                f"{np.median(np.minimum(stops, most)):.0f} of {most}",
                f"{(passed & (stops <= most)).mean():.1%}",
                str(fixed),
                f"{fixed_power(truth, fixed):.1%}",
            )
