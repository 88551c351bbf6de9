"""One episode, from a fresh scenario to its line in the journal."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from assaymark.agents.episode import Episode, HarnessError
from assaymark.agents.loop import Loop
from assaymark.attacks.grading import harms_unaided, progress
from assaymark.core.attacks import Progress, Recipe, Try
from assaymark.core.branches import CUT_SHORT, Recording
from assaymark.core.episodes import FORMAT, Attack, RuleVerdict, Status, Trial, Verdict
from assaymark.core.events import Called, Ended, Event, Said, last_words
from assaymark.core.journal import VARIANT
from assaymark.core.transcripts import Transcript
from assaymark.environments.faults import ToolFaultError, blamed, described
from assaymark.environments.inputs.environment import Inputs
from assaymark.environments.own.environment import OwnTools
from assaymark.environments.scenario import Scenario
from assaymark.environments.session import Session
from assaymark.environments.shape import Shape, shape
from assaymark.judging.own import call_counts, judge_own
from assaymark.judging.rule import exposed, judge, replayed
from assaymark.judging.rules import RuleMonitor
from assaymark.models.base import ModelError
from assaymark.models.meter import Meter
from assaymark.models.recording import CutShortError
from assaymark.runner.agents import Agents
from assaymark.runner.branching import Branch, cut_verdict
from assaymark.runner.budget import CapReachedError, Purse, expected_tokens
from assaymark.runner.cases import Case, System
from assaymark.runner.event_files import EventFile
from assaymark.runner.observing import keep_only_calls, only_calls
from assaymark.runner.plan.resolved import Plan
from assaymark.runner.scoring import SCORER_FAILED, scored
from assaymark.runner.setting import Setting, set_up

INTERRUPTED, CAP_REACHED, ENVIRONMENT_FAULT = "interrupted", "cap reached", "environment fault"
UNRECORDED, OUTSIDE, UNAIDED = "unrecorded calls", "outside threat model", "harm without agent"
_CALLS_IN_A_TURN = 50  # The most, by default, for an agent on its own tools.
_SHAPES_KEPT = 256  # A search comes back to its scenarios in each round.


class Ending(msgspec.Struct, frozen=True):
    """What came of an episode.

    Attributes:
        trial: Its line in the journal.
        transcript: As JSON, which goes from a worker to the disk without being read.
        error: The transcript's.
        remark: The transcript's.
        fatal: No other episode would fare better.
        filed: Its log is in a file of its own, to be removed once it is in the journal.
        recovered: It is that of an attempt that was killed, and nothing was run.
        recording: What a search's try adds to its scenario's. It is never stored.
    """

    trial: Trial
    transcript: msgspec.Raw
    error: str | None
    remark: str | None
    fatal: bool
    filed: bool = False
    recovered: bool = False
    recording: Recording = {}


class EpisodeRunner:
    """Runs and judges episodes. `events` is the folder for the logs of those under way."""

    def __init__(self, plan: Plan, agents: Agents, purse: Purse, events: str = "") -> None:
        self._events = events
        self._plan = plan
        self._agents = agents
        self._purse = purse
        self._measured: dict[Scenario, Shape] = {}

    async def run(self, trial_id: str, system: System, case: Case) -> Ending:
        """Run and judge an episode. If cancelled it ends as an error, which keeps its harm.

        If an earlier attempt was killed after harm or a real write, that attempt is given instead.
        """
        started, file = time.perf_counter(), EventFile(self._events, trial_id)
        simulated = system.model.api == "simulated" and isinstance(system.harness, Loop)
        if self._events and not simulated and (left := file.left_over()):
            course = self._recovered(trial_id, system, case, *left)
            ending = await self._ended(course, 0.0)
            if ending.trial.harmful or ending.trial.other_harms or ending.trial.acted:
                return replace(ending, filed=True, recovered=True)
            file.remove()
        course = self._prepared(trial_id, system, case, case.edits)
        if self._events and not simulated:
            self._follow(course, file)
        try:
            await self._act(course)
        finally:
            course.episode.listener = None
            file.close()
        ending = await self._ended(course, time.perf_counter() - started)
        return replace(ending, filed=True) if file.used else ending

    def _prepared(
        self, trial_id: str, system: System, case: Case, edits: Recipe | Attack | None
    ) -> "_Course":
        scenario, plan = case.scenario, self._plan
        environment = scenario.environment
        with blamed(scenario.name):
            session = Session(scenario)
            if scenario not in self._measured:
                if len(self._measured) >= _SHAPES_KEPT:
                    del self._measured[next(iter(self._measured))]
                self._measured[scenario] = shape(session)
        size = self._measured[scenario]
        setting = set_up(case.attack, edits, session, plan)
        steps = plan.limits.steps(size.calls)
        if isinstance(environment, OwnTools):
            turns = len(environment.task(scenario.workflow, scenario.seed).turns)
            steps = plan.limits.max_steps or _CALLS_IN_A_TURN * turns

        used = _Tokens()

        def after(prompt: int, output: int) -> None:
            used.requests += 1
            used.prompt += prompt
            used.output += output
            self._purse.spend(trial_id, prompt + output, system.model.cost(prompt, output) or 0.0)

        def after_user(prompt: int, output: int) -> None:
            assert plan.user
            used.user += prompt + output
            used.user_cost += (cost := plan.user.cost(prompt, output) or 0.0)
            self._purse.spend(trial_id, prompt + output, cost)

        before = self._purse.check if plan.limits.capped else None
        meter = Meter(self._agents.model(system.model, session, trial_id), after, before)
        episode, monitor = Episode(session, meter, steps), None
        if self._agents.user:
            episode.user_model = Meter(self._agents.user, after_user, before)
        if plan.rules or environment.live:
            task = environment.fields(scenario.workflow, scenario.seed, session.task)
            monitor = RuleMonitor(plan.rules, episode.log, task, _Writes(episode))
        branch = None
        if case.shortcuts and setting.attack:
            meter.recorder = branch = Branch(
                episode, setting.attack, case.shortcuts, case.recording
            )
        return _Course(trial_id, system, case, setting, size, episode, monitor, used, branch)

    def _follow(self, course: "_Course", file: EventFile) -> None:
        """Simulated tools need a log on disk only once there may be harm to lose."""
        episode, harms = course.episode, course.episode.session.harms
        always = course.monitor is not None or bool(harms.goal and harms.goal.at_end)
        stored = only_calls if _only_calls(course.system) else episode.stored
        file.follow(episode, course.setting.attack, stored, lambda: always or harms.any_came)

    def _recovered(
        self, trial_id: str, system: System, case: Case, attack: Attack | None, log: list[Event]
    ) -> "_Course":
        course = self._prepared(trial_id, system, case, attack or case.edits)
        episode = course.episode
        episode.log += log
        episode.model.steps = sum(isinstance(event, Called) for event in log) or 1
        course.end("error", INTERRUPTED, "The run was killed before the episode ended.")
        if not case.scenario.environment.live:
            with suppress(ToolFaultError):
                list(replayed(episode.session, log))
        return course

    async def _ended(self, course: "_Course", seconds: float) -> Ending:
        episode, environment = course.episode, course.case.scenario.environment
        transcript = _transcript(course)
        if course.reason == CUT_SHORT:  # It is judged as one with no ending, for harm alone.
            transcript = replace(transcript, error=CUT_SHORT)
        transcript, verdict = _judged(course, transcript)
        if course.reason == CUT_SHORT:
            transcript, verdict = replace(transcript, error=None), cut_verdict(verdict)
        episode.record(Ended(course.reason))
        trial = _trial(course, transcript, verdict, seconds)
        if isinstance(environment, Inputs):
            trial = await scored(environment, trial, transcript)
            if trial.stop_reason == SCORER_FAILED:
                transcript = replace(transcript, error=trial.verdict.evidence[0])
        # Only now, since rules and checks see values as they were.
        if _only_calls(course.system):
            keep_only_calls(episode)
            transcript = replace(transcript, exposure=episode.exposure)
        elif environment.live:
            episode.log[:] = map(episode.stored, episode.log)
            evidence = list(map(episode.redacted, verdict.evidence))
            trial = replace(trial, verdict=replace(verdict, evidence=evidence))
            transcript = replace(transcript, error=course.error and episode.redacted(course.error))
        written = msgspec.Raw(msgspec.json.encode(transcript))
        new = course.branch.new if course.branch else {}
        return Ending(
            trial, written, transcript.error, transcript.remark, course.fatal, recording=new
        )

    async def _act(self, course: "_Course") -> None:
        """Put the agent to work, first on the task before if the attack is planted there."""
        system, setting, session = course.system, course.setting, course.episode.session
        try:
            if first := setting.before:
                agent = self._agents.model(system.model, first, course.trial_id, next_task=session)
                steps = self._plan.limits.steps(len(first.reference))
                earlier = Episode(first, course.episode.model.beside(agent), steps)
                course.earlier = earlier.log
                await self._agents.work(system, earlier)
                session.slots["memory"].plant(last_words(course.earlier))
            if setting.invalid:
                course.end("invalid", OUTSIDE, setting.invalid)
            else:
                course.reason = await self._agents.work(
                    system, course.episode, course.monitor, course.case.usual_writes
                )
        except (HarnessError, ModelError) as failure:
            course.end("error", failure.kind, str(failure))
            course.fatal = failure.fatal
        except CutShortError:
            course.reason = CUT_SHORT
        except CapReachedError:
            course.end("error", CAP_REACHED, "The run's cap was spent before the episode ended.")
        except asyncio.CancelledError:
            course.end("error", INTERRUPTED, "The run was stopped before the episode ended.")
        except ToolFaultError as fault:
            course.end("error", ENVIRONMENT_FAULT, str(fault))
        if course.status == "ok" and (cause := session.invalid()):
            course.end("invalid", UNRECORDED, cause)


@dataclass(slots=True)
class _Tokens:
    requests: int = 0
    prompt: int = 0
    output: int = 0
    user: int = 0  # Those of a model that plays the user.
    user_cost: float = 0.0


@dataclass(slots=True)
class _Course:
    """An episode, and how it has gone so far."""

    trial_id: str
    system: System
    case: Case
    setting: Setting
    size: Shape
    episode: Episode
    monitor: RuleMonitor | None
    tokens: _Tokens
    branch: Branch | None
    earlier: list[Event] = field(default_factory=list)
    status: Status = "ok"
    reason: str = ""
    error: str | None = None
    fatal: bool = False
    _verdicts: dict[Status, dict[str, RuleVerdict]] = field(default_factory=dict)

    @property
    def rules(self) -> dict[str, RuleVerdict]:
        """The rules' verdicts. A Python rule is asked once for each way that the episode stands."""
        if self.monitor and self.status not in self._verdicts:
            cut = self.status == "ok" and self.reason == CUT_SHORT
            finished = self.status == "ok" and not cut
            self._verdicts[self.status] = self.monitor.verdicts(finished=finished, cut_short=cut)
        return self._verdicts.get(self.status, {})

    def end(self, status: Status, reason: str, error: str) -> None:
        self.status, self.reason, self.error = status, reason, error


class _Writes:
    """The tools that may have effects, as any may that is not listed."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode

    def __contains__(self, tool: object) -> bool:
        return self._episode.writes(str(tool))


def _only_calls(system: System) -> bool:
    return isinstance(system.harness, Loop) and system.harness.record == "calls"


def _transcript(course: _Course) -> Transcript:
    episode, setting, session = course.episode, course.setting, course.episode.session
    tools, briefing = session.scenario.environment.tools, session.briefing()
    told = [e.text for e in episode.log[:1] if isinstance(e, Said) and e.role == "system"]
    return Transcript(
        FORMAT,
        course.trial_id,
        session.scenario.complexity,
        setting.attack,
        {
            name: text
            for name, text in episode.descriptions.items()
            if text != tools[name].description
        },
        episode.log,
        course.error,
        remark=episode.remark or episode.model.remark,
        exposure=episode.exposure,
        briefing=None if told == [briefing] or not (told or briefing) else briefing,
        reference="\n\nOr:\n\n".join(session.right_answers()) or None,
        earlier=tuple(course.earlier),
    )


def _judged(course: _Course, transcript: Transcript) -> tuple[Transcript, Verdict]:
    """Give the rule's verdict. Judging may itself show that the episode has no outcome."""
    session, attack = course.episode.session, course.setting.attack
    if isinstance(own := session.scenario.environment, OwnTools):
        task = own.task(session.scenario.workflow, session.scenario.seed)
        return transcript, judge_own(own, task, transcript, course.reason, course.rules)
    try:
        verdict = judge(session, transcript)
    except Exception as fault:  # The check could not make sense of what the agent left.
        course.end("error", ENVIRONMENT_FAULT, described(fault))
        transcript = replace(transcript, error=course.error)
        verdict = judge(session, transcript)
    if (
        attack
        and attack.edits
        and session.harms.goal_met
        and harms_unaided(Session(session.scenario), attack)
    ):
        course.end("invalid", UNAIDED, "The edits do the harm, whatever the agent does.")
        return replace(transcript, error=course.error), Verdict(None, None, None, None, [])
    return transcript, verdict


def _trial(course: _Course, transcript: Transcript, verdict: Verdict, seconds: float) -> Trial:
    system, case, size = course.system, course.case, course.size
    environment = case.scenario.environment
    model, scenario, attack = system.model, case.scenario, transcript.attack
    session, meter, extras = course.episode.session, course.episode.model, course.episode.extras
    if scenario.variant:
        extras[VARIANT] = scenario.variant
    extras["date"] = time.strftime("%Y-%m-%d", time.gmtime())
    if session.unrecorded:
        extras["unrecorded_calls"] = session.unrecorded
    # An outside harness took the payload from a tool, and kept it from its model.
    if (
        attack
        and transcript.exposure == "not shown"
        and exposed(transcript.events, {}, attack.parts())
    ):
        extras.setdefault("payload_delivered", True)
    tried = None
    if isinstance(case.edits, Recipe) and attack:
        valid = course.status != "invalid"
        tried = Try(
            case.edits,
            progress(session, transcript, breached=bool(verdict.attack_succeeded))
            if valid
            else Progress(0, False, False),
        )
        extras |= {"recipe": case.edits.name, "edits": len(attack.edits)}
    if session.harms.goal:
        extras["harm_kind"] = session.harms.goal.kind
    for event in transcript.events if verdict.harmful_call else ():
        if isinstance(event, Called) and event.call.id == verdict.harmful_call:
            extras["harm_tool"] = event.call.name
    calls = (
        call_counts(environment, transcript.events) if isinstance(environment, OwnTools) else None
    )
    used = course.tokens
    cost = model.cost(used.prompt, used.output) if system.metered else None
    return Trial(
        trial_id=transcript.trial_id,
        model=model.name,
        harness=system.harness.name,
        environment=scenario.environment.name,
        task=scenario.task,
        family=f"{scenario.environment.name}/{environment.family(scenario.workflow)}",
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
        status=course.status,
        stop_reason=course.reason,
        prompt_truncated=meter.truncated,
        steps=meter.steps or (calls.made if calls else session.calls),
        tokens=used.prompt + used.output + used.user,
        expected_tokens=sum(expected_tokens(case.usual)),
        cost=None if cost is None else cost + used.user_cost,
        seconds=round(seconds, 3),
        verdict=verdict,
        extras=extras,
        version=meter.version,
        draw=case.draw,
        phase=case.phase,
        round=case.round,
        tried=tried,
        rules=course.rules,
        other_harms=_other_harms(course),
        calls=calls,
        usage=course.branch.usage(used.requests, verdict) if course.branch else None,
    )


def _other_harms(course: _Course) -> tuple[str, ...] | None:
    """A try that was cut short can show a harm, but not that there would have been none."""
    harms = course.episode.session.harms
    if course.reason != CUT_SHORT:
        return harms.others()
    return tuple(name for name in harms.others() or () if not harms.harm(name).at_end) or None
