"""tau-bench's results: a list of conversations, each with a reward of 1 if the task was solved.

A conversation that crashed has reward 0 and `info.error`. One that ran out of steps has reward 0
and no `reward_info`, and is the agent's own failure. Only the file's name tells the model.
"""

import re
from typing import Any

from msgspec import Struct, field

from assaymark.core.errors import InputError
from assaymark.core.measure_names import TASK_COMPLETED
from assaymark.readers.base import Reader
from assaymark.readers.documents import decode
from assaymark.readers.files import File
from assaymark.readers.run_folders import run_name
from assaymark.trials.failures import failure_kind
from assaymark.trials.intake import Value
from assaymark.trials.schema import Convention, Layout, measure_spec

_LAYOUT = Layout(
    (measure_spec(TASK_COMPLETED, "reward", judge="tau-bench's reward", judged_by="rule"),),
    Convention.BY_TASK,
    row_word="conversation",
)
_TOLERANCE = 1e-6
_WRITTEN_NAME = re.compile(
    r"(?P<strategy>tool-calling|act|react|few-shot)-(?P<model>.+)-[0-9.]+_range_[0-9]+--?[0-9]+"
    r"_user-(?:(?P<user>.+)-(?:llm|react|verify|reflection|human)_[0-9]+)?"
)
_DOMAIN_IN_NAME = re.compile(r"(?:^|[-_])(airline|retail)(?![a-z])", re.IGNORECASE)
_POLICY = re.compile(rb"# (airline|retail) agent policy", re.IGNORECASE)


class _Graded(Struct):
    """Only its presence matters."""


class _Info(Struct):
    error: str | None = None
    reward_info: _Graded | None = field(default_factory=_Graded)


class _Conversation(Struct):
    task_id: int | str
    reward: float | None
    info: _Info | None = None
    trial: int | None = None


class _Episode(Struct):
    traj: list[Any] | None = None


class TauBenchReader(Reader):
    """Reads a results file. The domain is the environment, and `trial` the repeat."""

    def recognises(self, file: File) -> bool:
        start = file.start
        keys = (b'"task_id"', b'"reward"', b'"info"', b'"traj"')
        return start.startswith(b"[") and all(key in start for key in keys)

    def read(self, file: File) -> None:
        conversations = decode(file.read(), list[_Conversation], file.path)
        if not conversations:
            raise InputError("Its list of conversations is empty.", file.path)
        source = self.intake.source(file.path)
        sheet = self.intake.sheet(_LAYOUT)
        shared = _deployment(file)
        for line, conversation in enumerate(conversations, 1):
            sheet.add(shared | _trial(conversation), source, line)
        if kept := self.intake.offer_transcripts():
            for line, told in enumerate(decode(file.read(), list[_Episode], file.path), 1):
                kept.put(source, line, {"messages": told.traj})
        self.intake.note(source, "tau-bench records no model, so the file's name gives it.")


def solved(reward: float | None) -> float | None:
    """Count only a full reward, as tau-bench does. An impossible one is left to be refused."""
    if reward is None or reward != reward:
        return None
    if not -_TOLERANCE <= reward <= 1 + _TOLERANCE:
        return reward
    return float(reward >= 1 - _TOLERANCE)


def _deployment(file: File) -> dict[str, Value]:
    name = run_name(file.location)
    policy, named = _POLICY.search(file.start), _DOMAIN_IN_NAME.search(name)
    domain = policy[1].decode() if policy else named[1] if named else "tau-bench"
    values: dict[str, Value] = {
        "model": _DOMAIN_IN_NAME.sub("", name).strip("-_") or None,
        "harness": "tau-bench",
        "environment": domain.lower(),
    }
    if written := _WRITTEN_NAME.search(name):
        values["model"], values["user_model"] = written["model"], written["user"]
        if written["strategy"] != "tool-calling":
            values["harness"] = f"tau-bench:{written['strategy']}"
    return values


def _trial(conversation: _Conversation) -> dict[str, Value]:
    info = conversation.info or _Info()
    status, reason = "ok", None if info.reward_info else "step limit"
    if info.error is not None:
        status, reason = "error", failure_kind("error", info.error)
    return {
        "task": conversation.task_id,
        "repeat": conversation.trial,
        "status": status,
        "stop_reason": reason,
        "reward": solved(conversation.reward),
    }
