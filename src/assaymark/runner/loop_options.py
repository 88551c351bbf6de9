"""Reading the options of the built-in harness from a plan."""

from typing import get_args

import yaml

from assaymark.harnesses.loop import Loop, Offer
from assaymark.runner.plan_values import PlanDocument, Readings


def read_loop(document: PlanDocument, node: yaml.Node, folder: str) -> Loop:
    """Read a harness of the kind `loop`. Paths in it are taken from `folder`."""
    readings: Readings = {
        "name": document.name,
        "kind": document.text,
        "instructions": document.text,
        "tools": lambda value: document.choice(value, "choice of tools", get_args(Offer)),
        "max_result_chars": lambda value: document.whole(value, 1, 100_000_000),
    }
    values = document.values(node, readings)
    values.pop("kind", None)
    return Loop(values.pop("name", "loop"), **values)
