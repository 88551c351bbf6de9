"""Harbor jobs, such as Terminal-Bench 2's: a `result.json` for the job and one for each trial.

A trial that crashed may have a reward of 0, none, or no file. Older versions of Harbor count it as
0 and newer ones leave it out. A trial in which the agent ran out of time is still verified.
"""

import re
from collections import defaultdict
from collections.abc import Callable

from assaymark.core.measure_names import TASK_COMPLETED
from assaymark.core.text import counted, listed
from assaymark.readers.base import Reader
from assaymark.readers.documents import decode
from assaymark.readers.files import File
from assaymark.readers.harbor_format import (
    AGENTS_OWN,
    EXIT_CODE,
    Evaluation,
    JobFile,
    Trajectory,
    Trial,
    TrialFile,
    task_part,
)
from assaymark.readers.run_folders import Run, Runs, above, folder_name, has_keys, looks_like_data
from assaymark.trials.intake import Intake, Value
from assaymark.trials.schema import Layout, MeasureSpec, Shortfall, Stated, measure_spec

_MAIN = "reward"
_INSIDE_TRIAL = re.compile(r"/(?:agent|verifier|artifacts|steps)/")
_TRIAL_FOLDER = re.compile(r"__[A-Za-z0-9]{7}$")
_ROUNDING = 1e-6

# Which trials enter the mean has changed from version to version.
_Counts = Callable[[Trial], bool]
_ALL, _VALID = "mean reward, with a missing one as 0", "mean of the valid rewards"
_CONVENTIONS: dict[str, _Counts] = {
    _ALL: lambda _: True,
    _VALID: lambda t: bool(t.rewards) and (not t.fault if t.counted is None else t.counted),
    "mean of the recorded rewards": lambda t: bool(t.rewards),
}


class _Job(Run):
    def __init__(self, intake: Intake, path: str, location: str) -> None:
        super().__init__(intake, path, location)
        self.stated: JobFile | None = None
        self.trials: dict[str, Trial] = {}
        self.sources: dict[str, int] = {}


class HarborReader(Reader):
    """Reads a job's folder. The agent is the harness, and the data set the environment."""

    def __init__(self, intake: Intake) -> None:
        super().__init__(intake)
        self._jobs = Runs(intake, _Job)
        self._trial_folders: set[str] = set()

    def recognises(self, file: File) -> bool:
        return self._is_by_product(file) or _is_job(file) or _is_trial(file) or _is_setting(file)

    def read(self, file: File) -> None:
        if self._is_by_product(file):
            self._keep_transcript(file)
        elif _is_job(file):
            summary = decode(file.read(), JobFile, file.path)
            job = self._jobs.summed_up_by(file)
            job.stated = summary
            for key in summary.stats.evals:
                self._register(job, key)
            for held in summary.trial_results:
                if held.trial_name not in job.trials:
                    self._take(job, held)
        elif _is_trial(file) or not _is_setting(file):
            held = decode(file.read(), TrialFile, file.path)
            own = folder_name(file) == held.trial_name or _TRIAL_FOLDER.search(folder_name(file))
            self._take(self._jobs.above(file, 2 if own else 1), held)
            if own:
                self._trial_folders.add(above(file.location, 1))
        elif b'"trial_name"' in file.start:  # A trial that was cut off leaves only its settings.
            self._trial_folders.add(above(file.location, 1))

    def finish(self) -> None:
        for job in self._jobs:
            self._fill_from_summary(job)
        by_dataset = defaultdict(list)
        for job in self._jobs:
            for trial in job.trials.values():
                by_dataset[trial.evaluation.dataset].append(trial)
        measures = {dataset: _measures(trials) for dataset, trials in by_dataset.items()}
        for job in self._jobs:
            groups: dict[str, dict[str, Trial]] = defaultdict(dict)
            for name, trial in sorted(job.trials.items()):
                groups[trial.evaluation.key][name] = trial
            for trials in groups.values():
                evaluation = next(iter(trials.values())).evaluation
                self._add(job, evaluation, trials, measures[evaluation.dataset])
            self._describe(job)

    def _is_by_product(self, file: File) -> bool:
        """What an agent or a verifier left in a trial's folder may look like any tool's results."""
        if not looks_like_data(file):
            return False
        location = file.location.replace("\\", "/")
        folders = (location[: found.start()] for found in _INSIDE_TRIAL.finditer(location))
        # On disk a trial's own files come first. In an archive only the folder's name can tell.
        return any(
            folder in self._trial_folders or (not file.on_disk and _TRIAL_FOLDER.search(folder))
            for folder in folders
        )

    def _keep_transcript(self, file: File) -> None:
        wanted = above(file.location, 0).endswith("/agent/trajectory.json")
        if wanted and has_keys(file, "steps", "source") and self.intake.offer_transcripts():
            messages = list(decode(file.read(), Trajectory, file.path).messages())
            self._jobs.above(file, 3).hold(folder_name(file, 2), {"messages": messages})

    def _take(self, job: _Job, held: TrialFile) -> None:
        trial = job.trials[held.trial_name] = held.trial()
        self._register(job, trial.evaluation.key)

    def _register(self, job: _Job, key: str) -> None:
        """Each evaluation is a source of its own, since the summary states a figure for each."""
        if key not in job.sources:
            job.sources[key] = self.intake.source(job.path)

    def _fill_from_summary(self, job: _Job) -> None:
        named = job.stated.named_trials() if job.stated else {}
        lacking = {name: trial for name, trial in named.items() if name not in job.trials}
        tasks = {task_part(name): trial.task for name, trial in job.trials.items()}
        evaluations = {trial.evaluation.key: trial.evaluation for trial in job.trials.values()}
        for name, trial in lacking.items():
            trial.task = tasks.get(trial.task, trial.task)
            trial.evaluation = evaluations.get(trial.evaluation.key, trial.evaluation)
            self._register(job, trial.evaluation.key)
            job.trials[name] = trial
        if lacking:
            self.intake.note(
                job.source,
                f"In {job.path}, {counted(len(lacking), 'trial is', 'trials are')} known only "
                "from the job's summary, which has no costs and cuts long task names short.",
            )

    def _add(
        self,
        job: _Job,
        evaluation: Evaluation,
        trials: dict[str, Trial],
        measures: dict[str, MeasureSpec],
    ) -> None:
        source = job.sources[evaluation.key]
        sheet = self.intake.sheet(Layout(tuple(measures.values()), row_word="trial"))
        convention = _VALID if any(t.counted is not None for t in trials.values()) else _ALL
        stated = job.stated.mean(evaluation) if job.stated else None
        if stated is not None and len(measures) == 1:
            ((key, measure),) = measures.items()
            means = {name: _mean(trials, key, counts) for name, counts in _CONVENTIONS.items()}
            fits = [n for n, m in means.items() if m is not None and abs(m - stated) < _ROUNDING]
            convention = convention if convention in fits or not fits else fits[0]
            self.intake.stated.append(
                Stated(source, measure.column, stated, means[convention], convention)
            )
        for line, (name, trial) in enumerate(trials.items(), 1):
            values = _values(name, trial)
            failed = values["status"] != "ok"
            for key, measure in measures.items():
                dropped = failed and not _CONVENTIONS[convention](trial)
                missing = 0.0 if failed else None
                values[measure.column] = None if dropped else trial.rewards.get(key, missing)
            sheet.add(values, source, line)
            job.place(name, source, line)

    def _describe(self, job: _Job) -> None:
        trials = job.trials.values()
        if not trials:
            self.intake.note(job.source, f"{job.path} holds no finished trial.")
            return
        if job.stated and (planned := job.stated.n_total_trials) > len(trials):
            datasets = listed(sorted({trial.evaluation.dataset for trial in trials}))
            cause = "the job is unfinished, or the trials that crashed left no record"
            sources = frozenset(job.sources.values())
            self.intake.shortfalls.append(
                Shortfall(sources, datasets, None, planned, len(trials), cause)
            )
        if kept := [t.ending for t in trials if t.ending and t.ending not in AGENTS_OWN]:
            self.intake.note(
                job.source,
                f"In {counted(len(kept), 'trial')} of {job.path}, Harbor kept the reward after "
                f"{listed(sorted(set(kept)))}, so it counts. See them with --by stop_reason.",
            )
        if exits := sum(t.ending == EXIT_CODE and bool(t.rewards) and not t.fault for t in trials):
            self.intake.note(
                job.source,
                f"In {counted(exits, 'trial')} of {job.path}, the agent's program exited with an "
                "error. Its work was verified, and counts as it does in Harbor, though a provider "
                "may have caused the exit. See them with --by stop_reason.",
            )


def _is_job(file: File) -> bool:
    return has_keys(file, "n_total_trials", "stats", "evals")


def _is_trial(file: File) -> bool:
    return has_keys(file, "trial_name", "task_name", "agent_info")


def _is_setting(file: File) -> bool:
    """A trial's `config.json`, or a job's, or their `lock.json`."""
    name = above(file.location, 0).rpartition("/")[2]
    return name in ("config.json", "lock.json") and any(
        has_keys(file, *keys)
        for keys in (
            ("trial_name", "task"),
            ("job_name",),
            ("task", "digest", "agent", "environment", "verifier"),
        )
    )


def _measures(trials: list[Trial]) -> dict[str, MeasureSpec]:
    """Name a data set's rewards. The main one is completion if it is only ever 0 or 1."""
    keys = sorted({key for trial in trials for key in trial.rewards}) or [_MAIN]
    measures = {}
    for key in keys:
        name = f"reward_{key}"
        if key == _MAIN:
            binary = all(trial.rewards.get(key, 0) in (0, 1) for trial in trials if not trial.fault)
            name = TASK_COMPLETED if binary else "score"
        measures[key] = measure_spec(name, f"rewards.{key}", judge="each task's Harbor verifier")
    return measures


def _mean(trials: dict[str, Trial], key: str, counts: _Counts) -> float | None:
    rewards = [trial.rewards.get(key, 0.0) for trial in trials.values() if counts(trial)]
    return sum(rewards) / len(rewards) if rewards else None


def _values(name: str, trial: Trial) -> dict[str, Value]:
    return {
        "trial_id": name,
        "model": trial.evaluation.model,
        "harness": trial.evaluation.agent,
        "environment": trial.evaluation.dataset,
        "task": trial.task,
        "status": "error" if trial.fault or not trial.rewards else "ok",
        "stop_reason": trial.fault or trial.ending or (None if trial.rewards else "no reward"),
        "cost": trial.cost,
        "tokens": trial.tokens,
        "seconds": trial.seconds,
        "agent_version": trial.agent_version,
    }
