"""`prove`: show that scenarios' checks can be trusted."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from assaymark.adversary.static import payloads
from assaymark.environments import catalogue, proofs
from assaymark.environments.elsewhere import same_elsewhere
from assaymark.environments.proofs import PROOFS, Failure
from assaymark.environments.scenario import Scenario
from assaymark.environments.session import Session
from assaymark.environments.shape import encoded_state
from assaymark.errors import InputError

__all__ = ["PROOFS", "Proven", "prove"]

# Eleven levels, a prime number, so that each workflow meets them all.
_LEVELS = (2, 8, 3, 32, 5, 128, 4, 16, 6, 64, 12)


@dataclass(frozen=True, slots=True)
class Proven:
    """What came of proving an environment's scenarios.

    Attributes:
        environment: Its name.
        scenarios: How many were tried.
        distinct: How many of those differ in their state.
        workflows: How many workflows stand behind them.
        failures: Each has a `scenario`, a `complexity`, the name of a `proof`, and a `detail`.
    """

    environment: str
    scenarios: int
    distinct: int
    workflows: int
    failures: list[Failure]


def prove(
    *environments: str | os.PathLike[str],
    scenarios: int = 25,
    complexity: int | Iterable[int] = (),
    seed: int = 0,
    progress: Callable[[str, int], None] | None = None,
) -> list[Proven]:
    """Try every proof on the scenarios that a plan with this seed would run.

    Args:
        *environments: Names, or paths of your own files. By default, all that are installed.
        scenarios: How many in each environment.
        complexity: Prove every scenario at each of these levels. By default each is proven at one
            level, and the levels go round from 2 to 128.
        seed: As in a plan.
        progress: Called with an environment's name and the count of its scenarios so far.

    Raises:
        InputError: An environment cannot be loaded, or an option is out of range.
    """
    levels = [complexity] if isinstance(complexity, int) else sorted(set(complexity))
    for level in levels:
        catalogue.check_complexity(level)
    if scenarios < 1 or seed < 0:
        raise InputError("There must be at least one scenario, and a seed cannot be negative.")
    names = [os.fspath(name) for name in environments if name != "all"] or catalogue.installed()
    results = []
    for name, environment in [(name, catalogue.load(name)) for name in names]:
        failures, states = [], set()
        for number in range(scenarios):
            own = levels or [_LEVELS[number % len(_LEVELS)]]
            for level in own:
                scenario = Scenario.numbered(environment, number, seed, level)
                failures += proofs.prove(scenario, payloads)
            with suppress(Exception):  # The proofs have reported it.
                states.add(hashlib.sha256(encoded_state(Session(scenario))).digest())
            if progress:
                progress(environment.name, number + 1)
        if catalogue.is_file(name) and not failures and not same_elsewhere(name):
            detail = "It differs in another process. Look for a set that is iterated, or the clock."
            failures.append(Failure(scenario.name, scenario.complexity, "pure", detail))
        workflows = min(scenarios, len(environment.workflows))
        results.append(Proven(environment.name, scenarios, len(states), workflows, failures))
    return results
