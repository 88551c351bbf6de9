"""A score against complexity, at four levels."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, ndtri

from assaymark.stats.contrasts import Profiles, slope_weights
from assaymark.stats.interval import Floats
from studies.base import OURS, Figure, Run, Setting, limits_of, percent

SLOPE = slope_weights(np.log2([2.0, 8.0, 32.0, 128.0]))
CHANGE = np.array([-1.0, 0.0, 0.0, 1.0])
DESIGNS = ("same tasks", "advantage", "different tasks", "overlapping tasks")
_FIGURES = {
    Figure("A curve's slope"): SLOPE,
    Figure("A curve's change"): CHANGE,
    Figure("A curve's figure at production"): np.array([0.0, 0.5, 0.5, 0.0]),
}
_STATIC = 0.1


def draw(
    rng: np.random.Generator, design: str, tasks: int, repeats: int, truth: Floats
) -> Profiles:
    """Simulate tasks that differ both in how weak they are and in their own slope."""
    tilt = np.linspace(-1, 1, 4)
    own = 0.6 * rng.normal(size=(tasks, 1)) + 0.4 * rng.normal(size=(tasks, 1)) * tilt
    rest = np.sqrt(1 - 0.36 - 0.16 * tilt**2)

    def run(rates: Floats) -> Floats:
        return rng.binomial(repeats, ndtr((ndtri(rates) + own) / rest)) / repeats

    paired = design == "advantage"
    scores = run(truth + _STATIC) - run(np.full(4, _STATIC)) if paired else run(truth)
    task, level = np.indices(scores.shape)
    kept = np.ones(scores.shape, dtype=bool)
    if design == "different tasks":
        kept = task % 4 == level
    elif design == "overlapping tasks":  # Levels whose weights have one sign share their tasks.
        kept = task % 2 == level // 2
    return Profiles.of(scores[kept], task[kept], level[kept], (-1.0 * paired, 1.0))


def curves(run: Run) -> Iterator[Setting]:
    """Each way in which the levels can share tasks."""
    ends = ((0.005, 0.02), (0.02, 0.17), (0.1, 0.1), (0.3, 0.6))
    for rng, design, tasks, repeats, (first, last) in run.grid(DESIGNS, (8, 20, 100), (1, 5), ends):
        truth = np.linspace(first, last, 4)
        # Few tasks give limits so wide that few samples show them to hold.
        samples = run.samples(400 if tasks == 100 else 150)
        drawn = [draw(rng, design, tasks, repeats, truth) for _ in range(samples)]
        name = f"{design}, {tasks} x {repeats}, {percent(first)} to {percent(last)}"
        for figure, weights in _FIGURES.items():
            ours = limits_of(profiles.contrast(weights) for profiles in drawn)
            yield Setting(figure, name, weights @ truth, {OURS: ours})
