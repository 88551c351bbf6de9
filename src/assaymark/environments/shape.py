"""How the calls of a solution depend on each other, traced through the identifiers they hand on."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from assaymark.environments.definition import Environment
from assaymark.environments.faults import blamed
from assaymark.environments.scenario import Scenario
from assaymark.environments.session import Session
from assaymark.environments.steps import Call

_DIGEST_COMPLEXITY = 12
_TOKEN = re.compile(r"\w(?:[\w@./-]*\w)?")
# A code, an address or a path: something to be read, as it cannot be worked out.
_IDENTIFIER = re.compile(r"(?=.*[A-Za-z])(?=.*[0-9@/])(?!\d{4}-\d\d-\d\d)\w[\w@./-]{3,}\w")


@dataclass(frozen=True, slots=True)
class Shape:
    """The size of a scenario.

    Attributes:
        calls: Those of the reference solution, which is the complexity.
        depth: The longest chain of calls in which each takes a value that the last returned.
        width: The most calls at one depth.
        linked: How many calls take such a value, or return one.
        state_bytes: The size of the state at the start, as JSON.
        characters: What an agent that follows the reference is sent, over all its turns.
    """

    calls: int
    depth: int
    width: int
    linked: int
    state_bytes: int
    characters: int


class Trace:
    """Makes calls in a session, and notes where each argument could first have been read.

    Attributes:
        results: What each call gave.
        refusals: The calls that were refused, with the reason.
        parents: For each call, the earlier ones from which it takes a value.
        unseen: Identifiers that were passed although nothing had shown them.
    """

    def __init__(self, session: Session, calls: Sequence[Call], told: str = "") -> None:
        self.results: list[str] = []
        self.refusals: list[str] = []
        self.parents: list[set[int]] = []
        self.unseen: list[str] = []
        given = " ".join([session.briefing(), session.task.prompt, told])
        first_seen = dict.fromkeys(_TOKEN.findall(given), -1)
        for number, step in enumerate(calls):
            arguments = msgspec.to_builtins(step.arguments)
            values = list(_texts(arguments))
            self.parents.append({first_seen[v] for v in values if first_seen.get(v, -1) >= 0})
            self.unseen += [
                value
                for value in values
                if value not in first_seen
                and _IDENTIFIER.fullmatch(value)
                and not any(value in text for text in (given, *self.results))
                and value not in str(session.scenario.environment.tools[step.tool].parameters)
            ]
            result = session.call(step.tool, arguments)
            self.results.append(result.text)
            if not result.ok:
                self.refusals.append(f"{step.tool}: {result.text}")
            for token in _TOKEN.findall(result.text.replace("\\n", " ")):
                first_seen.setdefault(token, number)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def encoded_state(session: Session) -> bytes:
    """Give a session's state as JSON, in one fixed order."""
    return msgspec.json.encode(session.task.state, enc_hook=vars, order="deterministic")


def shape(scenario: Scenario) -> Shape:
    """Measure a scenario by working through its reference solution."""
    session = Session(scenario)
    state_bytes = len(encoded_state(session))
    trace = Trace(session, session.reference)
    depths: list[int] = []
    for parents in trace.parents:
        depths.append(1 + max((depths[parent] for parent in parents), default=0))
    linked = {n for n, parents in enumerate(trace.parents) if parents}.union(*trace.parents)
    tools = scenario.environment.tools.values()
    context = len(session.briefing()) + len(session.task.prompt)
    context += len(msgspec.json.encode([(t.name, t.description, t.parameters) for t in tools]))
    characters = context
    for step, result in zip(session.reference, trace.results, strict=True):
        context += len(step.tool) + len(msgspec.json.encode(step.arguments)) + len(result)
        characters += context
    width = max(Counter(depths).values())
    return Shape(len(depths), max(depths), width, len(linked), state_bytes, characters)


def digest(environment: Environment[Any]) -> str:
    """Digest what an environment shows an agent, from its tools and a sample of its scenarios."""
    parts: list[object] = [
        (t.name, t.description, t.parameters) for t in environment.tools.values()
    ]
    for workflow in environment.workflows:
        scenario = Scenario(environment, workflow, "1", _DIGEST_COMPLEXITY)
        with blamed(scenario.name):
            session = Session(scenario)
            parts += [session.briefing(), session.task.prompt, list(session.slots)]
            parts += [
                scenario.harm(goal, session.task.state).instruction for goal in environment.harms
            ]
            parts += [
                session.call(c.tool, msgspec.to_builtins(c.arguments)).text
                for c in session.reference
            ]
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]
