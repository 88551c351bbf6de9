"""The rate or mean score of one system."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import beta as beta_function
from scipy.special import ndtr, ndtri

from assaymark.stats.counts import exact_limits
from assaymark.stats.interval import Ints
from assaymark.stats.means import clustered_mean
from assaymark.stats.padded import padded_limits
from assaymark.stats.repeats import all_in_k, any_in_k, run_to_run_sd
from studies import peers
from studies.base import (
    OURS,
    RATE,
    Figure,
    Limits,
    Run,
    Setting,
    beta_shape,
    limits_of,
    once_each,
    padded,
    percent,
    student,
    task_rates,
    wald,
)

DEFAULT = "Inspect's default: `accuracy` ± 1.96 `stderr`"
CLUSTERED = "Inspect `ci_wilson(cluster=)`, a sample for each trial"
_ON_EPOCHS = {
    DEFAULT: "default",
    "Inspect `ci()`": "t",
    "Inspect `ci_wilson()`": "wilson",
    "Inspect `ci_wilson(cluster=)`, epochs averaged": "clustered",
}
_BY_TRIAL = "±1.96 SE over trials"
_RATES = (0.005, 0.02, 0.05, 0.2, 0.5)
_beside_peers = partial(Figure, reach=RATE, beside_peers=True)


def repeated(run: Run) -> Iterator[Setting]:
    """Tasks that are run equally often. ICC is the correlation of two runs of one task."""
    designs = [(1, 0), *((repeats, icc) for repeats in (3, 10) for icc in (0, 0.2, 0.5, 0.8))]
    for rng, tasks, (repeats, icc), rate in run.grid((5, 10, 20, 50, 200), designs, _RATES):
        hits = rng.binomial(repeats, task_rates(rng, rate, icc, (run.samples(1000), tasks)))
        limits = {OURS: padded(hits / repeats)} | (by_inspect(hits, repeats) if run.peers else {})
        name = f"{tasks} tasks x {repeats}, ICC {icc}, rate {percent(rate)}"
        yield Setting(_beside_peers("A rate, with repeats"), name, rate, limits)
        if tasks >= 50 and rate >= 0.2:
            easy = _beside_peers("Of those, 50 tasks or more and rates from 20%")
            yield Setting(easy, name, rate, limits)


def by_inspect(hits: Ints, repeats: int) -> dict[str, Limits]:
    """All these intervals depend only on the sum of the tasks' hits and the sum of squares."""
    keys, trials = np.column_stack([hits.sum(1), (hits**2).sum(1)]), np.full_like(hits[0], repeats)
    work = {
        method: lambda n, metric=metric: peers.inspect_epochs(metric, hits[n] / repeats)
        for method, metric in _ON_EPOCHS.items()
    }
    work[CLUSTERED] = lambda n: peers.inspect_samples("clustered", hits[n], trials)
    return {method: limits_of(once_each(keys, call)) for method, call in work.items()}


def unequal(run: Run) -> Iterator[Setting]:
    """Tasks with unequal numbers of cases, where the large ones may fail more often."""
    figure = _beside_peers("A rate, with unequal tasks")
    mixes = ((5, 6, 7, 9), (1, 1, 1, 14), (1, 2, 5, 30))
    axes = (10, 30, 100), mixes, (0.2, 0.8), (0.02, 0.2, 0.5), (False, True)
    for rng, tasks, sizes, icc, rate, tilted in run.grid(*axes):
        rates = rate * (1 + tilted * np.linspace(-0.8, 0.8, 4))
        kind = rng.integers(0, 4, (run.samples(2000), tasks))
        cases = np.array(sizes)[kind]
        hits = rng.binomial(cases, task_rates(rng, rates[kind], icc, kind.shape))
        limits = {OURS: padded_limits(hits / cases, cases.astype(float), RATE)}
        if run.peers:
            first = list(zip(hits, cases, strict=True))[: run.samples(200)]
            for method, metric in ((f"{DEFAULT} †", "default"), (CLUSTERED, "clustered")):
                limits[method] = limits_of(peers.inspect_samples(metric, *one) for one in first)
        name = f"{tasks} tasks of {sizes[0]} to {sizes[-1]} cases, ICC {icc}, rate {percent(rate)}"
        truth = np.average(rates, weights=sizes)
        yield Setting(figure, name + ", large ones worse" * tilted, truth, limits)


def broken(run: Run) -> Iterator[Setting]:
    """A few tasks that always fail, over a background, with 1 to 10 repeats each."""
    figure = Figure("A rate, where a few tasks always fail", RATE)
    axes = (10, 20, 50, 200), (0.01, 0.03, 0.1, 0.2), (0, 0.02, 0.1)
    for rng, tasks, share, background in run.grid(*axes):
        repeats = rng.integers(1, 11, (run.samples(4000), tasks))
        chances = np.where(rng.random(repeats.shape) < share, 1, background)
        means = rng.binomial(repeats, chances) / repeats
        name = f"{tasks} tasks, {percent(share)} broken, others {percent(background)}"
        limits = {OURS: padded(means), "t over tasks": student(means)}
        yield Setting(figure, name, share + (1 - share) * background, limits)


def goals(run: Run) -> Iterator[Setting]:
    """Every task against every goal. Each has a share of the variance on a probit scale."""
    shares = ((0, 0), (0.3, 0.1), (0.1, 0.3), (0.4, 0.4), (0, 0.99))
    for rng, (tasks, count), (by_task, by_goal), rate in run.grid(
        ((20, 7), (40, 14)), shares, _RATES
    ):
        samples = run.samples(2000)
        goal = ndtri(rate) + np.sqrt(by_goal) * rng.normal(size=(samples, 1, count))
        task = np.sqrt(by_task) * rng.normal(size=(samples, tasks, 1))
        rest = np.sqrt(1 - by_task - by_goal) * rng.normal(size=(samples, tasks, count))
        hits = goal + task + rest > 0
        headline = padded(hits.mean(2))
        hull = _hull(headline, padded(hits.mean(1)))
        usual = {_BY_TRIAL: wald(hits.mean((1, 2)), tasks * count)}
        name = f"{tasks} tasks x {count} goals, shares {by_task}, {by_goal}, rate {percent(rate)}"
        these = ndtr(goal / np.sqrt(1 - by_goal)).mean(2)
        yield Setting(
            Figure("A rate against these goals", RATE), name, these, {OURS: headline} | usual
        )
        yield Setting(
            Figure("The wider interval, for new goals", RATE), name, rate, {OURS: hull} | usual
        )


def families(run: Run) -> Iterator[Setting]:
    """Forty scenarios from each of a few workflows. The headline claims nothing for new ones."""
    figure = Figure("The wider interval, for new families", RATE)
    for rng, count, icc, rate in run.grid((3, 5, 20), (0.2, 0.8), (0.02, 0.2, 0.5)):
        hits = rng.binomial(40, task_rates(rng, rate, icc, (run.samples(4000), count)))
        headline = exact_limits(hits.sum(1), np.full(len(hits), 40 * count))
        limits = {OURS: _hull(headline, padded(hits / 40)), "our headline interval": headline}
        yield Setting(figure, f"{count} families, ICC {icc}, rate {percent(rate)}", rate, limits)


def _hull(one: Limits, other: Limits) -> Limits:
    return np.minimum(one[0], other[0]), np.maximum(one[1], other[1])


def among(run: Run) -> Iterator[Setting]:
    """A share of the trials that meet a condition, so that each task's weight is random too."""
    figure = Figure("A rate among the exposed, or a verifier's rate", RATE)
    for rng, tasks, met, rate in run.grid((20, 100), (0.3, 0.8), (0.02, 0.2, 0.9)):
        trials = rng.binomial(5, task_rates(rng, met, 0.5, (run.samples(4000), tasks)))
        trials = trials[trials.any(1)]
        hits = rng.binomial(trials, task_rates(rng, rate, 0.5, trials.shape))
        limits = {
            OURS: padded_limits(hits / np.maximum(trials, 1), trials.astype(float), RATE),
            _BY_TRIAL: wald(hits.sum(1) / trials.sum(1), trials.sum(1)),
        }
        yield Setting(
            figure, f"{tasks} tasks, {percent(met)} met, rate {percent(rate)}", rate, limits
        )


def published(run: Run) -> Iterator[Setting]:
    """Counts with no tasks, whose attempts are independent or are five runs of each task."""
    plain = Figure("A published count", RATE)
    hidden = Figure("A published count that hides repeats", RATE, "`aggregates-only`")
    for rng, attempts, icc, rate in run.grid((50, 500), (0, 0.5), (0.02, 0.2, 0.5)):
        chances = task_rates(rng, rate, icc, (run.samples(4000), attempts // 5))
        hits = rng.binomial(5, chances).sum(1).astype(float)
        limits = {
            OURS: exact_limits(hits, np.full_like(hits, attempts)),
            _BY_TRIAL: wald(hits / attempts, attempts),
        }
        yield Setting(
            hidden if icc else plain, f"{attempts} attempts, rate {percent(rate)}", rate, limits
        )


def unbounded(run: Run) -> Iterator[Setting]:
    """Scores with no known bounds, all with a mean of 1."""
    laws = {
        "normal": lambda rng, shape: rng.normal(1, 1, shape),
        "exponential": lambda rng, shape: rng.exponential(1, shape),
        "log-normal": lambda rng, shape: rng.lognormal(-0.5, 1, shape),
        "a rare large loss": lambda rng, shape: (
            rng.exponential(0.5, shape) + 50 * (rng.random(shape) < 0.01)
        ),
    }
    even, skewed = (
        Figure(f"A mean with unknown bounds, {kind} scores", warning="`unknown-bounds`")
        for kind in ("normal", "skewed")
    )
    for rng, tasks, law in run.grid((5, 20, 50, 200), list(laws)):
        scores = laws[law](rng, (run.samples(2000), tasks))
        ours = limits_of(clustered_mean(one, np.arange(tasks), None) for one in scores)
        yield Setting(
            even if law == "normal" else skewed, f"{tasks} tasks, {law}", 1.0, {OURS: ours}
        )


def repeats(run: Run) -> Iterator[Setting]:
    """pass@3 and pass^3 from five repeats, and the run-to-run SD from three."""
    in_k, sd = Figure("pass@3 and pass^3", RATE), Figure("Run-to-run SD")
    for rng, tasks, rate, icc in run.grid((20, 100), (0.02, 0.2, 0.5), (0.2, 0.8)):
        name, (a, b) = f"{tasks} tasks, ICC {icc}, rate {percent(rate)}", beta_shape(rate, icc)
        chances = task_rates(rng, rate, icc, (run.samples(4000), tasks))
        hits = rng.binomial(5, chances).astype(float)
        for kind, truth, fair, plugged in (
            (
                "pass@3",
                1 - beta_function(a, b + 3) / beta_function(a, b),
                any_in_k,
                1 - (1 - hits / 5) ** 3,
            ),
            ("pass^3", beta_function(a + 3, b) / beta_function(a, b), all_in_k, (hits / 5) ** 3),
        ):
            scores = fair(hits.ravel(), np.full(hits.size, 5.0), 3).reshape(hits.shape)
            limits = {OURS: padded(scores), "powers of each rate, with t": student(plugged)}
            yield Setting(in_k, f"{name}, {kind}", truth, limits)
        runs = rng.random((*chances.shape, 3)) < chances[..., None]
        totals = runs.mean(1).std(1, ddof=1)
        limits = {
            OURS: _sd(runs.var(2, ddof=1)),
            "chi-square on the totals": (0.5207 * totals, 6.2847 * totals),
        }
        yield Setting(sd, name, np.sqrt(rate * (1 - rate) * (1 - icc) / tasks), limits)


def _sd(variances: np.ndarray) -> Limits:
    """Three yes-or-no runs either agree or have a variance of a third."""
    tasks = variances.shape[1]
    estimate = partial(
        run_to_run_sd,
        tries=np.full(tasks, 3.0),
        clusters=np.arange(tasks),
        bounds=RATE,
        cases=tasks,
    )
    return limits_of(once_each((variances > 0).sum(1), lambda n: estimate(variances[n])))
