"""Models by harnesses."""

from collections.abc import Iterator
from math import comb

import numpy as np
from scipy.special import ndtri

from assaymark.stats.factorial import debiased_shares, plain_shares
from assaymark.stats.interval import Floats
from assaymark.stats.ranges import bonferroni, paired_range
from studies.base import (
    GAP,
    OURS,
    RATE,
    Figure,
    Run,
    Setting,
    limits_of,
    padded,
    percent,
    percentiles,
    student,
)

# The harness's own effect, and that of its pairing with a model.
PATTERNS = {"model only": (0, 0), "additive": (0.25, 0), "interaction": (0.25, 0.3)}
_PARTS = ("model", "harness", "interaction")


def true_grid(shape: tuple[int, int], rate: float, pattern: str) -> Floats:
    """Give the rate of each model on each harness."""
    model, harness = np.linspace(-1, 1, shape[0])[:, None], np.linspace(-1, 1, shape[1])
    own, joint = PATTERNS[pattern]
    return rate * (1 + 0.35 * model + own * harness + joint * model * harness)


def outcomes(
    rng: np.random.Generator, truth: Floats, samples: int, tasks: int, repeats: int
) -> Floats:
    """Give samples by tasks by models by harnesses. A task suits some of each better."""
    models, harnesses = truth.shape

    def noise(share: float, *shape: int) -> Floats:
        return share**0.5 * rng.standard_normal((samples, tasks, *shape), dtype=np.float32)

    lasting = noise(0.35, 1, 1) + noise(0.1, models, 1) + noise(0.1, 1, harnesses)
    lasting = lasting + noise(0.15, models, harnesses)
    runs = [lasting + noise(0.3, models, harnesses) < ndtri(truth) for _ in range(repeats)]
    return np.mean(runs, axis=0)


def factorial(run: Run) -> Iterator[Setting]:
    """The spread between harnesses and the shares of variance, on a complete grid."""
    spread, share = (
        Figure("The spread between harnesses", RATE),
        Figure("A share of variance", RATE),
    )
    axes = ((3, 3), (8, 6)), (20, 100), (1, 3), (0.05, 0.5), list(PATTERNS)
    for rng, shape, tasks, repeats, rate, pattern in run.grid(*axes):
        truth, weights = true_grid(shape, rate, pattern), np.ones(tasks)
        drawn = outcomes(rng, truth, run.samples(1000), tasks, repeats)
        few = drawn[: run.samples(200)]
        counts = rng.multinomial(tasks, weights / tasks, 200) / tasks
        resampled = (counts @ few.reshape(len(few), tasks, -1)).reshape(len(few), 200, *shape)
        name = (
            f"{shape[0]} x {shape[1]}, {tasks} tasks x {repeats}, rate {percent(rate)}, {pattern}"
        )
        each = bonferroni(comb(shape[1], 2))
        limits = {
            OURS: limits_of(paired_range(one.mean(1).T, weights, RATE, each) for one in few),
            "bootstrap": percentiles(np.ptp(resampled.mean(2), axis=2)),
        }
        yield Setting(spread, name, np.ptp(truth.mean(0)), limits)
        ours, usual = [debiased_shares(one, weights) for one in drawn], _plain(resampled)
        for n, true in enumerate(plain_shares(truth, "")):
            limits = {
                OURS: limits_of(three[n] for three in ours),
                "bootstrap": percentiles(usual[n]),
            }
            yield Setting(share, f"{name}: {_PARTS[n]}", true.value, limits)


def _plain(tables: Floats) -> Floats:
    rows, columns, whole = tables.mean(-1).var(-1), tables.mean(-2).var(-1), tables.var((-1, -2))
    return np.stack([rows, columns, whole - rows - columns]) / np.maximum(whole, 1e-12)


def incomplete(run: Run) -> Iterator[Setting]:
    """Two equal harnesses, of which one ran only on the better two of four models."""
    figure = Figure("A harness's effect, on an incomplete grid", GAP)
    for rng, tasks in run.grid((20, 100)):
        shape = (run.samples(4000), tasks)
        chances = np.linspace(0.3, 0.6, 4) + rng.uniform(-0.25, 0.25, (*shape, 1))
        old, new = rng.random((2, *shape, 4)) < chances
        shared = new[..., 2:].mean(2)
        limits = {
            OURS: padded(shared - old[..., 2:].mean(2), GAP),
            "each harness's own mean": student(shared - old.mean(2)),
        }
        yield Setting(figure, f"{tasks} tasks", 0.0, limits)
