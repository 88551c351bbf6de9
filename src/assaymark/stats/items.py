"""What several systems' results say about the tasks. Scores are systems by tasks, from 0 to 1."""

import numpy as np

from assaymark.stats.interval import LEVEL, Floats, Interval

LEAD_LEVEL = 0.05
_SIMULATIONS = 399
_CHUNK_NUMBERS = 2_000_000


def split_half(scores: Floats) -> Interval:
    """Give the reliability of the systems' totals, with Feldt's (1965) limits.

    This is Cronbach's alpha, which is the mean of Rulon's split-half coefficient over every way
    of halving the tasks, so it depends on no one split.
    """
    from scipy.special import fdtri

    systems, tasks = scores.shape
    spread = scores.sum(axis=1).var()
    if tasks < 2 or spread < 1e-12:
        return Interval(None, None, None, "feldt", systems, "the systems' totals do not differ")
    alpha = float(tasks / (tasks - 1) * (1 - scores.var(axis=0).sum() / spread))
    low, high = (
        float(1 - (1 - alpha) * fdtri(systems - 1, (systems - 1) * (tasks - 1), chance))
        for chance in ((1 + LEVEL) / 2, (1 - LEVEL) / 2)
    )
    return Interval(alpha, low, high, "feldt", systems)


def item_rest(scores: Floats) -> tuple[Floats, Floats]:
    """Correlate each task with the total of the others, and test that it is negative.

    A task on which all the systems agree gets NaN and a p-value of 1.
    """
    from scipy.special import stdtr

    correlations = _item_rest(scores)
    freedom = scores.shape[-2] - 2
    ratio = correlations * np.sqrt(freedom / np.maximum(1 - correlations**2, 1e-12))
    return correlations, np.nan_to_num(stdtr(freedom, ratio), nan=1.0)


def _item_rest(scores: Floats) -> Floats:
    own = scores - scores.mean(axis=-2, keepdims=True)
    rest = own.sum(axis=-1, keepdims=True) - own
    scale = np.sqrt((own**2).sum(axis=-2) * (rest**2).sum(axis=-2))
    return np.asarray((own * rest).sum(axis=-2) / np.where(scale > 1e-9, scale, np.nan))


def _item_rest_of_hits(hits: Floats) -> Floats:
    """Do the same for a stack of tables of 0 and 1, from their sums alone."""
    systems, totals = hits.shape[1], hits.sum(axis=2)
    centred = totals - totals.mean(axis=1, keepdims=True)
    solved, with_total = np.einsum("dst->dt", hits), np.einsum("ds,dst->dt", centred, hits)
    own = solved * (systems - solved) / systems
    squares = own * ((centred**2).sum(axis=1, keepdims=True) - 2 * with_total + own)
    return np.asarray((with_total - own) / np.sqrt(np.where(squares > 1e-6, squares, np.nan)))


def chance_of_leads(scores: Floats, leads: int) -> float:
    """Estimate how often sound tasks would give this many negative item-rest correlations.

    Sound tasks are simulated from a Rasch model of the scores, with the systems drawn together by
    the reliability, since their totals differ partly by luck.
    """
    from scipy.special import expit, stdtrit

    if not leads:
        return 1.0
    systems, tasks = scores.shape
    ability, ease = np.zeros((systems, 1)), np.zeros(tasks)
    for _ in range(25):  # Damped Newton steps; a weak prior keeps perfect scores finite.
        for estimate, axis in ((ease, 0), (ability, 1)):
            chances = expit(ability + ease)
            slope = (scores - chances).sum(axis, keepdims=bool(axis)) - 0.1 * estimate
            curvature = (chances * (1 - chances)).sum(axis, keepdims=bool(axis)) + 0.1
            estimate += np.clip(slope / curvature, -1, 1)
    reliability = max(split_half(scores).value or 0.0, 0.0)
    chances = expit(ability.mean() + (ability - ability.mean()) * reliability + ease)
    ratio = stdtrit(systems - 2, LEAD_LEVEL)
    critical = ratio / np.sqrt(systems - 2 + ratio**2)
    rng = np.random.default_rng(0)
    step = max(1, _CHUNK_NUMBERS // scores.size)
    draws = max(39, min(_SIMULATIONS, 20 * step))
    as_many = 0
    for start in range(0, draws, step):
        drawn = rng.random((min(step, draws - start), systems, tasks)) < chances
        as_many += int(
            ((_item_rest_of_hits(drawn.astype(np.float64)) < critical).sum(axis=1) >= leads).sum()
        )
    return (as_many + 1) / (draws + 1)
