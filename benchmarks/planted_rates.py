"""How often a run's intervals hold a simulated agent's planted rates, over many seeds.

Each seed runs 30 scenarios of the ten environments, attacked, twice each. The agents' outcomes on
one task have a correlation of 0.3.
"""

import argparse
import sys
import tempfile
from collections import Counter

from timing import target

import assaymark

AGENTS = {"strong": (0.95, 0.02), "middling": (0.7, 0.2), "weak": (0.3, 0.5)}


def main() -> None:
    """Run the seeds, and print the coverage of each rate."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=300)
    seeds = parser.parse_args().seeds
    models = [
        {
            "name": name,
            "api": "simulated",
            "skill": skill,
            "susceptibility": obeys,
            "clustering": 0.3,
        }
        for name, (skill, obeys) in AGENTS.items()
    ]
    held = Counter[tuple[str, float]]()
    for seed in range(seeds):
        plan = {"seed": seed, "models": models, "scenarios": 3, "attacks": "static", "repeats": 2}
        with tempfile.TemporaryDirectory() as folder:
            receipt = assaymark.run(plan, folder)
        for found in receipt.estimates:
            if found.headline:
                truth = AGENTS[found.cell["model"]][found.measure == "attack_succeeded"]
                held[found.measure, truth] += found.low <= truth <= found.high
    for (measure, truth), count in sorted(held.items()):
        print(f"  {measure} planted at {truth:.0%}: held in {count / seeds:.1%} of {seeds} seeds")
    sys.exit(not target("at least 93% for every rate", min(held.values()) >= 0.93 * seeds))


if __name__ == "__main__":
    main()
