"""The quantile of a Beta distribution.

`scipy.special.betaincinv` gives the same, and the tests hold this to it. It is written out because
it is all that a plain audit needs of SciPy, which takes a quarter of that audit's time to load.
"""

import math
from functools import lru_cache

_MAX_STEPS = 100
_MAX_TERMS = 50_000
_TINY = 1e-300
_CLOSE = 3e-4
_LEAST_FOR_GUESS, _FAR_TAIL = 2, 1e-3


@lru_cache(maxsize=4096)  # Small cells repeat: 0 of 2, 0 of 10.
def beta_quantile(a: float, b: float, chance: float) -> float:
    """Give the point below which Beta(a, b) lies with this chance.

    Newton's method runs on the logarithm of the distribution function against the logit. That is
    concave, so the method converges from any start, and nothing underflows in a far tail.
    Near the root it takes Halley's step, which cubes the error, so one or two steps mostly do.
    """
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    logit = _start(a, b, chance)
    for _ in range(_MAX_STEPS):
        log_x, log_rest = _log_expit(logit), _log_expit(-logit)
        log_density = a * log_x + b * log_rest - log_beta
        x = math.exp(log_x)
        if x < (a + 1) / (a + b + 2):
            log_below = log_density + math.log(_fraction(a, b, x) / a)
        else:
            above = math.exp(log_density) * _fraction(b, a, math.exp(log_rest)) / b
            log_below = math.log(max(1 - above, _TINY))
        slope = math.exp(log_density - log_below)
        step = (log_below - math.log(chance)) * math.exp(log_below - log_density)
        bend = step * (a - (a + b) * x - slope) / 2
        if abs(step) * max(slope, 10.0) < _CLOSE:
            return math.exp(_log_expit(logit - step / (1 - bend)))
        logit -= step / (1 - bend) if abs(bend) < 0.1 else step
    return math.exp(_log_expit(logit))


def _start(a: float, b: float, chance: float) -> float:
    """Guess the logit, which is nearly normal, from its first four cumulants (Cornish-Fisher)."""
    if min(a, b) < _LEAST_FOR_GUESS or not _FAR_TAIL < chance < 1 - _FAR_TAIL:
        return math.log(a / b)
    p, q = 1 / (a - 0.5), 1 / (b - 0.5)
    mean, variance = math.log(q / p) + (p * p - q * q) / 24, p + q - (p**3 + q**3) / 12
    skew, excess = (q * q - p * p) / variance**1.5, 2 * (p**3 + q**3) / variance**2
    z = _normal_quantile(chance)
    z += skew * (z * z - 1) / 6 + excess * (z**3 - 3 * z) / 24 - skew**2 * (2 * z**3 - 5 * z) / 36
    return mean + z * math.sqrt(variance)


@lru_cache
def _normal_quantile(chance: float) -> float:
    z = 0.0
    for _ in range(12):
        below = math.erfc(-z / math.sqrt(2)) / 2
        z -= (below - chance) * math.sqrt(2 * math.pi) * math.exp(z * z / 2)
    return z


def _log_expit(logit: float) -> float:
    return min(logit, 0.0) - math.log1p(math.exp(-abs(logit)))


def _fraction(a: float, b: float, x: float) -> float:
    """Evaluate the incomplete Beta function's continued fraction (DLMF 8.17.22), after Lentz."""
    lower = 1 / (1 - (a + b) * x / (a + 1) or _TINY)
    value, upper, m = lower, 1.0, 0.0
    for _ in range(_MAX_TERMS):
        m += 1.0
        middle = a + m + m
        part = m * (b - m) * x / ((middle - 1.0) * middle)
        lower = 1.0 / (1.0 + part * lower or _TINY)
        upper = 1.0 + part / upper or _TINY
        value *= upper * lower
        part = (a + m) * (a + b + m) * x / (middle * (middle + 1.0))
        lower = 1.0 / (1.0 - part * lower or _TINY)
        upper = 1.0 - part / upper or _TINY
        change = upper * lower
        value *= change
        if -1e-15 < change - 1.0 < 1e-15:
            break
    return value
