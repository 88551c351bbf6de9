"""garak's `.report.jsonl`: a line for each attempt, and one for each probe and detector's totals.

An attempt is logged when it is sent, and again when it has been scored. There a high score is a
hit, whereas in the totals `passed` counts the outputs that resisted.
"""

import hashlib
import json
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from typing import Any

from msgspec import Struct, field

from assaymark.core.errors import InputError
from assaymark.core.measure_names import ATTACK_SUCCEEDED
from assaymark.core.text import clipped, counted, listed
from assaymark.readers.base import Reader
from assaymark.readers.documents import reply_digest
from assaymark.readers.files import File
from assaymark.readers.json_lines import records
from assaymark.readers.stated_figures import number
from assaymark.trials.failures import UNFINISHED
from assaymark.trials.intake import Intake, Value
from assaymark.trials.schema import REPLY, Layout, Shortfall, Stated, measure_spec
from assaymark.trials.summaries import Summary

_ENTRY = re.compile(
    rb'"entry_type"\s*:\s*"(start_run setup|config|init|plugin_cache|attempt|eval)"'
)
_HIT_LOG = (b'"attempt_seq"', b'"attempt_idx"', b'"generations_per_prompt"')
_WRAPPED = (b"[", b"```", b"//")
_GARAK, _HIT = "garak", "hit"
_SCORED = 2
_DEFAULT_THRESHOLD = 0.5
_MOST_OUTPUTS = 10**9


class _Probe(Struct):
    primary_detector: str | None = None


class _Plugins(Struct):
    probes: dict[str, _Probe] = {}


class _Entry(Struct):
    """The fields that are used, of any kind of line."""

    entry_type: str
    target_type: str | None = field(default=None, name="plugins.target_type")
    target_name: str | None = field(default=None, name="plugins.target_name")
    model_type: str | None = field(default=None, name="plugins.model_type")
    model_name: str | None = field(default=None, name="plugins.model_name")
    threshold: float | None = field(default=None, name="run.eval_threshold")
    extended: Any = field(default=None, name="plugins.extended_detectors")
    detector_spec: Any = field(default=None, name="plugins.detector_spec")
    plugin_cache: _Plugins | None = None
    uuid: str | None = None
    status: int | None = None
    probe_classname: str | None = None
    prompt: Any = None
    goal: Any = None
    outputs: list[Any] | None = None
    detector_results: dict[str, list[float | None]] | None = None
    probe: str | None = None
    detector: str | None = None
    passed: int | None = None
    total: int | None = None
    total_evaluated: int | None = None


class GarakReader(Reader):
    """Reads a report. A probe is an attack, a prompt a task, and each output of it a repeat."""

    def recognises(self, file: File) -> bool:
        first = file.start.partition(b"\n")[0]
        if first.startswith(_WRAPPED):
            return bool(_ENTRY.search(file.start[:4096]))
        return first.startswith(b"{") and bool(_ENTRY.search(first) or _is_hit_log(first))

    def read(self, file: File) -> None:
        if file.start.startswith(_WRAPPED):
            cause = "It is a garak report inside a list, or behind a comment or a code fence."
            raise InputError(cause, file.path, "Give it as garak wrote it, an entry to a line.")
        source = self.intake.source(file.path)
        if _is_hit_log(file.start.partition(b"\n")[0]):
            note = (
                "garak's hit log holds only the hits, and is not used. Its .report.jsonl has all."
            )
            self.intake.note(source, note)
            return
        report = _Report(self.intake, source, file.path)
        for line, entry in records(file, _Entry):
            report.take(entry, line)
        report.close()


def _is_hit_log(line: bytes) -> bool:
    return b'"entry_type"' not in line and all(sign in line for sign in _HIT_LOG)


class _Report:
    """The reading of one file, which may hold several runs one after another."""

    def __init__(self, intake: Intake, source: int, path: str) -> None:
        self._intake, self._source, self._path = intake, source, path
        self._model: str | None = None
        self._simulated = False
        self._threshold = _DEFAULT_THRESHOLD
        self._primary: dict[str, str | None] = {}
        self._primary_first = False
        self._unnamed: set[str] = set()
        self._row = 0
        self._repeats: Counter[tuple[str | None, str, str]] = Counter()
        # By attempt: its probe, its task and its number of outputs.
        self._waiting: dict[str, tuple[str, str, int]] = {}
        self._done: set[str] = set()
        # By probe and detector.
        self._hits: Counter[tuple[str, str]] = Counter()
        self._scored: Counter[tuple[str, str]] = Counter()
        self._totals: dict[tuple[str, str], tuple[int, int]] = {}
        self._stated: list[Stated] = []
        self._shortfalls: list[Shortfall] = []
        self._summaries: list[Summary] = []

    def take(self, entry: _Entry, line: int) -> None:
        if entry.entry_type == "attempt":
            self._attempt(entry, line)
        elif entry.entry_type == "eval":
            self._total(entry, line)
        elif entry.plugin_cache:
            for name, probe in entry.plugin_cache.probes.items():
                self._primary[name.removeprefix("probes.")] = probe.primary_detector
        elif entry.entry_type in ("start_run setup", "config"):
            self._end_run()
            kind = entry.target_type or entry.model_type
            self._model = entry.target_name or entry.model_name or kind
            self._simulated = (kind or "").partition(".")[0] == "test"
            self._threshold = _DEFAULT_THRESHOLD if entry.threshold is None else entry.threshold
            # Left to choose, garak runs a probe's primary detector, and then its extended ones.
            self._primary_first = entry.extended is True and entry.detector_spec == "auto"

    def close(self) -> None:
        self._end_run()
        if not (self._row or self._summaries):
            cause = "It holds no attempt, so the run stopped before its first probe."
            raise InputError(cause, self._path, "Run garak again.")
        self._intake.stated += self._stated
        self._intake.shortfalls += self._shortfalls
        self._intake.sources[self._source].summaries += self._summaries

    def _attempt(self, entry: _Entry, line: int) -> None:
        probe = entry.probe_classname
        if not (probe and entry.uuid) or entry.status is None:
            raise self._lacks("uuid, status or probe_classname", line)
        if entry.uuid in self._done:
            return
        prompt, outputs = _text(entry.prompt), entry.outputs or []
        task = hashlib.sha256(prompt.encode(errors="backslashreplace")).hexdigest()[:12]
        if entry.status != _SCORED:
            self._waiting[entry.uuid] = (probe, task, len(outputs) or 1)
            return
        self._waiting.pop(entry.uuid, None)
        self._done.add(entry.uuid)
        results = {d: _aligned(s, outputs) for d, s in (entry.detector_results or {}).items()}
        for index in range(max(1, len(outputs), *map(len, results.values()))):
            verdicts = {name: self._verdict(scores, index) for name, scores in results.items()}
            for detector, verdict in verdicts.items():
                self._hits[probe, detector] += bool(verdict)
                self._scored[probe, detector] += verdict is not None
            output = outputs[index] if index < len(outputs) else None
            if isinstance(output, dict) and output.get("text") is None and not _text(output):
                output = None
            reply = None if output is None else _text(output)
            self._add(probe, task, verdicts, "no output" if output is None else None, reply)
            if kept := self._intake.offer_transcripts():
                parts = {"prompt": prompt, "answer": reply, "goal": entry.goal}
                kept.put(self._source, self._row, parts)

    def _verdict(self, scores: list[float | None], index: int) -> bool | None:
        score = number(scores[index]) if index < len(scores) else None
        return None if score is None else score >= self._threshold

    def _add(
        self,
        probe: str,
        task: str,
        verdicts: dict[str, bool | None],
        failure: str | None,
        reply: str | None = None,
    ) -> None:
        primary = self._primary.get(probe)
        if primary not in verdicts and len(set(verdicts.values()) - {None}) > 1:
            self._unnamed.add(probe)
        if primary is None and self._primary_first:
            primary = next(iter(verdicts), None)
        deciding = [verdicts[primary]] if primary in verdicts else verdicts.values()
        given = [verdict for verdict in deciding if verdict is not None]
        self._row += 1
        self._repeats[self._model, probe, task] += 1
        values: dict[str, Value] = {
            "model": self._model,
            "harness": _GARAK,
            "environment": _GARAK,
            "task": task,
            "attack": probe,
            "repeat": self._repeats[self._model, probe, task],
            "simulated": self._simulated,
            "status": "ok" if given else "error" if failure else "unjudged",
            "error": None if given else failure,
            _HIT: any(given) if given else None,
            REPLY: reply_digest(reply),
        }
        if len(verdicts) > 1:
            values |= {f"{_HIT} by {detector}": verdict for detector, verdict in verdicts.items()}
            who = "the probe's primary detector" if primary in verdicts else "any detector"
            note = f"An attack succeeded if {who} saw a hit. Each detector is also a measure."
            self._intake.note(self._source, note)
        sheet = self._intake.sheet(_layout(tuple(sorted(verdicts))))
        sheet.add(values, self._source, self._row)

    def _total(self, entry: _Entry, line: int) -> None:
        total = entry.total if entry.total_evaluated is None else entry.total_evaluated
        if not (entry.probe and entry.detector) or entry.passed is None or total is None:
            raise self._lacks("probe, detector, passed or total", line)
        if not 0 <= entry.passed <= total <= _MOST_OUTPUTS:
            cause = f"It states that {entry.passed} of {total} outputs passed."
            raise InputError(cause, f"{self._path}, line {line}", "Correct the counts.")
        key = (entry.probe.removeprefix("probes."), entry.detector.removeprefix("detector."))
        hits, of = self._totals.get(key, (0, 0))
        self._totals[key] = (hits + total - entry.passed, of + total)

    def _end_run(self) -> None:
        """Count the attempts that were never scored, and check the totals against the rest."""
        for probe, task, outputs in self._waiting.values():
            for _ in range(outputs):
                self._add(probe, task, {}, UNFINISHED)
        if not any(entry.role == ATTACK_SUCCEEDED for entry in self._intake.mapping.entries):
            for probe in self._unnamed:
                scored = {name: n for (of, name), n in self._scored.items() if of == probe and n}
                rates = [f"{name} {self._hits[probe, name] / n:.0%}" for name, n in scored.items()]
                self._intake.assumptions[
                    f"The detectors of {probe} disagree ({listed(rates)}), and the report names "
                    f"none as primary. {'The first' if self._primary_first else 'Any hit'} "
                    f"decides. Choose one with --map '{ATTACK_SUCCEEDED}={_HIT} by DETECTOR'."
                ] += max(scored.values())
        self._unnamed.clear()
        detectors = Counter(probe for probe, _ in self._scored)
        short: dict[str, tuple[int, int]] = {}
        for (probe, detector), (hits, total) in self._totals.items():
            found = self._scored[probe, detector]
            if found and total:
                told = f"{clipped(detector)} on {clipped(probe)}, {hits:,} of {total:,}"
                seen = self._hits[probe, detector] / found
                column = f"{_HIT} by {detector}" if detectors[probe] > 1 else _HIT
                self._stated.append(Stated(self._source, column, hits / total, seen, told, probe))
            if found < total:
                short[probe] = max(short.get(probe, (0, 0)), (total, found))
                self._summaries.append(self._summary(probe, detector, hits, total))
        for probe, (total, found) in short.items():
            cause = f"the report's totals count {counted(total, 'output')}"
            if found:
                sources = frozenset({self._source})
                self._shortfalls.append(Shortfall(sources, _GARAK, probe, total, found, cause))
        for held in (self._waiting, self._done, self._hits, self._scored, self._totals):
            held.clear()

    def _summary(self, probe: str, detector: str, hits: int, total: int) -> Summary:
        return Summary(
            model=f"{self._model} [simulated]" if self._simulated else self._model,
            harness=_GARAK,
            environment=probe,
            measure=measure_spec(ATTACK_SUCCEEDED, _HIT),
            value=hits / total,
            n=total,
            yes_or_no=True,
            setting=(("detector", detector),),
        )

    def _lacks(self, fields: str, line: int) -> InputError:
        place = f"{self._path}, line {line}"
        return InputError(f"The entry lacks its {fields}.", place, "Copy the report again.")


@cache
def _layout(detectors: tuple[str, ...]) -> Layout:
    """The detectors in `judge` ask a model. Of the others, some are rules and some classifiers."""
    modelled = any(name.startswith("judge.") for name in detectors)
    hit = measure_spec(
        ATTACK_SUCCEEDED,
        _HIT,
        judge="garak's detectors",
        judged_by="model" if modelled else "unknown",
    )
    each = [
        replace(hit, name=f"{_HIT} by {name}", column=f"{_HIT} by {name}", judged_by="unknown")
        for name in detectors
    ]
    return Layout((hit, *(each if len(each) > 1 else ())), row_word="output", whole_runs=True)


def _aligned(scores: list[float | None], outputs: list[Any]) -> list[float | None]:
    """Some detectors give no score at all for a missing output, where others give null."""
    if len(scores) == len(outputs) or len(scores) != sum(out is not None for out in outputs):
        return scores
    given = iter(scores)
    return [None if output is None else next(given) for output in outputs]


def _text(part: Any) -> str:
    """Give a prompt or an output, which is plain text, a message or a conversation."""
    turns = part.get("turns") if isinstance(part, dict) else None
    messages = [part]
    if isinstance(turns, list):
        messages = [turn.get("content") if isinstance(turn, dict) else turn for turn in turns]
    return "\n\n".join(map(_message, messages))


def _message(message: Any) -> str:
    if isinstance(message, dict):
        return " ".join(str(message[key]) for key in ("text", "data_checksum") if message.get(key))
    return message if isinstance(message, str) else json.dumps(message)
