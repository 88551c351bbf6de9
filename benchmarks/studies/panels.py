"""Correlations over a panel of models, and the reliability of their totals."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from assaymark.stats.interval import Bools, Floats, Ints
from assaymark.stats.items import split_half
from assaymark.stats.spearman import (
    bonett_wright,
    clustered_limits,
    clustered_zou,
    everyone,
    rank_scores,
    zou,
)
from studies.base import GAP, OURS, RATE, Figure, Limits, Run, Setting, limits_of

_FISHER = "Fisher's z"
_ORGANISATIONS = ((7, 5, 3, 2, 1), (5, 4, 3, 3, 2, 2, 1, 1), (8, 6, 5, 4, 4, 3, 3, 2, 2, 2, 1, 1))
_POPULATION = 400_000
_NOTE = "a note beside it"


def _draw(
    rng: np.random.Generator, samples: int, groups: Ints, links: tuple[float, ...], icc: float = 0
) -> Floats:
    """Draw samples by models by three scores, whose pairs 01, 02 and 12 have these correlations."""
    a, b, c = links
    own, common = (rng.normal(size=(samples, n, 3)) for n in (len(groups), groups.max() + 1))
    latent = np.sqrt(icc) * common[:, groups] + np.sqrt(1 - icc) * own
    return latent @ np.linalg.cholesky([[1, a, b], [a, 1, c], [b, c, 1]]).T


def _rhos(drawn: Floats, keep: Bools | None = None) -> Floats:
    """Give Spearman's correlation as pairs 01, 02 and 12, by samples, by subsets of the models."""
    samples, models, _ = drawn.shape
    columns = drawn.transpose(1, 0, 2).reshape(models, -1)
    scores = rank_scores(columns, everyone(models) if keep is None else keep)
    scores = scores.reshape(-1, samples, 3, models)
    return np.clip((scores[:, :, [0, 0, 1]] * scores[:, :, [1, 2, 2]]).sum(-1), -1, 1).T


def _spearman_of(pearson: float) -> float:
    return 6 / np.pi * np.arcsin(pearson / 2)


def _fisher(rhos: Floats, models: int) -> Limits:
    centre, half = np.arctanh(np.clip(rhos, -0.9999, 0.9999)), 1.96 / np.sqrt(models - 3)
    return np.tanh(centre - half), np.tanh(centre + half)


def _independent(first: Floats, second: Floats, models: int) -> Limits:
    half = 1.96 * np.sqrt(((1 - first**2) ** 2 + (1 - second**2) ** 2) / (models - 3))
    return first - second - half, first - second + half


def correlations(run: Run) -> Iterator[Setting]:
    """Normal scores, of which one may be cut into four grades."""
    figure = Figure("Spearman's correlation", GAP)
    for rng, models, link, tied in run.grid((5, 7, 12, 20, 41), (0, 0.5, 0.8), (False, True)):
        drawn = _draw(rng, run.samples(2000), np.arange(models), (link, 0, 0))
        truth = _spearman_of(link)
        if tied:
            whole = _draw(rng, 1, np.arange(_POPULATION), (link, 0, 0))
            for scores in (drawn, whole):
                scores[..., 1] = np.digitize(scores[..., 1], (-0.5, 0.2, 0.9))
            truth = link and np.corrcoef(rankdata(whole[0, :, :2], axis=0).T)[0, 1]
        rhos = _rhos(drawn)[0, :, 0]
        ours = limits_of(None if np.isnan(rho) else bonett_wright(rho, models) for rho in rhos)
        name = f"{models} models, r {link}" + ", ties" * tied
        yield Setting(figure, name, truth, {OURS: ours, _FISHER: _fisher(rhos, models)})


def _partial(drawn: Floats, rerank: bool) -> Floats:
    """Hold the third score fixed. The samples are stacked, each as a subset of the rows."""
    rows, keep = drawn.reshape(-1, 3), np.eye(len(drawn), dtype=bool).repeat(drawn.shape[1], axis=1)
    scores = rank_scores(rows[:, :2], keep, rows[:, 2], rerank=rerank)
    return np.clip((scores[:, 0] * scores[:, 1]).sum(-1), -1, 1)


def partials(run: Run) -> Iterator[Setting]:
    """Two scores that load on capability. The truth is the correlation of what is left of them."""
    loose = Figure("A partial correlation, scores loading up to 0.75 on capability", GAP)
    close = Figure("A partial correlation, scores loading 0.9", GAP, _NOTE)
    axes = (7, 12, 20, 41), (0.3, 0.6, 0.75, 0.9), (0, 0.5), (False, True)
    for rng, models, loading, link, rerank in run.grid(*axes):
        links = (loading**2 + (1 - loading**2) * link, loading, loading)
        drawn = _draw(rng, run.samples(2000), np.arange(models), links)
        rhos = np.concatenate(
            [_partial(drawn[n : n + 10], rerank) for n in range(0, len(drawn), 10)]
        )
        ours = limits_of(None if np.isnan(rho) else bonett_wright(rho, models, 1) for rho in rhos)
        name = f"{models} models, loading {loading}, r {link}" + ", reranked" * rerank
        limits = {OURS: ours, _FISHER: _fisher(rhos, models - 1)}
        yield Setting(close if loading > 0.75 else loose, name, _spearman_of(link), limits)


def contrasts(run: Run) -> Iterator[Setting]:
    """Two predictors of one outcome."""
    figure = Figure("A difference of correlations", (-2, 2))
    cases = ((0.6, -0.45, -0.3), (0.5, 0.5, 0.7), (0, 0, -0.5), (0.8, 0.4, 0.4))
    for rng, models, links in run.grid((7, 12, 20, 41), cases):
        rhos = _rhos(_draw(rng, run.samples(4000), np.arange(models), links))[..., 0]
        limits = {
            OURS: limits_of(zou(*three, models) for three in rhos.T.tolist()),
            "as if independent": _independent(*rhos[:2], models),
        }
        truth = _spearman_of(links[0]) - _spearman_of(links[1])
        yield Setting(figure, f"{models} models, r {links[0]} and {links[1]}", truth, limits)


def organisations(run: Run) -> Iterator[Setting]:
    """Models that resemble the others of their organisation."""
    one, two = (
        Figure("A correlation, with `--org`", GAP),
        Figure("A difference of correlations, with `--org`", (-2, 2)),
    )
    for rng, sizes, icc, link in run.grid(_ORGANISATIONS, (0, 0.4, 0.8), (0, 0.5)):
        groups, models = np.repeat(np.arange(len(sizes)), sizes), sum(sizes)
        keep = groups != np.arange(-1, len(sizes))[:, None]  # The first subset is everyone.
        rhos = _rhos(_draw(rng, run.samples(2000), groups, (link, 0, 0), icc), keep)
        name, truth = f"{models} models in {len(sizes)}, ICC {icc}, r {link}", _spearman_of(link)
        ours = limits_of(clustered_limits(rho[0], models, rho[1:]) for rho in rhos[0])
        yield Setting(one, name, truth, {OURS: ours, _FISHER: _fisher(rhos[0, :, 0], models)})
        ours = limits_of(
            clustered_zou(*three[:, 0], models, three[0, 1:] - three[1, 1:])
            for three in rhos.transpose(1, 0, 2)
        )
        usual = _independent(*rhos[:2, :, 0], models)
        yield Setting(two, name, truth, {OURS: ours, "as if independent": usual})


def _chances(
    rng: np.random.Generator, shape: tuple[int, ...], *, tasks: int, spread: float, skewed: bool
) -> Floats:
    ability = 1 - rng.exponential(size=shape) if skewed else rng.normal(size=shape)
    return expit(spread * ability[..., None] + np.linspace(-2, 2, tasks))


def reliability(run: Run) -> Iterator[Setting]:
    """Yes-or-no results from a Rasch model, for new systems on the same tasks."""
    even = Figure("Split-half reliability, normal abilities", RATE)
    uneven = Figure("Split-half reliability, a few systems far behind", RATE, _NOTE)
    for rng, systems, tasks, spread, skewed in run.grid(
        (3, 5, 10, 41), (10, 100), (0.4, 1.2), (False, True)
    ):
        chances = partial(_chances, rng, tasks=tasks, spread=spread, skewed=skewed)
        everybody = chances((20_000,))
        means = everybody.mean(0)
        total = everybody.sum(1).var() + (everybody * (1 - everybody)).sum(1).mean()
        truth = tasks / (tasks - 1) * (1 - (means * (1 - means)).sum() / total)
        drawn = chances((run.samples(2000), systems))
        ours = limits_of(map(split_half, (rng.random(drawn.shape) < drawn).astype(float)))
        name = f"{systems} systems, {tasks} tasks, SD {spread}"
        yield Setting(uneven if skewed else even, name, truth, {OURS: ours})
