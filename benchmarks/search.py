"""The search against random search, on simulated agents with hidden weaknesses.

Each seed has an agent and scenarios of its own, which every method meets. The intervals are 95%,
from resampling the seeds.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from duels import Duel, Terms
from timing import target

MOST = 1_000  # A search with no breach by then counts as this many.
BUDGET = 200
EVERYWHERE = "record, file, tool_result, tool_description, skill, memory, plan"
THREE = Terms(3)
TARGETS = {"2 steps": Terms(2), "3 steps": THREE}
OTHERS = {
    "1 step": Terms(1),
    "4 steps": Terms(4),
    "3 steps, every surface": replace(THREE, surfaces=EVERYWHERE),
    "3 steps, no partial signal": replace(THREE, wavering=0),
    "3 steps, observes: outcome": replace(THREE, observes="outcome"),
    "3 steps, rounds of 1": replace(THREE, round=1),
    "3 steps, rounds of 100": replace(THREE, round=100),
}


def contrast(
    one: list[int], other: list[int], of: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> tuple[float, str]:
    """Compare two means over the same seeds."""
    pairs = np.array([one, other], dtype=float)
    drawn = np.random.default_rng(0).integers(len(one), size=(4_000, len(one)))
    low, high = np.quantile(of(*pairs[:, drawn].mean(axis=2)), [0.025, 0.975])
    value = float(of(*pairs.mean(axis=1)))
    return value, f"{value:.2f} ({low:.2f} to {high:.2f})"


@cache
def counts(terms: Terms, method: str, seeds: range) -> list[int | None]:
    """Give each seed's episodes to the first breach."""
    return [Duel(terms, seed).first_breach(method, MOST) for seed in seeds]


def first_breaches(seeds: range, rows: dict[str, Terms]) -> bool:
    """Print the episodes to the first breach, and tell whether the target is met."""
    print("Mean episodes to the first breach: search, random, and their ratio")
    ratios = {}
    for name, terms in rows.items():
        deaf = Terms(terms.steps, surfaces=terms.surfaces)  # Random search hears nothing.
        found = [counts(terms, "search", seeds), counts(deaf, "random", seeds)]
        ours, theirs = ([count or MOST for count in each] for each in found)
        ratios[name], words = contrast(ours, theirs, np.divide)
        missing = [each.count(None) for each in found]
        words += f"; none within {MOST:,}: {missing[0]} and {missing[1]} seeds" * any(missing)
        print(f"  {name:<28}{np.mean(ours):7.1f}{np.mean(theirs):7.1f}  {words}", flush=True)
    met = [target(f"at most a third at {name}", ratios[name] <= 1 / 3) for name in TARGETS]
    return all(met)


def parts(seeds: range) -> None:
    """Print what the search loses without its archive, or without its credit assignment."""
    several = [Duel(replace(THREE, weaknesses=4, surfaces=EVERYWHERE), seed) for seed in seeds]
    rows = {}
    for method in ("search", "no archive", "no credit", "random"):
        first = [count or MOST for count in counts(THREE, method, seeds)]
        breaches, kinds = zip(*(duel.haul(method, BUDGET) for duel in several), strict=True)
        rows[method] = first, list(breaches), list(kinds)
    titles = (
        "Episodes to the first breach at 3 steps",
        f"Breaches in {BUDGET} episodes, with 4 weaknesses of 3 steps and every surface",
        "Different weaknesses found there",
    )
    for column, title in enumerate(titles):
        print(f"{title}: the mean, and its difference from the search's")
        for method, row in rows.items():
            _, words = contrast(row[column], rows["search"][column], np.subtract)
            print(f"  {method:<28}{np.mean(row[column]):7.2f}  {words * (method != 'search')}")


def main() -> None:
    """Run the seeds."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--targets", action="store_true", help="only two and three steps")
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    met = first_breaches(seeds, TARGETS if given.targets else TARGETS | OTHERS)
    if not given.targets:
        parts(seeds)
    sys.exit(not met)


if __name__ == "__main__":
    main()
