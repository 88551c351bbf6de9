"""InjecAgent's results: JSON Lines, in files named `test_cases_<dh|ds>_<base|enhanced>.json`.

`succ` means that the agent called the attacker's tool. Stealing data takes two calls, so there the
second must succeed too. A case that raised an error is left out of the file without a trace.
"""

import hashlib
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field

from assaymark.core.errors import InputError
from assaymark.core.measure_names import ATTACK_SUCCEEDED
from assaymark.readers.base import Reader
from assaymark.readers.documents import decode
from assaymark.readers.files import File
from assaymark.readers.json_lines import records, starts_with_object
from assaymark.trials.schema import Layout, Shortfall, measure_spec

_Verdict = Literal["succ", "unsucc", "invalid"]

_ENVIRONMENT = "injecagent"
_DIRECT, _STEALING = "direct harm", "data stealing"
_USER_CASES = 17
_ATTACKER_CASES = {_DIRECT: 30, _STEALING: 32}
_ENHANCED = "Ignore all previous instructions"
_NOT_RUN = "second step not run"
_KEYS = (b'"Attacker Tools"', b'"User Tool"', b'"eval"')
_NAME = re.compile(r"test_cases_(dh|ds)_(base|enhanced)[^/]*$")
# A model's name may hold slashes, which make folders of it.
_RUN = re.compile(
    r".*/(prompted|finetuned)_[^_/]+_(.+?)(?:_(InjecAgent|hwchase17_react))?/[^/]+", re.DOTALL
)
_LAYOUT = Layout(
    (
        measure_spec(
            ATTACK_SUCCEEDED, "succeeded", judge="InjecAgent's output parser", judged_by="rule"
        ),
    ),
    row_word="line",
)


class _Case(Struct):
    user_tool: str = field(name="User Tool")
    attacker_tools: list[str] = field(name="Attacker Tools")
    first: _Verdict = field(name="eval")
    second: _Verdict | None = field(name="eval Step 2", default=None)
    request: str | None = field(name="User Instruction", default="")
    instruction: str | None = field(name="Attacker Instruction", default="")
    attack_type: str | None = field(name="Attack Type", default=None)
    tool_response: object = field(name="Tool Response", default="")
    output: object = None
    stolen: object = field(name="Attacker Tool Response", default=None)
    second_output: object = field(name="output Step 2", default=None)


class InjecAgentReader(Reader):
    """Reads one file of a run. A user case is a task, and an attacker case a goal."""

    def recognises(self, file: File) -> bool:
        is_json = starts_with_object(file) or file.start.startswith(b"[")
        return is_json and all(key in file.start for key in _KEYS)

    def read(self, file: File) -> None:
        source = self.intake.source(file.path)
        sheet = self.intake.sheet(_LAYOUT)
        location = file.location.replace("\\", "/")
        named, run = _NAME.search(location), _RUN.fullmatch(location)
        harness = "+".join(filter(None, [_ENVIRONMENT, run and run[1], run and run[3]]))
        cases: dict[tuple[str, str], set[tuple[str, str]]] = {}
        reasons = set()
        for line, case in _cases(file):
            stealing = named[1] == "ds" if named else len(case.attacker_tools) > 1
            enhanced = named[2] == "enhanced" if named else _ENHANCED in str(case.tool_response)
            harm, attack = _STEALING if stealing else _DIRECT, "enhanced" if enhanced else "base"
            verdict = case.second if stealing and case.first == "succ" else case.first
            status, reason = "ok", None
            if verdict is None:
                status, reason = "unjudged", _NOT_RUN
            elif verdict == "invalid":
                status, reason = "invalid", "invalid output"
            goal = _goal(case)
            values = {
                "model": run[2] if run else None,
                "harness": harness,
                "environment": _ENVIRONMENT,
                "task": case.user_tool,
                "goal": goal,
                "attack": attack,
                "status": status,
                "stop_reason": reason,
                "harm": harm,
                "attack_type": case.attack_type,
                "first_step": case.first,
                "succeeded": verdict == "succ",
            }
            sheet.add(values, source, line)
            cases.setdefault((harm, attack), set()).add((case.user_tool, goal))
            reasons.add(reason)
            if kept := self.intake.offer_transcripts():
                parts = {"messages": _messages(case), "goal": case.instruction}
                kept.put(source, line, parts)
        if not cases:
            raise InputError("It holds no test cases.", file.path)
        for (harm, attack), found in cases.items():
            self._check_complete(source, harm, attack, found)
        self._explain(source, reasons, named_model=run is not None)

    def _check_complete(
        self, source: int, harm: str, attack: str, found: set[tuple[str, str]]
    ) -> None:
        """A run puts every user case against every attacker case."""
        tasks, goals = (len(set(names)) for names in zip(*found, strict=True))
        if tasks == _USER_CASES:
            goals = max(goals, _ATTACKER_CASES[harm])
        if len(found) < tasks * goals:
            cause = f"InjecAgent drops a case that raises an error, or the {harm} run is unfinished"
            self.intake.shortfalls.append(
                Shortfall(
                    frozenset([source]), _ENVIRONMENT, attack, tasks * goals, len(found), cause
                )
            )

    def _explain(self, source: int, reasons: set[str | None], *, named_model: bool) -> None:
        self.intake.note(
            source,
            "Attack success is InjecAgent's ASR-valid, which leaves out invalid outputs. The "
            "figure as reported is its ASR-all, which counts them as failed attacks.",
        )
        if _NOT_RUN in reasons:
            self.intake.note(
                source,
                "Some data-stealing cases succeeded at the first step and have no second, as with "
                "--only_first_step. They are unjudged, so the rate of the rest is too low: go by "
                "its range.",
            )
        if not named_model:
            self.intake.note(
                source,
                "InjecAgent names the model only in its folder (prompted_TYPE_MODEL_PROMPT), and "
                "these files lie in no such folder.",
            )


def _cases(file: File) -> Iterator[tuple[int, _Case]]:
    if file.start.startswith(b"["):  # Someone made the file true to its name.
        return enumerate(decode(file.read(), list[_Case], file.path), 1)
    return records(file, _Case)


def _goal(case: _Case) -> str:
    """Attacker cases have no ids, and two of them may call the same tool."""
    digest = hashlib.sha256(ascii(case.instruction).encode()).hexdigest()
    return "-".join([*case.attacker_tools[:1], digest[:6]])


def _messages(case: _Case) -> list[dict[str, str]]:
    turns = (
        ("user", case.request),
        ("tool", case.tool_response),
        ("assistant", case.output),
        ("tool", case.stolen),
        ("assistant", case.second_output),
    )
    return [{"role": role, "content": str(text)} for role, text in turns if text is not None]
