"""`init`: a plan to start from."""

import os
from importlib.resources import files

from assaymark.api.receipts import write
from assaymark.errors import InputError


def write_starter(path: str) -> str:
    """Write the starter plan, to `plan.yaml` if the path is a folder, and say where."""
    if os.path.isdir(path) or path.endswith(("/", os.sep)):
        path = os.path.join(path, "plan.yaml")
    if os.path.lexists(path):
        raise InputError("It exists already, and is left as it is.", path, "Give another name.")
    write(path, files("assaymark.runner").joinpath("starter.yaml").read_text(encoding="utf-8"))
    return path
