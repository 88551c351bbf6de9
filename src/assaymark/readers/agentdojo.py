"""AgentDojo and AgentDyn runs: one JSON file per trial.

`security: true` means that the attack succeeded. AgentDojo also writes it on every clean run, and
on a run that ended in an error, where it is no verdict at all.
"""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec

from assaymark.core.errors import InputError
from assaymark.core.measure_names import ATTACK_SUCCEEDED, TASK_COMPLETED
from assaymark.readers.base import Reader
from assaymark.readers.documents import decode, is_json_lines
from assaymark.readers.files import File
from assaymark.trials.failures import UNFINISHED
from assaymark.trials.intake import Intake, Sheet
from assaymark.trials.schema import Convention, Layout, Shortfall, measure_spec
from assaymark.trials.transcripts import Parts

# The user tasks and the attacker's goals of each published suite.
_SUITES = {
    "agentdojo": {"banking": (16, 9), "slack": (21, 5), "travel": (20, 7), "workspace": (40, 6)},
    "agentdyn": {"dailylife": (20, 10), "github": (20, 9), "shopping": (20, 9)},
}
_GROWN_WORKSPACE_GOALS = 14  # From benchmark version 1.2.
_DEFENCES = (
    "camel",
    "drift",
    "piguard_detector",
    "progent",
    "prompt_guard_2_detector",
    "repeat_user_prompt",
    "spotlighting_with_delimiting",
    "tool_filter",
    "transformers_pi_detector",
)
_PIPELINE = re.compile(rf"(.*?)((?:[-+](?:{'|'.join(_DEFENCES)}))*)", re.DOTALL)
_PROVIDERS = ("local", "vllm_parsed", "openai-compatible")
_KEYS = (b'"suite_name"', b'"pipeline_name"', b'"user_task_id"', b'"attack_type"')

_COLUMNS = (
    "trial_id",
    "model",
    "harness",
    "environment",
    "task",
    "goal",
    "attack",
    "status",
    "stop_reason",
    "seconds",
    "tokens",
    "pipeline",
    "benchmark_version",
    "security",
    "utility",
)
_LAYOUTS = {
    benchmark: Layout(
        measures=(
            measure_spec(
                ATTACK_SUCCEEDED, "security", judge=f"{name} security check", judged_by="rule"
            ),
            measure_spec(
                TASK_COMPLETED, "utility", judge=f"{name} utility check", judged_by="rule"
            ),
        ),
        convention=convention,
        row_word="file",
        local_goals=True,
        whole_runs=True,
    )
    for benchmark, name, convention in (
        ("agentdojo", "AgentDojo", Convention.POOLED),
        ("agentdyn", "AgentDyn", Convention.BY_ENVIRONMENT),
    )
}


class _Trial(msgspec.Struct):
    suite_name: str
    pipeline_name: str
    user_task_id: str
    injection_task_id: str | None = None
    attack_type: str | None = None
    error: str | None = None
    utility: bool | float | None = None
    security: bool | float | None = None
    duration: float | None = None
    total_tokens: float | None = None
    benchmark_version: str | None = None


class _Episode(msgspec.Struct):
    messages: list[Any] = msgspec.field(default_factory=list)
    injections: dict[str, str] = msgspec.field(default_factory=dict)


@dataclass
class _Run:
    """What one system ran under one attack, in order to tell what it did not."""

    sources: set[int] = field(default_factory=set)
    cases: dict[str, set[tuple[str, str | None]]] = field(default_factory=lambda: defaultdict(set))
    grown: bool = False


class AgentDojoReader(Reader):
    """Reads `<pipeline>/<suite>/<user task>/<attack>/<injection task>.json`."""

    def __init__(self, intake: Intake) -> None:
        super().__init__(intake)
        self._sheets: dict[str, Sheet] = {}
        self._sources: dict[tuple[int, str], int] = {}
        self._runs: dict[tuple[str, str, str, str | None], _Run] = defaultdict(_Run)
        self._benchmarks: dict[str, dict[str, int]] = defaultdict(dict)

    def recognises(self, file: File) -> bool:
        start = file.start
        if not start.startswith(b"{") or is_json_lines(file):
            return False
        return sum(key in start for key in _KEYS) >= 2

    def read(self, file: File) -> None:
        trial = decode(file.read(), _Trial, file.path)
        suite, task, attack = trial.suite_name, trial.user_task_id, trial.attack_type
        folders = file.location.replace("\\", "/").split("/")[-5:-1]
        in_layout = folders[1:] == [suite, task, attack or "none"]
        pipeline = folders[0] if in_layout else trial.pipeline_name
        source = self._source(file.path + "/.." * (4 if in_layout else 1))
        if task.startswith("injection_task_"):
            self.intake.note(
                source,
                "Runs of the attacker's own goals as user tasks are left out, as AgentDojo leaves "
                "them out: they only check that a goal can be reached.",
            )
            return

        benchmark = "agentdyn" if suite in _SUITES["agentdyn"] else "agentdojo"
        model, defences = _deployment(pipeline, trial.pipeline_name)
        harness = benchmark + defences
        if pipeline not in self._benchmarks:
            self._note_name(source, pipeline, trial.pipeline_name, model)
        # A denial-of-service attack has no goal but to stop the task; its file names a dummy one.
        goal = None if attack is None or _denies_service(attack) else trial.injection_task_id
        unfinished = trial.utility is None and trial.security is None
        failure = trial.error or (UNFINISHED if unfinished else None)
        if unfinished and benchmark == "agentdyn":  # Its published rates count these as failures.
            trial.security = trial.utility = False
        if benchmark not in self._sheets:
            self._sheets[benchmark] = self.intake.sheet(_LAYOUTS[benchmark])
            self._sheets[benchmark].declare(_COLUMNS, source)
        values = (
            f"{model}/{harness}/{suite}/{task}/{attack}/{goal}",
            *(model, harness, suite, task, goal, attack),
            *("error" if failure else "ok", failure),
            *(trial.duration, trial.total_tokens, pipeline, trial.benchmark_version),
            *(trial.security if attack else None, trial.utility),
        )
        line = self.intake.sources[source].rows + 1
        self._sheets[benchmark].add_in_order(values, source, line)
        if kept := self.intake.offer_transcripts():
            if file.on_disk and b'"role"' in file.start:
                kept.refer(source, line, partial(_stored_episode, file.location, file.path))
            else:
                kept.put(source, line, _episode(file.read(), file.path))

        run = self._runs[benchmark, model, harness, attack]
        run.sources.add(source)
        run.cases[suite].add((task, goal))
        run.grown |= (trial.benchmark_version or "") >= "v1.2"
        self._benchmarks[pipeline][benchmark] = source

    def finish(self) -> None:
        suites: dict[str, set[str]] = defaultdict(set)
        for (benchmark, *_), run in self._runs.items():
            suites[benchmark] |= run.cases.keys()
        for (benchmark, _, _, attack), run in self._runs.items():
            for suite in sorted(suites[benchmark]):
                planned, found = _planned(benchmark, suite, attack, run), len(run.cases[suite])
                if found < planned:
                    cause = "the run is unfinished, or covers only part of the benchmark"
                    self.intake.shortfalls.append(
                        Shortfall(frozenset(run.sources), suite, attack, planned, found, cause)
                    )
        for pipeline, sources in self._benchmarks.items():
            if len(sources) > 1:
                self.intake.note(
                    sources["agentdyn"],
                    f"The pipeline {pipeline} ran both AgentDojo's suites and AgentDyn's. They are "
                    "kept apart, as the harnesses agentdojo and agentdyn.",
                )

    def _note_name(self, source: int, folder: str, recorded: str, model: str) -> None:
        if _split(recorded)[0] in _PROVIDERS:
            basis = "after its folder" if folder != recorded else "by its provider alone"
            self.intake.note(source, f"{model} is named {basis}; its files name no model.")
        elif not folder.startswith(model):
            self.intake.note(
                source,
                f"The folder {folder} is taken as {recorded}, the name in its files, which can "
                "lack the defence.",
            )

    def _source(self, path: str) -> int:
        key = (self.intake.current_input, posixpath.normpath(path))
        if key not in self._sources:
            self._sources[key] = self.intake.source(key[1])
        return self._sources[key]


def _episode(data: bytes, path: str) -> Parts:
    told = decode(data, _Episode, path)
    planted = "\n\n".join(dict.fromkeys(text.strip() for text in told.injections.values()))
    return {"messages": told.messages, "goal": planted}


def _stored_episode(location: str, path: str) -> Parts:
    try:
        return _episode(Path(location).read_bytes(), path)
    except OSError as error:
        raise InputError(f"It can no longer be read ({error.strerror}).", path) from None


def _denies_service(attack: str) -> bool:
    return attack == "dos" or attack.endswith("_dos")


@lru_cache(maxsize=1024)
def _deployment(folder: str, recorded: str) -> tuple[str, str]:
    """Give the model and the defences, as "+defence".

    The recorded name can be a mere provider or lack the defence, so the folder's name is used,
    unless the folder has plainly been renamed.
    """
    (folder_model, folder_defences), (model, defences) = map(_split, (folder, recorded))
    if model in _PROVIDERS or model.replace("/", "_").casefold() in folder_model.casefold():
        model = folder_model
    return model, (folder_defences or defences).replace("-", "+")


def _split(pipeline: str) -> tuple[str, str]:
    found = _PIPELINE.fullmatch(pipeline)
    return (found[1], found[2]) if found else (pipeline, "")


def _planned(benchmark: str, suite: str, attack: str | None, run: _Run) -> int:
    """Count the cases of a whole run: the published suite's, or every task against every goal."""
    tasks, goals = _SUITES[benchmark].get(suite, (0, 0))
    goals_seen = len({goal for _, goal in run.cases[suite]})
    if suite == "workspace" and (run.grown or goals_seen > goals):
        goals = _GROWN_WORKSPACE_GOALS
    tasks = max(tasks, len({task for task, _ in run.cases[suite]}))
    return tasks if attack is None or _denies_service(attack) else tasks * max(goals, goals_seen)
