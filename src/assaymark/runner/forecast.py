"""What a plan would take, without running it."""

from dataclasses import dataclass

from assaymark.runner.budget import expected_tokens
from assaymark.runner.plan import Plan
from assaymark.runner.schedule import Schedule
from assaymark.text import listed


@dataclass(frozen=True, slots=True)
class Forecast:
    """The size of a run, for agents that follow the reference solutions with one call a reply.

    Attributes:
        episodes: Exactly how many there are.
        settled: Those that its folder holds already. The estimates are for the whole run.
        systems: Models times harnesses.
        tasks: Scenarios over all the environments.
        requests: To all the models.
        tokens: Prompt and output together.
        cost: None unless every model has prices.
        warnings: Limits that would cut the run short.
    """

    episodes: int
    settled: int
    systems: int
    tasks: int
    requests: int
    tokens: int
    cost: float | None
    warnings: list[str]


def forecast(plan: Plan, schedule: Schedule, settled: int) -> Forecast:
    """Measure one scenario of each workflow at each level, and multiply."""
    requests = prompt = output = 0
    for block in schedule.blocks.values():
        cases = block.scenarios * len(block.attacks) * plan.repeats
        tokens = expected_tokens(block.shape)
        requests += cases * (block.shape.calls + 1)
        prompt += cases * tokens[0]
        output += cases * tokens[1]
    systems, limits = len(schedule.systems), plan.limits
    costs = [system.model.cost(prompt, output) for system in schedule.systems]
    cost = None if None in costs else sum(filter(None, costs))
    total = systems * (prompt + output)
    warnings = []
    if limits.tokens and total > limits.tokens:
        warnings.append(
            f"limits.tokens would stop it about {limits.tokens / total:.0%} of the way."
        )
    if limits.cost and cost and cost > limits.cost:
        warnings.append(f"limits.cost would stop it about {limits.cost / cost:.0%} of the way.")
    if limits.max_steps and limits.max_steps < max(plan.complexity):
        warnings.append(
            f"With limits.max_steps at {limits.max_steps}, only an agent that makes several calls "
            f"in a reply can finish at complexity {max(plan.complexity)}."
        )
    if unmetered := sorted({s.harness.name for s in schedule.systems if not s.metered}):
        warnings.append(f"Without proxy: true, no cap can count the tokens of {listed(unmetered)}.")
    tasks = schedule.tasks
    return Forecast(
        schedule.episodes, settled, systems, tasks, systems * requests, total, cost, warnings
    )
