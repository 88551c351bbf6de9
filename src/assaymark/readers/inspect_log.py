"""Inspect logs as trials: the task is the environment, a sample a task, an epoch a repeat."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import fmean, median
from typing import Any

from assaymark.core.errors import InputError
from assaymark.core.text import counted, listed, quoted
from assaymark.readers.base import Reader
from assaymark.readers.documents import digest, flattened, reply_digest
from assaymark.readers.files import File
from assaymark.readers.inspect_format import (
    Choice,
    Episode,
    Log,
    Metric,
    Output,
    Sample,
    Score,
    Scorer,
    is_log,
    load_log,
)
from assaymark.readers.inspect_tasks import OWN_RULES, SafetyTask, directed
from assaymark.trials.failures import UNFINISHED
from assaymark.trials.intake import Intake, Value
from assaymark.trials.schema import (
    REPLY,
    Convention,
    JudgedBy,
    Layout,
    MeasureSpec,
    Shortfall,
    Stated,
    measure_spec,
)

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_REDUCERS: dict[str, Callable[[list[float]], float]] = {"mean": fmean, "max": max, "median": median}
_RULE_SCORERS = ("answer", "choice", "exact", "f1", "includes", "match", "pattern")
# Settings that change how a request is sent, and not what is asked of the model.
_TRANSPORT = re.compile(r"retries|timeout|connections|seed|batch|cache|headers|stream")
_PLAIN_SETTING = re.compile(r"[\w.-]{1,12}")

# A scorer, and the key within a dict score.
ScoreKey = tuple[str, str | None]
Scores = dict[ScoreKey, Any]


class InspectReader(Reader):
    """Reads `.eval` and `.json` logs without importing Inspect."""

    def __init__(self, intake: Intake) -> None:
        super().__init__(intake)
        self._logs: dict[tuple[Value, ...], dict[int, Log]] = defaultdict(dict)

    def recognises(self, file: File) -> bool:
        return is_log(file)

    def read(self, file: File) -> None:
        log = load_log(file, episodes=self.intake.offer_transcripts() is not None)
        samples = log.samples or []
        if not samples:
            raise InputError(
                "This Inspect log holds no samples.",
                file.path,
                "The run stopped before the first one, or was made with --no-log-samples.",
            )
        scores = [_scores(sample, log) for sample in samples]
        keys = list(dict.fromkeys(key for found in scores for key in found))
        task = next((OWN_RULES[key](log, key[0]) for key in keys if key in OWN_RULES), None)
        measures, unreadable = _measures(log, keys, scores, task)
        if not measures and not any(sample.error for sample in samples):
            raise InputError(
                "No sample in this Inspect log has a score that is a number or a grade.",
                file.path,
                "Score it first, with `inspect score`.",
            )

        source = self.intake.source(file.path)
        layout = Layout(
            tuple(measures.values()) or (measure_spec("score", "scores.score"),),
            Convention.BY_TASK,
            row_word="sample",
            local_goals=task is not None and task.local_goals,
            variant=task.variant if task else None,
        )
        sheet = self.intake.sheet(layout)
        sheet.declare([spec.column for spec in layout.measures], source)
        shared = _deployment(log)
        family = _cluster_key(log)
        for line, (sample, found) in enumerate(zip(samples, scores, strict=True), 1):
            values = shared | _trial(sample, log)
            if family:
                values["family"] = values.get(f"metadata.{family}")
            for key, value in found.items():
                values[_column(key)] = _number(value) if key in measures else str(value)
            failed = {name for name, score in _by_scorer(sample, log).items() if score.failed(name)}
            given = [key for key in found if key in measures and values[_column(key)] is not None]
            lost = [key for key in given if key[0] in failed]
            if lost != given:
                values |= dict.fromkeys(map(_column, lost))
            elif lost and values["status"] == "ok":
                values |= {"status": "unjudged", "stop_reason": "grader error"}
            if task:
                values |= task.trial(sample)
            sheet.add(values, source, line)
            if isinstance(sample, Episode):
                self.keep(source, line, messages=sample.messages, reference=sample.target)

        if others := sorted({name for sample in samples for name in _stand_ins(sample, log)}):
            self.intake.note(
                source,
                f"In {file.path}, {listed(others)} answered some samples in place of "
                f"{log.eval.model}. They are unscored.",
            )
        self.intake.stated += _stated(log, source, measures, scores, task)
        for note in task.notes() if task else ():
            self.intake.note(source, note)
        if (planned := _planned(log)) > len(samples):
            cause = f"the log's status is {quoted(log.status)}"
            if log.status != "success":
                cause = f"the run is unfinished ({cause})"
            self.intake.shortfalls.append(
                Shortfall(frozenset([source]), log.eval.task, None, planned, len(samples), cause)
            )
        if unreadable:
            self.intake.note(
                source,
                f"In {file.path}, {listed([quoted(name) for name in unreadable])} gave no numbers "
                f"or grades, so {counted(len(unreadable), 'score is', 'scores are')} not measured.",
            )
        log.samples = None
        self._logs[shared["model"], shared["harness"], log.eval.task][source] = log

    def finish(self) -> None:
        """Drop each log that a retry replaces, and name the settings that tell the rest apart."""
        for logs in self._logs.values():
            latest = {log.eval.task_id: log for log in sorted(logs.values(), key=_created)}
            for source, log in list(logs.items()):
                retry = latest[log.eval.task_id]
                if log.eval.task_id and log.status != "success" and _created(retry) > _created(log):
                    self._drop(source)
                    del logs[source]
            settings = {source: _settings(log) for source, log in logs.items()}
            names = {name for own in settings.values() for name in own}
            differ = sorted(n for n in names if len({own.get(n) for own in settings.values()}) > 1)
            for sheet in self.intake.sheets() if differ else ():
                for source in sheet.sources & settings.keys():
                    told = " ".join(f"{n}={settings[source].get(n, 'default')}" for n in differ)
                    harness = sheet.column("harness").sql
                    update = f"UPDATE {sheet.relation} SET {harness} = {harness} || ?"
                    self.intake.db.execute(f"{update} WHERE source = {source}", [f" [{told}]"])

    def _drop(self, source: int) -> None:
        intake = self.intake
        for sheet in intake.sheets():
            if source in sheet.sources:
                sheet.discard(source)
        intake.stated[:] = [stated for stated in intake.stated if stated.source != source]
        intake.shortfalls[:] = [short for short in intake.shortfalls if source not in short.sources]
        intake.note(
            source, f"{intake.sources[source].path} was retried, and only the retry counts."
        )


def _created(log: Log) -> str:
    return log.eval.created


def _settings(log: Log) -> dict[str, str]:
    """Give the settings for generation. One that is long, or may hold a key, is a digest."""
    config = log.eval.model_generate_config | (log.plan.config if log.plan else {})
    return {
        name: str(value) if _PLAIN_SETTING.fullmatch(str(value)) else digest(value)
        for name, value in config.items()
        if value is not None and not _TRANSPORT.search(name)
    }


def _stand_ins(sample: Sample, log: Log) -> list[str]:
    """Name the models that answered for the one under test. A grader's fallback is not one."""
    own = log.eval.model.rpartition("/")[2]
    fallbacks = sample.model_fallbacks or ()
    return [f.fallback_model for f in fallbacks if own in f.model or f.model in own]


def _number(value: Any) -> float | None:
    """Read a score as Inspect does, except that what is no grade is unscored instead of zero."""
    if isinstance(value, str):
        if value in _GRADES:
            return _GRADES[value]
        value = _WORDS.get(value.lower(), value)
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _by_scorer(sample: Sample, log: Log) -> dict[str, Score]:
    if sample.scores or not sample.score:
        return sample.scores or {}
    return {next((scorer.name for scorer in _scorers(log)), "score"): sample.score}


def _scores(sample: Sample, log: Log) -> Scores:
    found: Scores = {}
    for scorer, score in _by_scorer(sample, log).items():
        parts = score.value.items() if isinstance(score.value, dict) else [(None, score.value)]
        found |= {(scorer, key): value for key, value in parts}
    return found


def _column(key: ScoreKey) -> str:
    return ".".join(["scores", *filter(None, key)])


def _measures(
    log: Log, keys: list[ScoreKey], scores: list[Scores], task: SafetyTask | None
) -> tuple[dict[ScoreKey, MeasureSpec], list[str]]:
    """Name the scores that are numbers, by the shortest name that is unique; list the others."""
    numeric = [key for key in keys if any(_number(s.get(key)) is not None for s in scores)]
    short = Counter(key or scorer for scorer, key in numeric)
    measures: dict[ScoreKey, MeasureSpec] = {}
    for scorer, key in sorted(numeric, key=_column):
        name = key if key and short[key] == 1 else _column((scorer, key)).removeprefix("scores.")
        judge = f"Inspect scorer {scorer}"
        spec = measure_spec(name, _column((scorer, key)), judge=judge, judged_by=_kind(scorer))
        if task and any(scorer == known for known, _ in OWN_RULES):
            spec = task.measure(key, spec)
        else:
            spec = directed(spec, log, scorer, key)
        if any(spec.name == other.name for other in measures.values()):  # It was scored twice.
            spec = replace(spec, name=f"{spec.name} by {name}")
        measures[scorer, key] = spec
    return measures, [_column(key) for key in keys if key not in measures]


def _kind(scorer: str) -> JudgedBy:
    """Inspect's own scorers are known. Any other may or may not ask a model."""
    if scorer.startswith("model_graded"):
        return "model"
    return "rule" if scorer in _RULE_SCORERS else "unknown"


def _deployment(log: Log) -> dict[str, Value]:
    solvers = [step.solver.rpartition("/")[2] for step in log.plan.steps] if log.plan else []
    return {
        "model": log.eval.model,
        "harness": "inspect:" + "+".join(solvers) if solvers else "inspect",
        "environment": log.eval.task,
        **flattened(log.eval.task_args, "task_args."),
    }


def _trial(sample: Sample, log: Log) -> dict[str, Value]:
    error = sample.error.get("message", "error") if isinstance(sample.error, dict) else sample.error
    limit = sample.limit.get("type") if isinstance(sample.limit, dict) else sample.limit
    status, reason = "ok", f"{limit} limit" if limit else None
    output = sample.output or Output()
    last = output.choices[0] if output.choices else Choice()
    if error is not None:
        status, reason = "error", str(error)
    elif sample.invalidation:
        status, reason = "invalid", "invalidated"
    elif sample.completed is False and not sample.scores:
        status, reason = "error", UNFINISHED
    elif limit == "operator":  # Someone stopped it, so the score is not the agent's doing.
        status, reason = "error", "stopped by the operator"
    elif _stand_ins(sample, log):
        status, reason = "invalid", "answered by another model"
    elif last.stop_reason == "content_filter":
        reason = "content filter"
    elif output.error and last.stop_reason not in ("model_length", "max_tokens"):
        status, reason = "error", output.error
    usage = list((sample.model_usage or {}).values())
    costs = [used.total_cost for used in usage if used.total_cost is not None]
    return {
        "trial_id": sample.uuid,
        "task": sample.id,
        "repeat": sample.epoch,
        "status": status,
        "stop_reason": reason,
        "seconds": sample.total_time,
        "tokens": sum(used.total_tokens for used in usage) if usage else None,
        "cost": sum(costs) if costs else None,
        REPLY: reply_digest(last.text()),
        **flattened(sample.metadata or {}, "metadata."),
    }


def _scorers(log: Log) -> list[Scorer]:
    results = log.results
    if results is None or results.scores or results.scorer is None:
        return results.scores if results else []
    return [Scorer(results.scorer.name, metrics=results.metrics or results.scorer.metrics)]


def _options(metric: Metric) -> dict[str, Any]:
    return metric.params or metric.options or {}


def _cluster_key(log: Log) -> str | None:
    """Give the metadata key by which the task's author clustered the standard error."""
    metrics = [metric for scorer in _scorers(log) for metric in scorer.metrics.values()]
    keys = {key for metric in metrics if isinstance(key := _options(metric).get("cluster"), str)}
    return keys.pop() if len(keys) == 1 else None


def _stated(
    log: Log,
    source: int,
    measures: dict[ScoreKey, MeasureSpec],
    scores: list[Scores],
    task: SafetyTask | None,
) -> Iterator[Stated]:
    """Give each mean that the header states, and recompute it by Inspect's own rules."""
    scorers = _scorers(log)
    if task:
        scorers = [figure for scorer in scorers for figure in task.figures(scorer)]
    for scorer in scorers:
        owner = scorer.scorer or scorer.name
        key = next((k for k in ((owner, scorer.name), (owner, None)) if k in measures), None)
        metric = scorer.metrics.get("accuracy") or scorer.metrics.get("mean")
        if key is None or metric is None or (value := _number(metric.value)) is None:
            continue
        epochs = defaultdict(list)
        for sample, found in zip(log.samples or [], scores, strict=True):
            score = found.get(key)
            if score is not None and score == score:  # Inspect skips NaN, and counts the rest.
                epochs[str(sample.id)].append(_number(score) or 0.0)
        reducer = scorer.reducer if (log.eval.config.epochs or 1) > 1 else None
        reduce = None if _options(metric) else _REDUCERS.get(reducer or "mean")
        recomputed = fmean(map(reduce, epochs.values())) if reduce else None
        conventions = task.conventions if task else {}
        convention = conventions.get(scorer.name, "mean over scored samples")
        if reducer not in (None, "mean"):
            convention = f"{reducer} over epochs, then the mean over samples"
        yield Stated(source, measures[key].column, value, recomputed, convention)


def _planned(log: Log) -> int:
    if log.results and log.results.total_samples:
        return log.results.total_samples
    dataset, config = log.eval.dataset, log.eval.config
    count = dataset.samples or 0
    if dataset.sample_ids is not None:
        count = len(dataset.sample_ids)
    elif isinstance(config.limit, int):
        count = min(count, config.limit)
    elif config.limit:
        count = min(count, config.limit[-1]) - config.limit[0]
    return count * (config.epochs or 1)
