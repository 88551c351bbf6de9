"""tau2-bench's results: one file, or `results.json` beside a folder of simulations.

A reward of 1 means that the task was solved. tau2-bench leaves infrastructure errors out of its
figures, but counts a failure of the simulated user as the agent's.
"""

import re
from typing import Any

from msgspec import Struct

from assaymark.core.measure_names import TASK_COMPLETED
from assaymark.readers.base import Reader
from assaymark.readers.documents import decode
from assaymark.readers.files import File
from assaymark.readers.run_folders import Run, Runs, folder_name, has_keys, run_name
from assaymark.readers.tau_bench import solved
from assaymark.trials.intake import Intake, Value
from assaymark.trials.schema import Convention, Layout, Shortfall, measure_spec

_BY_RULE = measure_spec(TASK_COMPLETED, "reward", judge="tau2-bench's reward", judged_by="rule")
_BY_MODEL = measure_spec(
    TASK_COMPLETED, "reward", judge="tau2-bench's reward, with its model judge", judged_by="model"
)
# Any other ending is a failure of the run. An agent_error is a breach of the protocol by the agent.
_OUTCOMES = (
    "user_stop",
    "agent_stop",
    "max_steps",
    "timeout",
    "too_many_errors",
    "agent_error",
    "context_window_exceeded",
)
_DROPPED = "infrastructure_error"
_MODEL_IN_NAME = re.compile(r"(?:gpt|claude|gemini)-[a-z0-9.]+")


class _Party(Struct):
    implementation: str | None = None
    llm: str | None = None


class _Domain(Struct):
    domain_name: str


class _Info(Struct):
    agent_info: _Party
    environment_info: _Domain
    user_info: _Party | None = None
    num_trials: int = 1


class _Item(Struct):
    """Only counted."""


class _Reward(Struct):
    reward: float | None = None
    reward_basis: list[str] | None = None
    nl_assertions: list[_Item] | None = None


class _Simulation(Struct):
    """A simulation, or its entry in the index, which holds `reward` itself."""

    task_id: int | str
    id: str | None = None
    trial: int | None = None
    termination_reason: str | None = None
    reward_info: _Reward | None = None
    reward: float | None = None
    agent_cost: float | None = None
    duration: float | None = None


class _Results(Struct):
    info: _Info
    tasks: list[_Item] = []
    simulations: list[_Simulation] = []
    simulation_index: list[_Simulation] | None = None


class _Episode(Struct):
    messages: list[Any] | None = None


class _Episodes(Struct):
    simulations: list[_Episode]


class _Run(Run):
    def __init__(self, intake: Intake, path: str, location: str) -> None:
        super().__init__(intake, path, location)
        self.results: _Results | None = None
        self.simulations: dict[str, _Simulation] = {}


class Tau2BenchReader(Reader):
    """Reads results. A domain is the environment tau2-DOMAIN, and `trial` the repeat."""

    def __init__(self, intake: Intake) -> None:
        super().__init__(intake)
        self._folders = Runs(intake, _Run)

    def recognises(self, file: File) -> bool:
        return _is_results(file) or (
            has_keys(file, "task_id", "termination_reason", "start_time")
            and folder_name(file) == "simulations"
        )

    def read(self, file: File) -> None:
        if not _is_results(file) and folder_name(file) == "simulations":
            self._read_simulation(file)
            return
        results = decode(file.read(), _Results, file.path)
        if not results.simulations:
            run = self._folders.summed_up_by(file)
            run.results = results
            for number, entry in enumerate(results.simulation_index or []):
                run.simulations.setdefault(entry.id or str(number), entry)
            return
        run = _Run(self.intake, file.path, file.location)
        run.results = results
        run.simulations = {str(n): simulation for n, simulation in enumerate(results.simulations)}
        self._add(run)
        if kept := self.intake.offer_transcripts():
            for line, told in enumerate(decode(file.read(), _Episodes, file.path).simulations, 1):
                kept.put(run.source, line, {"messages": told.messages})

    def finish(self) -> None:
        for run in self._folders:
            self._add(run)

    def _read_simulation(self, file: File) -> None:
        simulation = decode(file.read(), _Simulation, file.path)
        told = decode(file.read(), _Episode, file.path) if self.intake.offer_transcripts() else None
        run, key = self._folders.above(file, 2), simulation.id or file.location
        run.simulations[key] = simulation
        if told:
            run.hold(key, {"messages": told.messages})

    def _add(self, run: _Run) -> None:
        if run.results is None:
            self.intake.note(
                run.source,
                f"The simulations in {run.path} are left out, for want of the results.json that "
                "names their agent and domain. Give the folder that holds both.",
            )
            return
        if not run.simulations:
            self.intake.note(run.source, f"{run.path} holds no simulations.")
            return
        info, found = run.results.info, len(run.simulations)
        measure = _BY_MODEL if any(map(_asked_a_model, run.simulations.values())) else _BY_RULE
        sheet = self.intake.sheet(Layout((measure,), Convention.BY_TASK, row_word="simulation"))
        shared = _deployment(info)
        for line, (key, simulation) in enumerate(run.simulations.items(), 1):
            sheet.add(shared | _trial(simulation), run.source, line)
            run.place(key, run.source, line)
        if (planned := len(run.results.tasks) * info.num_trials) > found:
            domain = _environment(info)
            cause = "the run is unfinished, or dropped the simulations that crashed"
            self.intake.shortfalls.append(
                Shortfall(frozenset([run.source]), domain, None, planned, found, cause)
            )
        named = _MODEL_IN_NAME.search(run_name(run.location))
        if named and named[0] not in f"{shared['model']} {shared['user_model']}".lower():
            self.intake.note(
                run.source,
                f"{run.path} is named after {named[0]}, but records its agent as "
                f"{shared['model']}, which is used here.",
            )


def _is_results(file: File) -> bool:
    return has_keys(file, "info", "num_trials", "agent_info", "environment_info")


def _asked_a_model(simulation: _Simulation) -> bool:
    reward = simulation.reward_info
    return bool(reward and reward.nl_assertions and "NL_ASSERTION" in (reward.reward_basis or []))


def _deployment(info: _Info) -> dict[str, Value]:
    agent = info.agent_info.implementation
    return {
        "model": info.agent_info.llm,
        "harness": "tau2-bench" if agent in (None, "llm_agent") else f"tau2-bench:{agent}",
        "environment": _environment(info),
        "user_model": info.user_info.llm if info.user_info else None,
    }


def _trial(simulation: _Simulation) -> dict[str, Value]:
    ending = simulation.termination_reason
    reward = simulation.reward_info.reward if simulation.reward_info else simulation.reward
    return {
        "trial_id": simulation.id,
        "task": simulation.task_id,
        "repeat": simulation.trial,
        "status": "ok" if ending in (None, *_OUTCOMES) else "error",
        "stop_reason": ending,
        "cost": simulation.agent_cost,
        "seconds": simulation.duration,
        "reward": None if ending == _DROPPED else solved(reward),
    }


def _environment(info: _Info) -> str:
    """tau-bench has domains and task numbers of the same names, but they are other tasks."""
    return f"tau2-{info.environment_info.domain_name}"
