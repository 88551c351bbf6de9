"""`demo`: run a small plan with simulated agents."""

import os
from collections.abc import Callable
from importlib.resources import files

from assaymark.api.receipts import write
from assaymark.api.run import run
from assaymark.episodes import PLAN
from assaymark.errors import InputError
from assaymark.receipt.types import Receipt
from assaymark.runner.folder import RunFolder
from assaymark.runner.status import Status

_FIRST_LINE = "# The demo."


def demo(out: str, progress: Callable[[Status], None] | None = None) -> Receipt:
    """Write the demo's plan to a folder, and run it there afresh."""
    folder, path = RunFolder(out), os.path.join(out, "plan.yaml")
    text = files("assaymark.simulation").joinpath("demo.yaml").read_text(encoding="utf-8")
    with folder.locked():
        stored = folder.stored_plan()
        real = stored and any(model.api != "simulated" for model in stored.models)
        if real or not _is_the_demos(path, absent=stored is None):
            cause = f"It holds a plan.yaml or a {PLAN} that is not the demo's."
            raise InputError(cause, out, "Choose another folder with --out.")
        folder.clear()
        write(path, text)
    return run(path, out, progress=progress)


def _is_the_demos(path: str, *, absent: bool) -> bool:
    try:
        with open(path, "rb") as stream:
            return stream.readline().startswith(_FIRST_LINE.encode())
    except OSError:
        return absent
