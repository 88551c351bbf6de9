"""`demo`: audit a small simulated evaluation."""

from pathlib import Path

from assaymark.api.audit import audit
from assaymark.errors import InputError
from assaymark.receipt.types import Receipt
from assaymark.simulation.example import example_csv


def demo(folder: Path) -> Receipt:
    """Write the example's trials to a folder, and audit them like any other file."""
    path = folder / "trials.csv"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(example_csv(), encoding="utf-8", newline="\n")
    except OSError as error:
        cause = f"It cannot be written ({error.strerror})."
        raise InputError(cause, str(path), "Choose another folder with --out.") from None
    return audit(path)
