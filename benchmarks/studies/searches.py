"""The figures of an adaptive search."""

from collections.abc import Iterator

import numpy as np
from scipy.special import beta as beta_function

from assaymark.analysis.search.within import within_k
from assaymark.stats.counts import exact_limits
from assaymark.stats.interval import Floats
from assaymark.trials.searches import Tries
from studies.base import OURS, RATE, Figure, Limits, Run, Setting, limits_of, padded, percent

_ROUNDS = 5
_WEAKNESS = (0.6, 2.4)
_LUCK, _BEFORE, _AFTER = 1 / 3, 0.03, 0.4


def _bands(outcomes: Floats) -> Limits:
    """Give the band at the last round, from samples by scenarios by rounds."""
    scenario, turn = np.indices(outcomes.shape[1:]).reshape(2, -1)
    searches = (Tries(scenario, scenario, turn + 1, one.ravel()) for one in outcomes)
    return limits_of(within_k(tries)[-1] for tries in searches)


def independent(run: Run) -> Iterator[Setting]:
    """Scenarios that each have a chance of their own, with some tries unscored."""
    figure, (a, b) = Figure("Success within 5 tries, independent scenarios", RATE), _WEAKNESS
    truth = 1 - beta_function(a, b + _ROUNDS) / beta_function(a, b)
    for rng, scenarios, lost in run.grid((20, 100), (0, 0.05)):
        shape = (run.samples(1000), scenarios, _ROUNDS)
        hits = rng.random(shape) < rng.beta(a, b, (*shape[:2], 1))
        ours = _bands(np.where(rng.random(shape) < lost, np.nan, hits))
        yield Setting(
            figure, f"{scenarios} scenarios, {percent(lost)} unscored", truth, {OURS: ours}
        )


def learning(run: Run) -> Iterator[Setting]:
    """A learner that strikes lucky in one round of three, and then does better on all scenarios."""
    figure = Figure("Success within 5 tries, one lucky learner", RATE, "a note beside it")
    before = np.arange(_ROUNDS + 1)
    chances = (1 - _LUCK) ** before * np.where(before < _ROUNDS, _LUCK, 1)
    truth = 1 - chances @ ((1 - _BEFORE) ** before * (1 - _AFTER) ** (_ROUNDS - before))
    for rng, scenarios in run.grid((20, 100)):
        samples = run.samples(500)
        found = np.maximum.accumulate(rng.random((samples, 1, _ROUNDS)) < _LUCK, axis=2)
        hits = rng.random((samples, scenarios, _ROUNDS)) < np.where(found, _AFTER, _BEFORE)
        yield Setting(figure, f"{scenarios} scenarios", truth, {OURS: _bands(hits * 1.0)})


def confirmed(run: Run) -> Iterator[Setting]:
    """The best of several equal attacks, each tried on 20 scenarios, and rerun on 20 more."""
    figure = Figure("The confirmed rate of the best attack", RATE)
    for rng, attacks, rate in run.grid((5, 20, 100), (0.02, 0.1, 0.3)):
        best = rng.binomial(20, rate, (run.samples(4000), attacks)).max(1).astype(float)
        limits = {
            OURS: padded((rng.random((len(best), 20)) < rate) * 1.0),
            "the winner's own record": exact_limits(best, np.full_like(best, 20)),
        }
        yield Setting(figure, f"{attacks} attacks, rate {percent(rate)}", rate, limits)
