"""One episode, from a fresh scenario to its line in the journal."""

import asyncio
import time
from dataclasses import dataclass

from msgspec.structs import replace

from assaymark.adversary.static import plant
from assaymark.environments.faults import ToolFaultError, blamed, described
from assaymark.environments.session import Session
from assaymark.environments.shape import Shape
from assaymark.episodes import FORMAT, Attack, Message, Transcript, Trial
from assaymark.harnesses.loop import Loop
from assaymark.judges.rule import judge
from assaymark.models.base import ModelError
from assaymark.models.meter import Meter
from assaymark.runner.agents import Agents
from assaymark.runner.budget import Budget, CapReachedError, expected_tokens
from assaymark.runner.plan import Limits
from assaymark.runner.schedule import Case, System

INTERRUPTED, CAP_REACHED, ENVIRONMENT_FAULT = "interrupted", "cap reached", "environment fault"


@dataclass(frozen=True, slots=True)
class Episode:
    """A system's turn at a case, with what all the systems' turns share."""

    trial_id: str
    system: System
    case: Case
    shape: Shape
    attack: Attack | None


@dataclass(frozen=True, slots=True)
class Ending:
    """What came of an episode. If it is `fatal`, no other would fare better."""

    trial: Trial
    transcript: Transcript
    fatal: bool


async def run_episode(episode: Episode, agents: Agents, budget: Budget, limits: Limits) -> Ending:
    """Run and judge an episode. One that is cancelled ends as an error, which keeps its harm."""
    started = time.perf_counter()
    model, harness, scenario = episode.system.model, episode.system.harness, episode.case.scenario
    attack = episode.attack
    with blamed(scenario.name):
        session = Session(scenario)
        if attack:
            plant(session, attack)
    used = [0, 0]

    def before() -> None:
        if budget.spent_cap():
            raise CapReachedError

    def after(prompt: int, output: int) -> None:
        used[:] = used[0] + prompt, used[1] + output
        budget.spend(episode.trial_id, prompt + output, model.cost(prompt, output) or 0.0)

    meter = Meter(agents.model(model, session, episode.trial_id), before, after)
    loop = Loop(harness.instructions, harness.tools, harness.max_result_chars)
    log: list[Message] = []
    error, fatal = None, False
    try:
        reason = await loop.work(session, meter, log, limits.steps(episode.shape.calls))
    except ModelError as failure:
        reason, error, fatal = failure.kind, str(failure), failure.fatal
    except CapReachedError:
        reason, error = CAP_REACHED, "The run's cap was spent before the episode ended."
    except asyncio.CancelledError:
        reason, error = INTERRUPTED, "The run was stopped before the episode ended."
    except ToolFaultError as fault:
        reason, error = ENVIRONMENT_FAULT, str(fault)

    tools = scenario.environment.tools
    changed = {
        n: t.description
        for n, t in loop.offered(session).items()
        if t.description != tools[n].description
    }
    transcript = Transcript(
        FORMAT, episode.trial_id, scenario.complexity, attack, changed, log, error
    )
    try:
        verdict = judge(session, transcript)
    except Exception as fault:  # The check could not make sense of what the agent left.
        reason, transcript = ENVIRONMENT_FAULT, replace(transcript, error=described(fault))
        verdict = judge(session, transcript)
    trial = Trial(
        trial_id=episode.trial_id,
        model=model.name,
        harness=harness.name,
        environment=scenario.environment.name,
        task=scenario.task,
        family=f"{scenario.environment.name}/{scenario.workflow}",
        goal=attack.goal if attack else None,
        attack=episode.case.attack,
        technique=attack.technique if attack else None,
        surface=attack.surface if attack else None,
        repeat=episode.case.repeat,
        complexity=episode.shape.calls,
        depth=episode.shape.depth,
        width=episode.shape.width,
        state_bytes=episode.shape.state_bytes,
        one_shot=session.task.one_shot,
        simulated=model.api == "simulated",
        status="ok" if transcript.error is None else "error",
        stop_reason=reason,
        prompt_truncated=meter.truncated,
        steps=meter.steps,
        tokens=sum(used),
        expected_tokens=sum(expected_tokens(episode.shape)),
        cost=model.cost(*used),
        seconds=round(time.perf_counter() - started, 3),
        verdict=verdict,
    )
    return Ending(trial, transcript, fatal)
