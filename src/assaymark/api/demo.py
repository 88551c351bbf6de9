"""`demo`: audit a small simulated evaluation."""

from pathlib import Path

from assaymark.api.audit import audit
from assaymark.api.receipts import write
from assaymark.receipt.types import Receipt
from assaymark.simulation.example import example_csv


def demo(folder: Path) -> Receipt:
    """Write the example's trials to a folder, and audit them like any other file."""
    path = folder / "trials.csv"
    write(path, example_csv())
    return audit(path)
