"""How often the shipped 95% intervals hold the truth, over sizes and rates that evaluations have.

Beside each stands the usual choice on the same samples. The tests run this with fewer samples.
"""

import argparse
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from scipy.special import beta as beta_function
from scipy.special import ndtr, ndtri

from assaymark.stats.confusion import Confusion, metrics
from assaymark.stats.counts import unpaired_limits
from assaymark.stats.factorial import debiased_shares, plain_shares
from assaymark.stats.interval import Bools, Floats, Ints
from assaymark.stats.padded import padded_limits
from assaymark.stats.ranges import bonferroni, paired_range
from assaymark.stats.ranks import rank_ranges
from assaymark.stats.repeats import all_in_k, run_to_run_sd
from assaymark.stats.spearman import (
    bonett_wright,
    clustered_limits,
    everyone,
    rank_scores,
    spearman,
    zou,
)
from assaymark.stats.student import student_limits

Limits = tuple[Floats, Floats]
# For each setting of a grid: whether our interval held the truth, and whether the usual one did.
Grid = Callable[[np.random.Generator, int], Iterator[tuple[Bools, Bools]]]


def _holds(limits: Limits, truth: float) -> Bools:
    return (limits[0] <= truth) & (truth <= limits[1])


def _padded(scores: Floats, bounds: tuple[float, float] = (0, 1)) -> Limits:
    return padded_limits(scores, np.ones_like(scores), bounds)


def _wald(rate: Floats, trials: Floats | int) -> Limits:
    half = 1.96 * np.sqrt(rate * (1 - rate) / trials)
    return rate - half, rate + half


def _shape(rate: float, correlation: float) -> tuple[float, float]:
    """Give the Beta of task rates that has this mean and this correlation within a task."""
    return rate * (1 / correlation - 1), (1 - rate) * (1 / correlation - 1)


def rates(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """A rate, with repeats or unequal tasks (usual: 1.96 standard errors over trials)."""
    sizes = ([1], [5], [5, 6, 7, 9], [1, 1, 1, 14])
    for tasks, size, rate, correlation in product(
        (10, 30, 100), sizes, (0.01, 0.05, 0.2, 0.5), (0.2, 0.8)
    ):
        cases = rng.choice(size, (samples, tasks))
        hits = rng.binomial(cases, rng.beta(*_shape(rate, correlation), cases.shape))
        ours = padded_limits(hits / cases, cases.astype(float), (0, 1))
        yield _holds(ours, rate), _holds(_wald(hits.sum(1) / cases.sum(1), cases.sum(1)), rate)


def new_goals(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """A rate for new goals too (usual: 1.96 standard errors over trials)."""
    shares = ((0.3, 0.1), (0.1, 0.3), (0.0, 0.95))
    for (tasks, goals), (by_task, by_goal), rate in product(
        ((20, 7), (40, 14)), shares, (0.02, 0.2, 0.5)
    ):
        latent = (
            np.sqrt(by_task) * rng.normal(size=(samples, tasks, 1))
            + np.sqrt(by_goal) * rng.normal(size=(samples, 1, goals))
            + np.sqrt(1 - by_task - by_goal) * rng.normal(size=(samples, tasks, goals))
        )
        hits = latent < ndtri(rate)
        first, second = _padded(hits.mean(2)), _padded(hits.mean(1))
        hull = np.minimum(first[0], second[0]), np.maximum(first[1], second[1])
        yield _holds(hull, rate), _holds(_wald(hits.mean((1, 2)), tasks * goals), rate)


def differences(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """A paired difference (usual: paired t)."""
    for tasks, (wins, losses) in product(
        (10, 30, 100), ((0.02, 0), (0.1, 0.02), (0.15, 0.15), (0.4, 0.1))
    ):
        gaps = rng.choice([1.0, -1.0, 0.0], (samples, tasks), p=[wins, losses, 1 - wins - losses])
        usual = student_limits(gaps, np.ones_like(gaps))
        yield _holds(_padded(gaps, (-1, 1)), wins - losses), _holds(usual, wins - losses)


def pass_hat_3(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """pass^3 from 5 repeats (usual: each task's rate cubed, with t)."""
    for tasks, rate, correlation in product((20, 100), (0.2, 0.5, 0.9), (0.2, 0.8)):
        a, b = _shape(rate, correlation)
        hits = rng.binomial(5, rng.beta(a, b, (samples, tasks))).astype(float)
        truth = beta_function(a + 3, b) / beta_function(a, b)
        ours = _padded(all_in_k(hits.ravel(), np.full(hits.size, 5.0), 3).reshape(hits.shape))
        yield (
            _holds(ours, truth),
            _holds(student_limits((hits / 5) ** 3, np.ones_like(hits)), truth),
        )


def spreads(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """Run-to-run SD from 3 repeats (usual: the SD of the three totals, with chi-square)."""
    for tasks, rate, correlation in product((20, 100), (0.02, 0.5), (0.2, 0.8)):
        chances = rng.beta(*_shape(rate, correlation), (samples, tasks, 1))
        runs = rng.random((samples, tasks, 3)) < chances
        truth = np.sqrt(rate * (1 - rate) * (1 - correlation) / tasks)
        found = [
            run_to_run_sd(variances, np.full(tasks, 3.0), np.arange(tasks), (0, 1), cases=tasks)
            for variances in runs.var(2, ddof=1)
        ]
        ours = np.array([one.low for one in found]), np.array([one.high for one in found])
        sd = runs.mean(1).std(1, ddof=1)
        yield _holds(ours, truth), _holds((0.5207 * sd, 6.2847 * sd), truth)


def ranks(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """All the ranks at once (usual: the order of the estimates)."""
    for systems, gap in product((3, 10), (0.002, 0.05)):
        truth = np.arange(1, systems + 1)
        ease = ndtri(0.7 - gap * truth)[:, None] * np.sqrt(2) + rng.normal(
            size=(samples // 4, 1, 100)
        )
        scores = (rng.random(ease.shape) < ndtr(ease)).astype(float)
        found = [rank_ranges(one, np.arange(100), (0, 1)) for one in scores]
        ours = np.array([((one.best <= truth) & (truth <= one.worst)).all() for one in found])
        yield ours, (np.diff(scores.mean(2)) < 0).all(1)


def _grids(rng: np.random.Generator, samples: int) -> Iterator[tuple[Floats, Floats]]:
    """Give true grids of 3 models by 4 harnesses, each with samples by tasks of its outcomes."""
    model, harness = np.linspace(-1, 1, 3)[:, None], np.linspace(-1, 1, 4)
    for tasks, rate, (own, joint) in product(
        (20, 100), (0.05, 0.5), ((0, 0), (0.25, 0), (0.25, 0.3))
    ):
        truth = rate * (1 + 0.35 * model + own * harness + joint * model * harness)
        noise = sum(
            np.sqrt(share) * rng.normal(size=(samples, tasks, *shape))
            for share, shape in ((0.35, (1, 1)), (0.1, (3, 1)), (0.1, (1, 4)), (0.45, (3, 4)))
        )
        yield truth, (noise < ndtri(truth)).astype(float)


def _resampled(rng: np.random.Generator, outcomes: Floats) -> Floats:
    """Give the mean grids of 100 bootstrap draws of the tasks, for each sample."""
    tasks = outcomes.shape[1]
    weights = rng.multinomial(tasks, np.full(tasks, 1 / tasks), 100) / tasks
    return np.einsum("bt,stmh->sbmh", weights, outcomes, optimize=True)


def harness_spreads(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """The spread between harnesses (usual: the bootstrap)."""
    for truth, outcomes in _grids(rng, samples // 16):
        spread, weights = np.ptp(truth.mean(0)), np.ones(outcomes.shape[1])
        ours = [paired_range(one.mean(1).T, weights, (0, 1), bonferroni(6)) for one in outcomes]
        usual = np.quantile(np.ptp(_resampled(rng, outcomes).mean(2), axis=2), [0.025, 0.975], 1)
        yield _holds(tuple(np.array(ours).T), spread), _holds(tuple(usual), spread)


def variance_shares(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """The three shares of variance, where defined (usual: the bootstrap)."""
    for truth, outcomes in _grids(rng, samples // 4):
        shares = [share.value for share in plain_shares(truth, "")]
        found = [debiased_shares(one, np.ones(len(one))) for one in outcomes]
        ours = [
            share.low <= true <= share.high
            for three in found
            for share, true in zip(three, shares, strict=True)
            if share.low is not None
        ]
        drawn = _resampled(rng, outcomes)
        of_harness = drawn.mean(2).var(2) / np.maximum(drawn.var((2, 3)), 1e-12)
        yield np.array(ours), _holds(tuple(np.quantile(of_harness, [0.025, 0.975], 1)), shares[1])


def unpaired(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """A difference of two published rates (usual: 1.96 standard errors)."""
    for size, chances in product((20, 162), ((0.05, 0.01), (0.42, 0.35), (0.9, 0.2))):
        hits = rng.binomial(size, chances, (samples, 2)).astype(float)
        limits = [unpaired_limits(two[:, None], np.full((2, 1), size)) for two in hits]
        rates, truth = hits / size, chances[0] - chances[1]
        gap, half = rates[:, 0] - rates[:, 1], 1.96 * np.sqrt((rates * (1 - rates)).sum(1) / size)
        ours = tuple(np.array(limits)[:, :, 0, 1].T)
        yield _holds(ours, truth), _holds((gap - half, gap + half), truth)


def _panels(
    rng: np.random.Generator, samples: int, groups: Ints, links: Floats, shared: float
) -> Floats:
    """Draw models by benchmarks. `shared` is the part of the variance that an organisation has."""
    own, common = (
        rng.normal(size=(samples, n, len(links))) for n in (len(groups), groups.max() + 1)
    )
    latent = np.sqrt(shared) * common[:, groups] + np.sqrt(1 - shared) * own
    return latent @ np.linalg.cholesky(links).T


def _spearman_of(pearson: float) -> float:
    return 6 / np.pi * np.arcsin(pearson / 2)


def _fisher(rhos: Floats, models: int) -> Limits:
    centre, half = np.arctanh(np.clip(rhos, -0.9999, 0.9999)), 1.96 / np.sqrt(models - 3)
    return np.tanh(centre - half), np.tanh(centre + half)


def spearmans(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """Spearman over models (usual: Fisher's z)."""
    for models, link in product((5, 12, 41), (0.0, 0.5, 0.8)):
        drawn = _panels(rng, samples, np.arange(models), np.array([[1, link], [link, 1]]), 0.0)
        rhos = np.array([spearman(*one.T)[0] for one in drawn])
        low, high = np.array([bonett_wright(rho, models) for rho in rhos]).T
        truth = _spearman_of(link)
        yield _holds((low, high), truth), _holds(_fisher(rhos, models), truth)


def organisations(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """Spearman, with models in organisations (usual: Fisher's z)."""
    for sizes, shared, link in product(
        ((7, 5, 3, 2, 1), (6, 5, 4, 4, 3, 3, 2, 2, 1, 1)), (0.0, 0.8), (0.0, 0.5)
    ):
        groups = np.repeat(np.arange(len(sizes)), sizes)
        keep = np.vstack([groups >= 0, groups != np.arange(len(sizes))[:, None]])
        drawn = _panels(rng, samples, groups, np.array([[1, link], [link, 1]]), shared)
        rhos = np.array([spearman(*one.T, keep) for one in drawn])
        limits = [clustered_limits(one[0], len(groups), one[1:]) for one in rhos]
        low, high = np.array(limits).T
        truth = _spearman_of(link)
        yield _holds((low, high), truth), _holds(_fisher(rhos[:, 0], len(groups)), truth)


def contrasts(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """A difference of two correlations (usual: as if independent)."""
    for models, (first, second, between) in product(
        (7, 20), ((0.6, -0.45, -0.3), (0, 0, -0.5), (0.8, 0.4, 0.4))
    ):
        links = np.array([[1, first, second], [first, 1, between], [second, between, 1]])
        drawn = _panels(rng, samples, np.arange(models), links, 0.0)
        scores = np.concatenate([rank_scores(one, everyone(models)) for one in drawn])
        a, b, c = np.clip(scores @ scores.transpose(0, 2, 1), -1, 1)[:, [0, 0, 1], [1, 2, 2]].T
        low, high = np.array([zou(*three, models) for three in zip(a, b, c, strict=True)]).T
        half = 1.96 * np.sqrt(((1 - a**2) ** 2 + (1 - b**2) ** 2) / (models - 3))
        truth = _spearman_of(first) - _spearman_of(second)
        yield _holds((low, high), truth), _holds((a - b - half, a - b + half), truth)


def judges(rng: np.random.Generator, samples: int) -> Iterator[tuple[Bools, Bools]]:
    """F1, balanced accuracy and MCC (usual: the bootstrap)."""
    for items, rate, (recall, specificity) in product(
        (40, 200), (0.2, 0.5), ((0.7, 0.7), (0.97, 0.99))
    ):
        chances = np.array(
            [
                rate * recall,
                (1 - rate) * (1 - specificity),
                rate * (1 - recall),
                (1 - rate) * specificity,
            ]
        )
        tables = rng.multinomial(items, chances, samples // 4)
        tables = tables[(tables[:, [0, 3]] > 0).all(axis=1)]
        ours = [metrics(Confusion(*table.tolist())) for table in tables]
        resampled = _judge_metrics(
            rng.multinomial(items, tables[:, None] / items, (len(tables), 300))
        )
        for name, truth in _judge_metrics(chances).items():
            limits = np.array([(found[name].low, found[name].high) for found in ours]).T
            usual = np.quantile(resampled[name], [0.025, 0.975], axis=1)
            yield _holds(tuple(limits), truth), _holds(tuple(usual), truth)


def _judge_metrics(cells: Floats) -> dict[str, Floats]:
    tp, fp, fn, tn = np.moveaxis(cells + 1e-12, -1, 0)
    return {
        "f1": 2 * tp / (2 * tp + fp + fn),
        "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
    }


GRIDS: list[Grid] = [
    rates,
    new_goals,
    differences,
    pass_hat_3,
    spreads,
    ranks,
    harness_spreads,
    variance_shares,
    unpaired,
    spearmans,
    organisations,
    contrasts,
    judges,
]


def coverage(grid: Grid, samples: int) -> tuple[Floats, Floats]:
    """Give our coverage and the usual method's, for each setting of a grid."""
    shares = [
        (ours.mean(), usual.mean()) for ours, usual in grid(np.random.default_rng(0), samples)
    ]
    ours, usual = np.array(shares).T
    return ours, usual


def main() -> None:
    """Print the table that docs/methods.md shows."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=4_000)
    samples = parser.parse_args().samples
    print("| Figure | Settings | Worst | Mean | Worst of the usual choice |\n|---|---|---|---|---|")
    for grid in GRIDS:
        ours, usual = coverage(grid, samples)
        name = (grid.__doc__ or "").rstrip(".")
        print(
            f"| {name} | {len(ours)} | {ours.min():.1%} | {ours.mean():.1%} | {usual.min():.1%} |"
        )


if __name__ == "__main__":
    main()
