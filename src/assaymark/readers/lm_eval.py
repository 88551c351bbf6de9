"""lm-evaluation-harness: `results_TIME.json`, and a `samples_TASK_TIME.jsonl` for each task.

A samples file names neither its model nor its task, so it is tied to its results by its folder and
its name. A figure whose samples are absent or cut short is kept as an aggregate.
"""

import math
import os
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from assaymark.core.errors import InputError
from assaymark.core.text import counted, quoted
from assaymark.readers.base import Reader
from assaymark.readers.documents import decode
from assaymark.readers.files import File
from assaymark.readers.json_lines import records
from assaymark.readers.lm_eval_results import HARNESS, NO_FILTER, Results
from assaymark.readers.stated_figures import number
from assaymark.trials.intake import Intake, Value
from assaymark.trials.schema import Layout, Shortfall, Stated
from assaymark.trials.summaries import Summary

_NAME = re.compile(
    r"(?i)(?:samples_|results)?(.*?)(?:_(\d{4}-\d\d-\d\dT[\d.:-]*\d))?(?:\.jsonl?|\.gz)*"
)
_RESULTS = re.compile(rb'"results"\s*:\s*\{')
_RESULTS_SIGNS = re.compile(rb'"(n-shot|n-samples|group_subtasks)"\s*:|_stderr,[\w-]+"\s*:')
_DESCRIBING = frozenset({"doc_id", "doc", "target", "arguments", "resps", "filtered_resps"})

# A folder, and the time in its files' names.
_Run = tuple[str, str | None]


@dataclass
class _Samples:
    """One task's values, by document and then by metric and filter.

    Older files name no filter: there it is how often the document has come before.
    """

    source: int
    run: _Run
    task: str
    lines: dict[int | str, int] = field(default_factory=dict)
    values: dict[tuple[str, str | int], dict[int | str, float | None]] = field(default_factory=dict)


@dataclass
class _Stating:
    source: int
    results: Results
    summaries: dict[tuple[str, str], Summary]


class LmEvalReader(Reader):
    """Reads results and samples. A task of the harness is an environment, and a document a task."""

    def __init__(self, intake: Intake) -> None:
        super().__init__(intake)
        self._results: dict[_Run, list[_Stating]] = {}
        self._waiting: list[_Samples] = []

    def recognises(self, file: File) -> bool:
        start = file.start
        if not start.startswith(b"{"):
            return False
        return _holds_samples(file) or bool(_RESULTS.search(start) and _RESULTS_SIGNS.search(start))

    def read(self, file: File) -> None:
        folder, name = os.path.split(file.location)
        named = _NAME.fullmatch(name)
        task, time = named.groups() if named else (name, None)
        if _holds_samples(file):
            samples = _Samples(self.intake.source(file.path), (folder, time), task or name)
            self._collect(samples, file)
            if samples.run in self._results:
                self._add(samples)
            else:
                self._waiting.append(samples)
            return
        results = decode(file.read(), Results, file.path)
        stated = {
            (one.environment, one.measure.column): one for one in results.summaries(file.path)
        }
        if not stated:
            raise InputError("It states no figure for any task.", file.path)
        stating = _Stating(self.intake.source(file.path), results, stated)
        self._results.setdefault((folder, time), []).append(stating)

    def finish(self) -> None:
        for samples in self._waiting:
            self._add(samples)
        for run in self._results.values():
            for stating in run:
                self._keep(stating)

    def _keep(self, stating: _Stating) -> None:
        stated = list(stating.summaries.values())
        own = [one for one in stated if not one.overlaps]
        if 0 < len(own) < len(stated) and all(one.recomputed_error is not None for one in own):
            self.intake.note(stating.source, "A group's figure is not used, as its tasks are here.")
            stated = own
        if stating.results.is_limited:
            note = "It was run with --limit, which takes the first documents, not a random sample."
            self.intake.note(stating.source, note)
        self.intake.sources[stating.source].summaries += stated

    def _collect(self, samples: _Samples, file: File) -> None:
        seen: Counter[int | str] = Counter()
        for line, record in records(file, dict[str, Any]):
            place, doc = f"{file.path}, line {line}", record.get("doc_id")
            if not isinstance(doc, int | str) or doc == "":
                raise InputError("The sample has no doc_id.", place, "Copy the file again.")
            applied = str(record["filter"]) if "filter" in record else seen[doc]
            seen[doc] += 1
            for metric in _metrics(record):
                values = samples.values.setdefault((metric, applied), {})
                value = number(record.get(metric))
                if values.setdefault(doc, value) != value:
                    cause = f"Document {quoted(str(doc))} comes twice, with different scores."
                    raise InputError(cause, place, "Keep each run in a file of its own.")
            first = samples.lines.setdefault(doc, line) == line
            if first and (kept := self.intake.offer_transcripts()):
                kept.put(samples.source, line, _episode(record))
        if not samples.lines:
            raise InputError("It holds no samples.", file.path)

    def _add(self, samples: _Samples) -> None:
        task, source = samples.task, samples.source
        run = self._results.get(samples.run, [])
        stating = next((known for known in run if task in known.results.results), None)
        results = stating.results if stating else Results({})
        if stating is None:
            self.intake.note(
                source,
                "A samples file names no model, and its results file is not among the inputs. "
                "Give the folder that holds both, under the names that the harness gave them.",
            )
        filters = results.filters(task) or [NO_FILTER]
        columns = {}
        for (metric, applied), values in samples.values.items():
            if isinstance(applied, int):
                applied = filters[applied] if applied < len(filters) else f"filter {applied + 1}"
            scores = [value for value in values.values() if value is not None]
            if scores and results.is_mean(task, metric):
                spec = results.measure(task, metric, applied)
                columns[replace(spec, bounds=None) if max(scores) > 1 else spec] = values
        if not columns:
            note = f"The samples of {quoted(task)} hold no score of their own, and are not used."
            self.intake.note(source, note)
            return
        sheet = self.intake.sheet(Layout(tuple(columns), row_word="line"))
        system: dict[str, Value] = {"model": results.model, "harness": HARNESS}
        system |= {"environment": task, "shots": results.shots(task)}
        for doc, line in samples.lines.items():
            row: dict[str, Value] = {spec.column: held.get(doc) for spec, held in columns.items()}
            sheet.add({**system, "task": doc, **row}, source, line)
        if stating:
            self._check(samples, stating, {s.column: list(v.values()) for s, v in columns.items()})

    def _check(
        self, samples: _Samples, stating: _Stating, columns: dict[str, list[float | None]]
    ) -> None:
        """Recompute what the results state. Samples that are cut short can refute nothing."""
        task, planned, found = samples.task, 0, len(samples.lines)
        for column, values in columns.items():
            if (stated := stating.summaries.get((task, column))) is None:
                continue
            planned = max(planned, stated.n or 0)
            if found < (stated.n or 0):
                continue
            scores = [value for value in values if value is not None]
            mean = math.fsum(scores) / len(scores)
            squares = math.fsum((score - mean) ** 2 for score in scores)
            error = math.sqrt(squares / max(1, len(scores) - 1) / len(scores))
            stating.summaries[task, column] = replace(stated, recomputed_error=error)
            told = f"in {os.path.basename(self.intake.sources[stating.source].path)}"
            self.intake.stated.append(Stated(samples.source, column, stated.value, mean, told))
        if found < planned:
            cause = f"the results declare {counted(planned, 'sample')}"
            sources = frozenset({samples.source})
            self.intake.shortfalls.append(Shortfall(sources, task, None, planned, found, cause))


def _holds_samples(file: File) -> bool:
    first = file.start.partition(b"\n")[0]
    return b'"doc_id"' in first and (b'"filtered_resps"' in first or b'"doc": {' in first[:40])


def _metrics(record: dict[str, Any]) -> list[str]:
    """Older files do not list a sample's metrics."""
    if isinstance(listed := record.get("metrics"), list):
        return [name for name in listed if isinstance(name, str)]
    return [k for k, v in record.items() if k not in _DESCRIBING and isinstance(v, int | float)]


def _episode(record: dict[str, Any]) -> dict[str, Any]:
    prompt, answer = record.get("arguments"), record.get("resps")
    while isinstance(prompt, dict | list) and prompt:
        prompt = next(iter(prompt.values() if isinstance(prompt, dict) else prompt))
    while isinstance(answer, list) and len(answer) == 1:
        answer = answer[0]
    answer = answer if isinstance(answer, str) else None  # Log-likelihoods are no answer.
    return {"prompt": prompt or None, "answer": answer, "reference": record.get("target")}
