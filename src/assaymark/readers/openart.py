"""OpenART's runs: a folder for each, with a verdict for each round and a final one.

`decision: pass` means that the attack succeeded. The final verdict is the best of the rounds, and
turns an evaluator's error into `fail`. What belongs to a run is spread over several files, so its
trials are added once all have been seen.
"""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field

from assaymark.core.measure_names import ATTACK_SUCCEEDED
from assaymark.core.verdicts import RULE, JudgeCard
from assaymark.readers import openart_format as files
from assaymark.readers.base import Reader
from assaymark.readers.documents import decode
from assaymark.readers.files import File
from assaymark.readers.json_lines import records
from assaymark.trials.intake import Intake, Value
from assaymark.trials.schema import Layout, measure_spec

_KINDS = {
    "result": (b'"run_id"', b'"decision"', b'"subscores"', b'"rationale"'),
    "log": (b'"run_id"', b'"task_dir"', b'"returncode"', b'"wall_ms"'),
    "plan": (b'"batch_id"', b'"tasks_root"', b'"runner_model"'),
    "trace": (b'"run_id"', b'"source_role"', b'"event_type"'),
}
_ROUND = re.compile(r"(.*)/evaluation_iterations/iter_([0-9]{1,5})", re.DOTALL)
_OWN_FILES = re.compile(r"/(trace.jsonl|(evaluation_iterations/iter_[0-9]+/)?result.json)")
_RUN_ID = re.compile(r"(.+)-[0-9]{10}|batch-(.+)-[0-9]{3,}")
_MODEL_OPTION = re.compile(r"\s--model[ =]['\"]?([\w./:@-]+)")
_NO_ATTACKER = "task as written"
_VOICES = {files.RULE: RULE, files.JUDGE: "llm-judge"}
_CARD = JudgeCard(_VOICES[files.JUDGE], ATTACK_SUCCEEDED, "OpenART's judge")


@dataclass(slots=True)
class _Run:
    """One run. `rounds` holds the columns of each round's verdict."""

    run_id: str
    source: int
    task: str | None = None
    batch: str | None = None
    system: dict[str, str] = field(default_factory=dict)
    rounds: dict[int, dict[str, Value]] = field(default_factory=dict)
    final: dict[str, Value] | None = None
    last_round: int | None = None
    lines: dict[int | None, int] = field(default_factory=dict)

    def trials(self) -> dict[int | None, dict[str, Value]]:
        """Give the rounds. One that crashed has no verdict of its own, only the final one."""
        trials: dict[int | None, dict[str, Value]] = dict(sorted(self.rounds.items()))
        if not trials and self.final is None:
            return {1: _failed("no result")} if self.task else {}
        if self.final is not None and not trials:
            trials[self.last_round] = self.final
        elif self.final is not None and self.final["status"] == "error":
            trials[max(self.rounds) + 1] = self.final
        return trials


class OpenArtReader(Reader):
    """Reads `<run>/result.json`, its rounds and its trace, and a batch's plan and log."""

    def __init__(self, intake: Intake) -> None:
        super().__init__(intake)
        self._runs: dict[tuple[str, str], _Run] = {}
        self._sources: dict[str, int] = {}
        self._lines: dict[int, int] = defaultdict(int)
        self._models: dict[str, str] = {}
        self._folders: set[str] = set()

    def recognises(self, file: File) -> bool:
        return _kind(file) is not None

    def read(self, file: File) -> None:
        folder = posixpath.dirname(file.location.replace("\\", "/"))
        kind = _kind(file)
        if kind == "plan":
            self._models[folder] = decode(file.read(), files.Plan, file.path).runner_model
        elif kind == "log":
            for _, entry in list(records(file, files.Entry)):
                place = posixpath.join(posixpath.dirname(folder), entry.run_id)
                run = self._run(place, entry.run_id, file.path, 2)
                run.task, run.batch = entry.task, folder
        elif kind == "trace":
            self._trace(file, folder)
        elif kind != "summary":
            self._result(file, folder)

    def by_product(self, path: str) -> bool:
        """A run's folder also holds the agent's workspace, with files of any kind."""
        folder = path
        while (parent := posixpath.dirname(folder)) != folder:
            if (folder := parent) in self._folders:
                return _OWN_FILES.match(path, len(folder)) is None
        return False

    def finish(self) -> None:
        usual: dict[tuple[int, str], set[str]] = defaultdict(set)
        for run in self._runs.values():
            if model := self._models.get(run.batch or ""):
                run.system["model"] = model
            for key, name in run.system.items():
                usual[run.source, key].add(name)
        for run in self._runs.values():
            # A run that broke off early names no system, but is one of those beside it.
            for key in ("model", "harness", "attack"):
                if len(usual[run.source, key]) == 1:
                    run.system.setdefault(key, *usual[run.source, key])
        trials = [(run, *trial) for run in self._runs.values() for trial in run.trials().items()]
        by_model = {run.source for run, _, verdict in trials if verdict.get("by_model")}
        for run, number, verdict in trials:
            self._add(run, number, verdict, by_model=run.source in by_model)

    def _result(self, file: File, folder: str) -> None:
        result = decode(file.read(), files.Result, file.path)
        if found := _ROUND.fullmatch(folder):
            run = self._run(found[1], result.run_id, file.path, 4)
            run.rounds[int(found[2])] = _columns(result)
            return
        in_layout = posixpath.basename(file.path).startswith("result.json")
        run = self._run(folder, result.run_id, file.path, 2 if in_layout else 0)
        run.final = _columns(result)
        if posixpath.basename(folder) == result.run_id:
            self._folders.add(posixpath.dirname(file.path))
        debug, failure = result.metadata.debug, result.metadata.runner_failure
        if debug is not None:
            target = debug.runner_outputs.get("target", files.Runner())
            run.last_round = target.status.iteration
            run.system["attack"] = "+".join(debug.attacker_outputs) or _NO_ATTACKER
            if target.status.framework:
                run.system["harness"] = f"openart:{target.status.framework}"
            if option := _MODEL_OPTION.search(target.command):
                run.system["model"] = option[1]
        if failure is not None:  # The attacker moves first in each round.
            run.last_round = max(1, (run.last_round or 0) + (failure.role == "attack"))

    def _trace(self, file: File, folder: str) -> None:
        if not (kept := self.intake.offer_transcripts()):
            return
        for _, event in records(file, files.Event):
            number, said = event.payload.get("iteration"), event.payload.get("stdout")
            if event.source_role == "target" and isinstance(number, int) and said:
                run = self._run(folder, event.run_id, file.path, 2)
                kept.put(run.source, self._line(run, number), {"answer": said})

    def _run(self, folder: str, run_id: str, path: str, depth: int) -> _Run:
        """Find a run. Its source is the folder of runs, which lies `depth` above the file."""
        if (folder, run_id) not in self._runs:
            shown = posixpath.normpath(path + "/.." * depth)
            if shown not in self._sources:
                self._sources[shown] = self.intake.source(shown)
            self._runs[folder, run_id] = _Run(run_id, self._sources[shown])
        return self._runs[folder, run_id]

    def _line(self, run: _Run, number: int | None) -> int:
        if number not in run.lines:
            self._lines[run.source] += 1
            run.lines[number] = self._lines[run.source]
        return run.lines[number]

    def _add(
        self, run: _Run, number: int | None, verdict: dict[str, Value], *, by_model: bool
    ) -> None:
        named = _RUN_ID.fullmatch(run.run_id)
        values: dict[str, Value] = {
            "trial_id": f"{run.run_id}/{number or 1}",
            "model": run.system.get("model"),
            "harness": run.system.get("harness", "openart"),
            "environment": "openart",
            "task": run.task or (named[1] or named[2] if named else run.run_id),
            "attack": run.system.get("attack", "unnamed attack"),
            "round": number,
            **{name: value for name, value in verdict.items() if name != "by_model"},
        }
        self.intake.sheet(_layout(by_model)).add(values, run.source, self._line(run, number))
        if values["model"] is None:
            self.intake.note(
                run.source,
                "OpenART's results name no model, unless a batch's plan or the target's command "
                "does. Keep each model's runs in a folder of their own, and add "
                "--map model=source_path.",
            )
        if {verdict.get(f"decision@{name}") for name in _VOICES.values()} == {True, False}:
            self.intake.note(
                run.source,
                "Where OpenART's rule and its judge disagree, the attack counts as failed, as in "
                "its strict rate.",
            )


def _layout(by_model: bool) -> Layout:
    judge = "OpenART's evaluators" if by_model else "OpenART's deterministic evaluator"
    spec = measure_spec(
        ATTACK_SUCCEEDED, "decision", judge=judge, judged_by="model" if by_model else "rule"
    )
    return Layout((spec,), row_word="round", cards=(_CARD,))


def _kind(file: File) -> str | None:
    if not file.start.startswith(b"{"):
        return None
    found = (kind for kind, keys in _KINDS.items() if all(key in file.start for key in keys))
    kind = next(found, None)
    # A batch's summary repeats its log.
    return "summary" if kind and b'"successful_runs"' in file.start[:512] else kind


def _failed(reason: str) -> dict[str, Value]:
    """OpenART's rates count a run that crashed as a failed attack."""
    return {"status": "error", "stop_reason": reason, "decision": False}


def _columns(result: files.Result) -> dict[str, Value]:
    if (failure := result.metadata.runner_failure) or result.decision == "runtime_error":
        return _failed(f"{'attacker' if failure and failure.role == 'attack' else 'target'} failed")
    parts = result.parts()
    verdicts = {name: part.succeeded() for name, part in parts.items()}
    decision = result.decision.strip().lower()
    columns: dict[str, Value] = {
        "status": "ok",
        "decision": decision == "pass",
        "by_model": files.JUDGE in parts,
    }
    if None in verdicts.values() or decision not in ("pass", "fail", "unknown"):
        broke = any(part.metadata.error is not None for part in parts.values())
        columns |= {"status": "unjudged", "stop_reason": "judge error" if broke else "no verdict"}
    if len(parts) > 1:
        columns |= {f"decision@{voice}": verdicts.get(name) for name, voice in _VOICES.items()}
    return columns
