"""What a study is given, and what it gives back."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from assaymark.stats.interval import Bounds, Floats, Interval
from assaymark.stats.padded import padded_limits
from assaymark.stats.student import student_limits

OURS = "assaymark"
TARGET = 0.93
RATE, GAP = (0.0, 1.0), (-1.0, 1.0)

# The lower and the upper limit for each sample, or NaN where a method gave none.
Limits = tuple[Floats, Floats]


@dataclass(frozen=True, slots=True)
class Run:
    """How thoroughly to simulate.

    Attributes:
        scale: Multiplies each study's own number of samples.
        every: Take only one setting in so many.
        peers: Run the peers too, which must then be installed.
    """

    scale: float = 1.0
    every: int = 1
    peers: bool = False

    def samples(self, full: int) -> int:
        return max(2, round(full * self.scale))

    def grid(self, *axes: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
        """Give each setting after a generator of its own, so that none depends on another."""
        settings = list(product(*axes))
        chosen = np.random.default_rng(0).permutation(len(settings))[:: self.every]
        for number in np.sort(chosen):
            yield (
                np.random.default_rng(zlib.crc32(repr(settings[number]).encode())),
                *settings[number],
            )


@dataclass(frozen=True, slots=True)
class Figure:
    """A row of the table.

    Attributes:
        name: What is estimated.
        reach: The values that it can take. Limits are cut to them before a width is measured.
        warning: How the receipt warns, if the interval is known to fall short here.
        beside_peers: It belongs in the table of peers.
    """

    name: str
    reach: Bounds = (-np.inf, np.inf)
    warning: str = ""
    beside_peers: bool = False


@dataclass(frozen=True, slots=True)
class Score:
    """How one method did in one setting."""

    samples: int
    answered: int
    held: int
    width: float

    @classmethod
    def of(cls, limits: Limits, truth: float | Floats, reach: Bounds) -> "Score":
        """Score limits. With a second axis they are a family, which must hold all at once."""
        low, high = (np.reshape(limit, (len(limit), -1)) for limit in limits)
        answered = ~np.isnan(low + high).any(axis=1)
        held = ((low <= truth + 1e-9) & (truth - 1e-9 <= high)).all(axis=1)
        widths = (np.clip(high, *reach) - np.clip(low, *reach))[answered]
        width = float(widths.mean()) if answered.any() else np.nan
        return cls(len(low), int(answered.sum()), int(held.sum()), width)

    @property
    def coverage(self) -> float:
        """The share of the intervals given that held the truth."""
        return self.held / self.answered

    @property
    def error(self) -> float:
        """Its standard error, after Agresti and Coull, so that none of 100 still has one."""
        share = (self.held + 2) / (self.answered + 4)
        return (share * (1 - share) / (self.answered + 4)) ** 0.5


@dataclass(frozen=True, slots=True)
class Setting:
    """One point of a grid, with each method's limits on the same samples."""

    figure: Figure
    name: str
    truth: float | Floats
    limits: dict[str, Limits]


Study = Callable[[Run], Iterator[Setting]]


@dataclass(slots=True)
class Results:
    """Scores by figure, method and setting."""

    scores: dict[Figure, dict[str, dict[str, Score]]] = field(default_factory=dict)

    def add(self, settings: Iterable[Setting]) -> "Results":
        for one in settings:
            for method, limits in one.limits.items():
                found = self.scores.setdefault(one.figure, {}).setdefault(method, {})
                found[one.name] = Score.of(limits, one.truth, one.figure.reach)
        return self

    def shortfalls(self) -> list[str]:
        """Name the settings in which we miss the target and the receipt gives no warning."""
        return [
            f"{figure.name}: {score.coverage:.1%} with {name}"
            for figure, methods in self.scores.items()
            for name, score in methods[OURS].items()
            if not figure.warning and score.answered and score.coverage < TARGET
        ]


def limits_of(found: Iterable[Interval | Bounds | None]) -> Limits:
    """Gather the results of an estimator that takes one sample at a time."""
    pairs = [(one.low, one.high) if hasattr(one, "low") else one or (None, None) for one in found]
    low, high = np.array(pairs, dtype=np.float64).T
    return low, high


def once_each(keys: np.ndarray, work: Callable[[int], Any]) -> list[Any]:
    """Give `work(n)` for each sample, but call it once for all that share a row of `keys`.

    The keys must be all that the result depends on.
    """
    _, firsts, index = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    found = [work(int(first)) for first in firsts]
    return [found[n] for n in index.ravel()]


def padded(scores: Floats, bounds: Bounds = RATE) -> Limits:
    """Give our limits for tasks of equal weight."""
    return padded_limits(scores, np.ones_like(scores), bounds)


def student(scores: Floats) -> Limits:
    """Give the t interval for tasks of equal weight."""
    return student_limits(scores, np.ones_like(scores))


def wald(rate: Floats, trials: Floats | int) -> Limits:
    """Give a rate plus and minus 1.96 standard errors, taking trials as independent."""
    half = 1.96 * np.sqrt(rate * (1 - rate) / trials)
    return rate - half, rate + half


def percentiles(draws: Floats) -> Limits:
    """Give bootstrap limits from samples by draws."""
    low, high = np.quantile(draws, [0.025, 0.975], axis=1)
    return low, high


def beta_shape(rate: float | Floats, icc: float) -> tuple[Any, Any]:
    """Give the Beta of task rates that has this mean and this correlation within a task."""
    return rate * (1 / icc - 1), (1 - rate) * (1 / icc - 1)


def task_rates(
    rng: np.random.Generator, rate: float | Floats, icc: float, shape: tuple[int, ...]
) -> Floats:
    """Draw each task's own rate."""
    return rng.beta(*beta_shape(rate, icc), shape) if icc else np.full(shape, rate)


def percent(share: float) -> str:
    """Write a setting's rate."""
    return f"{100 * share:g}%"
