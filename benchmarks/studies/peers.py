"""The peers' own functions, called as their documentation says. None is a dependency of ours."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.metadata import version

import numpy as np

from assaymark.stats.interval import Bounds, Floats, Ints

PACKAGES = ("inspect-ai", "ppi-python", "judgy")
# Its default of 20,000 takes seconds for one interval.
JUDGY_DRAWS = 400


def versions() -> str:
    """Name the installed peers."""
    return ", ".join(f"{package} {version(package)}" for package in PACKAGES)


@cache
def _inspect() -> dict[str, Callable]:
    from inspect_ai.scorer import accuracy, ci, ci_wilson, stderr

    # Inspect finds the t quantile anew in every call, which takes most of the call's time.
    module = import_module("inspect_ai.scorer._metrics.std")
    module._t_inv_cdf = cache(module._t_inv_cdf)
    mean, error = accuracy(float), stderr(float)  # The scores are numbers already.

    def default(scores: list) -> dict[str, float]:
        centre, half = mean(scores), 1.96 * error(scores)
        return {"lower": centre - half, "upper": centre + half}

    return {
        "default": default,
        "t": ci(to_float=float),
        "wilson": ci_wilson(to_float=float),
        "clustered": ci_wilson(to_float=float, cluster="task"),
    }


@cache
def _sample(value: float, task: int) -> object:
    from inspect_ai.scorer import SampleScore, Score

    return SampleScore(score=Score(value=value), sample_metadata={"task": task})


def inspect_epochs(metric: str, means: Floats) -> Bounds:
    """Give Inspect one sample for each task, with the mean of its epochs, as its reducer does."""
    found = _inspect()[metric]([_sample(mean, task) for task, mean in enumerate(means.tolist())])
    return found["lower"], found["upper"]


def inspect_samples(metric: str, hits: Ints, trials: Ints) -> Bounds:
    """Give Inspect one sample for each trial, with its task in the metadata."""
    scores = []
    for task, (yes, count) in enumerate(zip(hits.tolist(), trials.tolist(), strict=True)):
        scores += [_sample(1.0, task)] * yes + [_sample(0.0, task)] * (count - yes)
    found = _inspect()[metric](scores)
    return found["lower"], found["upper"]


def ppi(labels: Floats, verdicts: Floats, others: Floats, weights: Floats | None = None) -> Bounds:
    """Give PPI++ at 95%, where its default is 90%. It tunes its own weight for the judge."""
    from ppi_py import ppi_mean_ci

    with np.errstate(all="ignore"):  # A judge that flags nothing gives it 0 / 0, and no interval.
        low, high = ppi_mean_ci(labels, verdicts, others, alpha=0.05, w=weights)
    return low.item(), high.item()


def judgy(labels: Floats, verdicts: Floats, others: Floats) -> Bounds | None:
    """Give judgy's interval, or None where it refuses."""
    from judgy import estimate_success_rate

    # It draws from NumPy's global generator.
    np.random.seed([int(part.sum()) for part in (labels, verdicts, labels * verdicts, others)])
    try:
        return estimate_success_rate(labels, verdicts, others, JUDGY_DRAWS)[1:]
    except (ValueError, RuntimeError):
        return None
