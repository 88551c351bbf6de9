"""The words for figures that came with no trials."""

from assaymark.receipt.phrases import Scale, system_name, title
from assaymark.receipt.reported_types import Reported, ReportedFigure
from assaymark.receipt.types import Measure


def scale_of(group: Reported) -> Scale:
    """Give the scale of a group's measure."""
    return Scale(Measure(group.measure, group.better, group.bounds, False, False, []))


def measured_on(group: Reported) -> str:
    """Write "task completion on airline"."""
    measure = "the score" if group.measure == "score" else title(group.measure)
    return f"{measure} on {system_name(group.cell)}"


def system(figure: ReportedFigure, group: Reported) -> str:
    """Name a system, with its harness unless the whole group shares that."""
    shared = all(other.harness == figure.harness for other in group.figures)
    return system_name({"model": figure.model, "harness": None if shared else figure.harness})
