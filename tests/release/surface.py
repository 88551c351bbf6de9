"""The public surface, one line for each thing that a user can rely on.

`make surface` adds what is new to surface.txt. It never takes a line away.
"""

import dataclasses
import inspect
import tomllib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import yaml
from cyclopts import App

from assaymark.commands.cli.commands import app
from assaymark.core.config import Document
from assaymark.judging.labelling.server import _Page
from assaymark.receipt.codes import CODES
from assaymark.receipt.storage import json_schema
from assaymark.runner.plan.file import read_plan

STORED = Path(__file__).with_name("surface.txt")
PLANS = sorted(Path(__file__).with_name("plans").glob("*.yaml"))
PROJECT = Path(__file__).parents[2] / "pyproject.toml"
MODULES = ("assaymark", "assaymark.environments", "assaymark.readers")
# Users get these from us and never make one, so their constructors are not public.
HANDED_OVER = ("IncompleteRunError", "Receipt", "ResultFile", "Draw")
# Methods that only assaymark calls.
INTERNAL = (
    *("Slot.plant", "Steps.alternative", "Steps.mistakes", "Steps.reference"),
    *("Environment.nth", "Environment.task_name", "Environment.build"),
    *("Environment.briefing", "Environment.opening", "Environment.right_answers"),
    *(
        "Draw.apart",
        "Environment.locate",
        "Environment.family",
        "Environment.goals",
        "Environment.harm",
        "Environment.fields",
        "Environment.variants",
        "Environment.least_requests",
    ),
)
# What public functions return or pass to a callback, besides a receipt.
RESULTS = (
    "commands.api.convert:Conversion",
    "commands.api.prove:Proven",
    "commands.api.run:Status",
    "commands.api.size:Sizes",
    "commands.api.verify:Difference",
)


def stored() -> set[str]:
    return set(STORED.read_text().splitlines())


def present() -> set[str]:
    found = {*_names(), *_results(), *_commands(app, "assaymark"), *_routes(), *_vocabularies()}
    return found.union(*map(_plan_keys, PLANS))


def _names() -> Iterator[str]:
    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield f"python {path}"
            if callable(thing) and name not in HANDED_OVER:
                yield from _parameters(path, thing)
            if inspect.isclass(thing):
                for member, method in inspect.getmembers(thing, inspect.isfunction):
                    if not member.startswith("_") and f"{name}.{member}" not in INTERNAL:
                        yield f"python {path}.{member}"
                        yield from _parameters(f"{path}.{member}", method)


def _parameters(path: str, function: object) -> Iterator[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # An exception with no constructor of its own.
        return
    public = [p for p in parameters if p.name != "self" and not p.name.startswith("_")]
    for position, p in enumerate(public, 1):
        name = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "") + p.name
        if p.default is not p.empty:
            name += f"={getattr(p.default, '__name__', None) or repr(p.default)}"
        placed = p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
        if inspect.isclass(function) and p.default is not p.empty:
            placed = False  # A class's options are given by name.
        yield f"python {path}({name})" + f" at {position}" * placed


def _results() -> Iterator[str]:
    for home, name in (entry.split(":") for entry in RESULTS):
        kind = getattr(import_module(f"assaymark.{home}"), name)
        fields = getattr(kind, "__struct_fields__", None)
        for field in fields or [field.name for field in dataclasses.fields(kind)]:
            yield f"result {name}.{field}"


def _commands(parent: App, path: str) -> Iterator[str]:
    for name in parent:
        if name.startswith("-"):
            yield from [f"command {path} {name}"] * (parent is app)
            continue
        command, typed = parent[name], f"{path} {name}"
        yield f"command {typed}"
        yield from _commands(command, typed)
        if not command.default_command:
            continue
        for argument in command.assemble_argument_collection(
            default_parameter=app.default_parameter
        ):
            if argument.show:
                needed = " (required)" * argument.required
                yield from (f"command {typed} {flag}{needed}" for flag in argument.names)


def _plan_keys(plan: Path) -> set[str]:
    """Read a plan, and note the keys that each of its sections would have taken."""
    found, entries = set(), Document.entries

    def noting(document, node, known=None, **options):
        section = dict(_sections(document.root, "plan")).get(node)
        found.update(f"{section} {key}" for key in known or () if section)
        return entries(document, node, known, **options)

    with patch.object(Document, "entries", noting):
        read_plan(str(plan))
    return found


def _sections(node: yaml.Node, path: str) -> Iterator[tuple[yaml.Node, str]]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _sections(item, path)
    elif isinstance(node, yaml.MappingNode):
        path += "".join(f"({value.value})" for key, value in node.value if key.value == "kind")
        yield node, path
        for key, value in node.value:
            yield from _sections(value, f"{path} {key.value}")


def _routes() -> Iterator[str]:
    for route in _Page(None, None, "model").routes():
        yield f"route {route.method} {route.path.replace(':[0-9]{1,9}', '')}"


def _vocabularies() -> Iterator[str]:
    project = tomllib.loads(PROJECT.read_text())["project"]
    yield from (f"finding {code}" for code in CODES)
    yield from (f"extra {name}" for name in project["optional-dependencies"] if name != "dev")
    for group, names in project["entry-points"].items():
        yield from (f"entry-point {group} {name}" for name in names)
    yield from (f"receipt {field}" for field in json_schema()["$defs"]["Receipt"]["properties"])


if __name__ == "__main__":
    before = stored()
    now = present()
    STORED.write_text("".join(f"{line}\n" for line in sorted(before | now)))
    for line in sorted(now - before):
        print("added:", line)
    for line in sorted(before - now):
        print("GONE:", line)
