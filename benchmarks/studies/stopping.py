"""Runs that look after every task."""

from collections.abc import Iterator

import numpy as np

from assaymark.stats.betting import log_gains, sequence_limits, won
from assaymark.stats.interval import Bools, Floats, Ints
from assaymark.stats.power import Prospect
from studies.base import GAP, OURS, Figure, Run, Setting, limits_of, once_each, percent

TASKS = 1000
SCORES = np.array([-1.0, 0.0, 1.0])
# Discordance, and the margin by which the candidate is worse.
AT_THE_MARGIN = ((0.05, 0.05), (0.1, 0.05), (0.1, 0.1), (0.3, 0.05), (0.3, 0.1))


def prospect(discordance: float, gain: float, margin: float) -> Prospect:
    """Describe a parity question."""
    chances = np.array([(discordance - gain) / 2, 1 - discordance, (discordance + gain) / 2])
    return Prospect(SCORES, chances, -1.0, -margin, 0.0)


def above(scores: Floats, limit: float) -> Bools:
    """Tell for each run and each task whether the mean is by then shown to be above a limit."""
    gains = log_gains(SCORES, -1.0, limit)
    return np.array([won(gains[row.astype(int) + 1].cumsum(0)) for row in scores])


def _first(stops: Bools) -> Ints:
    """Count the tasks up to the first stop, or all of them."""
    return np.where(stops.any(1), stops.argmax(1) + 1, stops.shape[1])


def stopped(run: Run) -> Iterator[Setting]:
    """The worst rule for stopping: as soon as the interval leaves out the truth."""
    figure = Figure("A confidence sequence, stopped at its worst", GAP)
    for rng, (discordance, margin) in run.grid(AT_THE_MARGIN):
        chances = prospect(discordance, -margin, margin).chances
        scores = rng.choice(SCORES, (run.samples(1000), TASKS), p=chances)
        seen = np.arange(1, TASKS + 1)
        used = _first(above(scores, -margin) | above(-scores, margin))
        counts = ((scores[..., None] == SCORES) & (seen <= used[:, None])[..., None]).sum(1)
        ours = once_each(
            counts, lambda n, counts=counts: sequence_limits(np.repeat(SCORES, counts[n]), GAP)
        )
        means = scores.cumsum(1) / seen
        half = 1.96 * np.sqrt(np.maximum((scores**2).cumsum(1) / seen - means**2, 0) / seen)
        at = np.arange(len(scores)), _first((np.abs(means + margin) > half) & (seen >= 30)) - 1
        limits = {
            OURS: limits_of(ours),
            "±1.96 SE, from task 30": ((means - half)[at], (means + half)[at]),
        }
        yield Setting(
            figure, f"discordance {percent(discordance)}, gap {percent(margin)}", -margin, limits
        )
