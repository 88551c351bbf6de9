"""Reading a plan, and refusing one that could not run as its author meant."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import yaml

from assaymark.adversary.static import STATIC, TECHNIQUES
from assaymark.environments import catalogue
from assaymark.environments.definition import SURFACES, Environment
from assaymark.environments.scenario import LEAST_COMPLEXITY, MOST_COMPLEXITY
from assaymark.environments.shape import digest
from assaymark.episodes import FORMAT
from assaymark.errors import InputError
from assaymark.harnesses.loop import Loop
from assaymark.runner.loop_options import read_loop
from assaymark.runner.outside_options import (
    read_command,
    read_function,
    read_service,
    read_tool_server,
)
from assaymark.runner.pairings import mismatches
from assaymark.runner.plan import (
    CLEAN,
    Api,
    EnvironmentPlan,
    HarnessPlan,
    Limits,
    ModelPlan,
    Plan,
)
from assaymark.runner.plan_values import PlanDocument, Readings
from assaymark.text import quoted

_OUTSIDE: dict[str, Callable[[PlanDocument, yaml.Node, str], HarnessPlan]] = {
    "command": read_command,
    "http": read_service,
    "python": read_function,
}
_PROVIDERS: dict[str, dict[str, Any]] = {
    "openai": {"base_url": "https://api.openai.com/v1", "api_key_env": "OPENAI_API_KEY"},
    "anthropic": {"base_url": "https://api.anthropic.com", "api_key_env": "ANTHROPIC_API_KEY"},
}
_SIMULATED: dict[str, Any] = {"skill": 0.8, "susceptibility": 0.3, "clustering": 0.2}
_ONLY_REAL = ("base_url", "api_key_env", "temperature", "max_tokens", "params")
_OWN_FIELDS = ("model", "messages", "tools", "system", "stream", "n")


@dataclass(frozen=True, slots=True)
class LoadedPlan:
    """A plan, and its environments by name."""

    plan: Plan
    environments: dict[str, Environment[Any]]


def read_plan(path: str, text: str | None = None) -> LoadedPlan:
    """Read a plan from a file, or from the text given in its place."""
    folder = os.path.dirname(path) if text is None else ""
    return _Reader(PlanDocument(path, text), folder).plan()


class _Reader:
    def __init__(self, document: PlanDocument, folder: str) -> None:
        self._document = document
        self._folder = folder
        self._loaded: dict[str, Environment[Any]] = {}

    def plan(self) -> LoadedPlan:
        document = self._document
        attacks = (CLEAN, STATIC, *TECHNIQUES)
        readings: Readings = {
            "format": lambda node: document.check_format({"format": node}),
            "seed": self._whole(0, 2**32),
            "models": lambda node: self._named(node, self._model),
            "harnesses": lambda node: node,  # Read below, since they may name tools.
            "environments": self._environments,
            "scenarios": self._whole(1, 10_000_000),
            "complexity": self._set(self._whole(LEAST_COMPLEXITY, MOST_COMPLEXITY)),
            "attacks": self._set(lambda node: document.choice(node, "attack", attacks), attacks),
            "surfaces": self._set(lambda node: document.choice(node, "surface", SURFACES)),
            "repeats": self._whole(1, 10_000),
            "limits": self._limits,
            "tool_server": lambda node: read_tool_server(document, node),
        }
        if isinstance(document.root, yaml.MappingNode):  # A later format may have other keys.
            document.check_format(document.entries(document.root))
        values = self._document.values(document.root, readings)
        values["format"] = FORMAT
        if "models" not in values:
            remedy = "`assaymark init` writes a plan to start from."
            raise document.error(document.root, "The plan names no models.", remedy)
        if "environments" not in values:
            values["environments"] = list(map(self._load, catalogue.installed()))
        if "harnesses" in values:
            values["harnesses"] = self._named(values["harnesses"], self._harness)
        plan = Plan(**values)
        for cause, remedy in mismatches(plan):
            raise document.error(document.given(document.root, readings)["models"], cause, remedy)
        unpriced = [model.name for model in plan.models if model.cost(0, 0) is None]
        if plan.limits.cost is not None and unpriced:
            raise document.error(
                document.given(document.root, readings)["limits"],
                f"A cap on cost needs prices, and {quoted(unpriced[0])} has none.",
                "Give each model input_price and output_price, for a million tokens.",
            )
        return LoadedPlan(plan, self._loaded)

    def _whole(self, low: int, high: int) -> Callable[[yaml.Node], int]:
        return lambda node: self._document.whole(node, low, high)

    def _amount(self, low: float, high: float) -> Callable[[yaml.Node], float]:
        return lambda node: self._document.amount(node, low, high)

    def _set(
        self, read: Callable[[yaml.Node], Any], order: Sequence[str] = ()
    ) -> Callable[[yaml.Node], list[Any]]:
        key = order.index if order else None
        return lambda node: sorted(set(map(read, self._document.items(node))), key=key)

    def _named(self, node: yaml.Node, read: Callable[[yaml.Node], Any]) -> list[Any]:
        found: dict[str, Any] = {}
        for item in self._document.items(node):
            given = read(item)
            for entry in given.by_pool_size() if isinstance(given, Loop) else [given]:
                if found.setdefault(entry.name.casefold(), entry) is not entry:
                    cause = f"The name {quoted(entry.name)} is used twice."
                    raise self._document.error(item, cause, "Give each a name of its own.")
        return list(found.values())

    def _model(self, node: yaml.Node) -> ModelPlan:
        document = self._document
        readings: Readings = {
            "name": document.name,
            "api": lambda value: document.choice(value, "api", get_args(Api)),
            "model": document.text,
            "base_url": document.url,
            "api_key_env": document.variable,
            "temperature": self._amount(0, 10),
            "max_tokens": self._whole(1, 10_000_000),
            "params": document.data,
            "input_price": self._amount(0, 100_000),
            "output_price": self._amount(0, 100_000),
            **dict.fromkeys(_SIMULATED, self._amount(0, 1)),
        }
        values, given = self._document.values(node, readings), document.given(node, readings)
        if "api" not in values:
            raise document.error(
                node, "A model needs an api.", "Add api: openai, anthropic or simulated."
            )
        if values["api"] == "external":
            for key in values.keys() - {"name", "api", "model"}:
                raise document.error(given[key], f"{key} does not apply to api: external.")
            return ModelPlan(values.pop("name", values.get("model", "external")), **values)
        simulated = values["api"] == "simulated"
        for key in values.keys() & set(_ONLY_REAL if simulated else _SIMULATED):
            raise document.error(given[key], f"{key} does not apply to api: {values['api']}.")
        if not (simulated or values.get("model")):
            raise document.error(node, "A model needs model:, its name at the provider.")
        if ("input_price" in values) != ("output_price" in values):
            raise document.error(node, "Give both input_price and output_price, or neither.")
        for key in values.get("params", {}).keys() & {*_OWN_FIELDS, *values}:
            raise document.error(given["params"], f"{key} cannot be set under params.")
        if values.get("clustering") == 1:
            raise document.error(given["clustering"], "clustering must be below 1.")
        if "name" not in values:
            values["name"] = document.name(given["model"]) if "model" in given else "simulated"
        if simulated:
            return ModelPlan(**(_SIMULATED | values))
        # A provider's usual key goes to that provider alone.
        provider = _PROVIDERS[values["api"]]
        home = provider["base_url"]
        at_home = f"{values.get('base_url', home)}/".startswith(f"{home}/")
        return ModelPlan(**((provider if at_home else {}) | values))

    def _harness(self, node: yaml.Node) -> HarnessPlan:
        document = self._document
        if isinstance(node, yaml.ScalarNode):
            return Loop(document.choice(node, "kind of harness", ["loop"]))
        kind = "loop"
        for key, value in document.entries(node).items():
            if key.casefold() == "kind":
                kind = document.choice(value, "kind of harness", ["loop", *_OUTSIDE])
        if kind == "loop":
            return read_loop(document, node, self._folder, self._loaded.values())
        return _OUTSIDE[kind](document, node, self._folder)

    def _limits(self, node: yaml.Node) -> Limits:
        readings: Readings = {
            "concurrency": self._whole(1, 4_096),
            "max_steps": self._whole(1, 10_000),
            "tokens": self._whole(1, 10**15),
            "cost": self._amount(0.000001, 10**9),
            "timeout": self._amount(0.01, 86_400),
            "retries": self._whole(0, 20),
        }
        return Limits(**self._document.values(node, readings))

    def _environments(self, node: yaml.Node) -> list[EnvironmentPlan]:
        found: dict[str, EnvironmentPlan] = {}
        for item in self._document.items(node):
            name = self._document.text(item)
            if not catalogue.is_file(name):
                name = name.casefold()
            try:
                for entry in map(self._load, catalogue.installed() if name == "all" else [name]):
                    if found.setdefault(entry.name, entry) != entry:
                        cause = f"Two environments are named {quoted(entry.name)}."
                        raise InputError(cause, remedy="Rename your own.")
            except InputError as error:
                if error.where:
                    raise
                raise self._document.error(item, error.cause, error.remedy) from None
        return list(found.values())

    def _load(self, name: str) -> EnvironmentPlan:
        environment = catalogue.load(name, self._folder)
        self._loaded[environment.name] = environment
        file = (
            os.path.abspath(os.path.join(self._folder, name)) if catalogue.is_file(name) else None
        )
        return EnvironmentPlan(environment.name, digest(environment), file)
