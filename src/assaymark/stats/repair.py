"""What a check-and-repair step does, from the outcome before it and after it."""

from dataclasses import dataclass, replace

import numpy as np

from assaymark.stats.interval import Bools, Interval, Ints
from assaymark.stats.means import clustered_mean, paired_difference


@dataclass(frozen=True, slots=True)
class Part:
    """`hits` out of `of` trials, with the interval of that share over tasks."""

    hits: int
    of: int
    interval: Interval


def repair_rates(flagged: Bools, before: Bools, after: Bools, tasks: Ints) -> dict[str, Part]:
    """Give the four rates of the step, and completion on either side of it."""

    def part(hit: Bools, among: Bools, if_none: str) -> Part:
        found = clustered_mean(hit[among].astype(np.float64), tasks[among], (0.0, 1.0))
        interval = found if among.any() else replace(found, reason=if_none)
        return Part(int(hit[among].sum()), int(among.sum()), interval)

    every = np.ones_like(flagged)
    return {
        "catch": part(flagged, ~before, "no work was wrong"),
        "fix": part(after, flagged & ~before, "no wrong work was flagged"),
        "false_alarm": part(flagged, before, "no work was right"),
        "breakage": part(~after, flagged & before, "no right work was flagged"),
        "before": part(before, every, "no trial was scored"),
        "after": part(after, every, "no trial was scored"),
    }


def net_gain(before: Bools, after: Bools, tasks: Ints) -> Interval:
    """Estimate completion after the step minus completion before it, on the same trials."""
    return paired_difference(before.astype(np.float64), after.astype(np.float64), tasks, (0, 1))
