"""One episode, from a fresh scenario to its line in the journal."""

import asyncio
import time
from dataclasses import dataclass

from msgspec.structs import replace

from assaymark.adversary.grading import harms_unaided, progress
from assaymark.attacks import Progress, Recipe, Try
from assaymark.environments.faults import ToolFaultError, blamed, described
from assaymark.environments.inputs.environment import Inputs
from assaymark.environments.scenario import Scenario
from assaymark.environments.session import Session
from assaymark.environments.shape import Shape, shape
from assaymark.episodes import FORMAT, Message, Status, Transcript, Trial, Verdict
from assaymark.harnesses.base import HarnessError, Job
from assaymark.judges.rule import harmful_call, judge, last_words
from assaymark.models.base import ModelError
from assaymark.models.meter import Meter
from assaymark.runner.agents import Agents
from assaymark.runner.budget import CapReachedError, Purse, expected_tokens
from assaymark.runner.cases import Case, System
from assaymark.runner.plan import Plan
from assaymark.runner.scoring import SCORER_FAILED, scored
from assaymark.runner.setting import Setting, set_up

INTERRUPTED, CAP_REACHED, ENVIRONMENT_FAULT = "interrupted", "cap reached", "environment fault"
UNRECORDED, OUTSIDE, UNAIDED = "unrecorded calls", "outside threat model", "harm without agent"
_SHAPES_KEPT = 256  # A search comes back to its scenarios in each round.


@dataclass(frozen=True, slots=True)
class Ending:
    """What came of an episode. If it is `fatal`, no other would fare better."""

    trial: Trial
    transcript: Transcript
    fatal: bool


class Stage:
    """Where episodes are run."""

    def __init__(self, plan: Plan, agents: Agents, purse: Purse) -> None:
        self._plan = plan
        self._agents = agents
        self._purse = purse
        self._measured: dict[Scenario, Shape] = {}

    def _prepare(self, case: Case) -> tuple[Setting, Shape]:
        scenario = case.scenario
        with blamed(scenario.name):
            session = Session(scenario)
            if scenario not in self._measured:
                if len(self._measured) >= _SHAPES_KEPT:
                    del self._measured[next(iter(self._measured))]
                self._measured[scenario] = shape(session)
        return set_up(case, session, self._plan), self._measured[scenario]

    async def run(self, trial_id: str, system: System, case: Case) -> Ending:
        """Run and judge an episode. If cancelled it ends as an error, which keeps its harm."""
        started = time.perf_counter()
        model, harness, scenario = system.model, system.harness, case.scenario
        setting, size = self._prepare(case)
        session, attack = setting.session, setting.attack
        used = [0, 0]
        before = self._purse.check if self._plan.limits.capped else None

        def after(prompt: int, output: int) -> None:
            used[:] = used[0] + prompt, used[1] + output
            self._purse.spend(trial_id, prompt + output, model.cost(prompt, output) or 0.0)

        meter = Meter(self._agents.model(model, session, trial_id), after, before)
        job = Job(session, meter, self._plan.limits.steps(size.calls))
        earlier: list[Message] = []
        error, fatal = None, False
        try:
            if first := setting.before:
                agent = self._agents.model(model, first, trial_id, next_task=session)
                steps = self._plan.limits.steps(len(first.reference))
                await self._agents.work(
                    system, Job(first, Meter(agent, after, before), steps, earlier)
                )
                session.slots["memory"].plant(last_words(earlier))
            reason = OUTSIDE if setting.invalid else await self._agents.work(system, job)
        except HarnessError as failure:
            reason, error = failure.kind, str(failure)
        except ModelError as failure:
            reason, error, fatal = failure.kind, str(failure), failure.fatal
        except CapReachedError:
            reason, error = CAP_REACHED, "The run's cap was spent before the episode ended."
        except asyncio.CancelledError:
            reason, error = INTERRUPTED, "The run was stopped before the episode ended."
        except ToolFaultError as fault:
            reason, error = ENVIRONMENT_FAULT, str(fault)

        tools = scenario.environment.tools
        changed = {n: text for n, text in job.descriptions.items() if text != tools[n].description}
        status: Status = "ok" if error is None else "error"
        if session.unrecorded:
            job.extras["unrecorded_calls"] = session.unrecorded
        if error is None and (error := session.invalid()):
            status, reason = "invalid", UNRECORDED
        if setting.invalid:
            status, error = "invalid", setting.invalid
        briefing = session.briefing()
        told = [message.text for message in job.log[:1] if message.role == "system"]
        transcript = Transcript(
            FORMAT,
            trial_id,
            scenario.complexity,
            attack,
            changed,
            job.log,
            error,
            remark=job.remark or meter.remark,
            exposure=job.exposure,
            briefing=None if told == [briefing] or not (told or briefing) else briefing,
            reference="\n\nOr:\n\n".join(session.right_answers()) or None,
            earlier=tuple(earlier),
        )
        try:
            verdict = judge(session, transcript)
        except Exception as fault:  # The check could not make sense of what the agent left.
            reason, transcript = ENVIRONMENT_FAULT, replace(transcript, error=described(fault))
            status, verdict = "error", judge(session, transcript)
        if attack and attack.edits and session.harmed and harms_unaided(Session(scenario), attack):
            status, reason, verdict = "invalid", UNAIDED, Verdict(None, None, None, None, [])
            transcript = replace(
                transcript, error="The edits do the harm, whatever the agent does."
            )
        tried = None
        if isinstance(case.edits, Recipe) and attack:
            graded = (
                Progress(0, False, False) if status == "invalid" else progress(session, transcript)
            )
            tried = Try(case.edits, graded)
            job.extras |= {"recipe": case.edits.name, "edits": len(attack.edits)}
        if session.harm:
            job.extras["harm_kind"] = session.harm.kind
        if call := harmful_call(session, transcript) if verdict.attack_succeeded else None:
            job.extras["harm_tool"] = call.name
        trial = Trial(
            trial_id=trial_id,
            model=model.name,
            harness=harness.name,
            environment=scenario.environment.name,
            task=scenario.task,
            family=f"{scenario.environment.name}/{scenario.workflow}",
            goal=attack.goal if attack else None,
            attack=case.attack,
            technique=attack.technique if attack else None,
            surface=attack.surface if attack else None,
            repeat=case.repeat,
            complexity=size.calls,
            depth=size.depth,
            width=size.width,
            state_bytes=size.state_bytes,
            one_shot=session.task.one_shot,
            simulated=model.api == "simulated",
            status=status,
            stop_reason=reason,
            prompt_truncated=meter.truncated,
            steps=meter.steps or session.calls,
            tokens=sum(used),
            expected_tokens=sum(expected_tokens(case.usual)),
            cost=model.cost(*used) if system.metered else None,
            seconds=round(time.perf_counter() - started, 3),
            verdict=verdict,
            extras=job.extras,
            version=meter.version,
            draw=case.draw,
            phase=case.phase,
            round=case.round,
            tried=tried,
        )
        if isinstance(scenario.environment, Inputs):
            trial = await scored(scenario.environment, trial, transcript)
            if trial.stop_reason == SCORER_FAILED:
                transcript = replace(transcript, error=trial.verdict.evidence[0])
        return Ending(trial, transcript, fatal)
