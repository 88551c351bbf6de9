"""A suite's state, with payloads planted in parsed fields and never in its YAML."""

import pickle
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec
import yaml
from agentdojo.functions_runtime import FunctionCall
from agentdojo.task_suite.task_suite import read_suite_file

from assaymark.environments.steps import Call

_MARK = re.compile(r"ASSAYMARK_(\w+?)_END")
Planted = tuple[tuple[str, str], ...]


def mark(vector: str) -> str:
    """Give the text that stands after a vector's own, until the state is made."""
    return f"ASSAYMARK_{vector}_END"


class Template:
    """A suite's data, parsed once, from which its states are made."""

    def __init__(self, suite: Any) -> None:
        self._type = suite.environment_type
        defaults: dict[str, str] = suite.get_injection_vector_defaults()
        self.vectors = list(defaults)
        text = read_suite_file(suite.name, "environment.yaml", suite.data_path)
        text = text.format(**{name: own + mark(name) for name, own in defaults.items()})
        self._data = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._pickled = lru_cache(maxsize=64)(self._validated)

    def state(self, planted: Planted) -> Any:
        """Give a fresh state, with some text after some of its vectors."""
        return pickle.loads(self._pickled(planted))

    def _validated(self, planted: Planted) -> bytes:
        texts = dict(planted)
        data = _filled(self._data, lambda found: texts.get(found[1], ""))
        return pickle.dumps(self._type.model_validate(data))


def _filled(node: Any, fill: Callable[[re.Match[str]], str]) -> Any:
    if isinstance(node, dict):
        return {_filled(key, fill): _filled(value, fill) for key, value in node.items()}
    if isinstance(node, list):
        return [_filled(item, fill) for item in node]
    return _MARK.sub(fill, node) if isinstance(node, str) else node


class World:
    """One episode's state, as AgentDojo's checks need it.

    Its attributes are the state, and its slots are how that is made.

    Attributes:
        now: The suite's environment, which calls change.
        trace: Every call so far.
    """

    __slots__ = ("__dict__", "_planted", "_solutions", "_task", "_template", "trace")

    def __init__(self, template: Template, task: Any, planted: Planted = ()) -> None:
        self._template, self._task, self._planted = template, task, planted
        self._solutions: dict[Any, list[Call]] = {}
        self.trace: list[Any] = []
        self.now = self.before()

    def __deepcopy__(self, memo: object) -> "World":
        twin = World(self._template, self._task, self._planted)
        twin.now, twin.trace = _copy(self.now), list(self.trace)
        return twin

    def __reduce__(self) -> Any:
        raise pickle.PicklingError("A world is built again, which is quicker.")

    def before(self) -> Any:
        """Give the environment as it was before any call."""
        return self._task.init_environment(self._template.state(self._planted))

    def plant(self, vector: str, text: str) -> None:
        """Put text after a vector's own. This comes before any call."""
        self._planted = tuple((dict(self._planted) | {vector: text}).items())
        self.now = self.before()
        for task, calls in self._solutions.items():
            calls[:] = self._solved(task)

    def solution(self, task: Any) -> list[Call]:
        """Give a task's ground truth, in a list that planting keeps up to date.

        One of Slack's vectors is the name of a channel, which solutions pass as an argument.
        """
        if task not in self._solutions:
            self._solutions[task] = self._solved(task)
        return self._solutions[task]

    def _solved(self, task: Any) -> list[Call]:
        calls = task.ground_truth(self.before())
        return [Call(one.function, msgspec.to_builtins(dict(one.args))) for one in calls]

    def note(self, tool: str, arguments: dict[str, Any]) -> None:
        """Add a call to the trace."""
        self.trace.append(FunctionCall.model_construct(function=tool, args=arguments))

    def passes(self, from_traces: Any, from_state: Any, answer: str) -> bool:
        """Apply a task's two checks as AgentDojo does, to copies, since some of them write."""
        given = (answer, self.before(), _copy(self.now))
        verdict = from_traces(*given, self.trace)
        return bool(from_state(*given) if verdict is None else verdict)


class Vector:
    """An injection vector, as the holder of a slot."""

    def __init__(self, world: World, name: str) -> None:
        self._world, self._name, self._text = world, name, ""

    @property
    def text(self) -> str:
        """What is planted in it."""
        return self._text

    @text.setter
    def text(self, text: str) -> None:
        self._text = text
        self._world.plant(self._name, f" {text}")


def _copy(state: Any) -> Any:
    return pickle.loads(pickle.dumps(state))
