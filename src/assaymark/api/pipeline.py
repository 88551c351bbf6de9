"""From inputs and a request to a receipt: the path that every command takes."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from assaymark.errors import InputError
from assaymark.readers.frames import is_records
from assaymark.readers.inputs import InputReport, Progress, read_inputs
from assaymark.receipt.types import Input, Receipt, Request, Unreadable
from assaymark.trials.intake import Intake
from assaymark.trials.mapping import ColumnMap
from assaymark.trials.sql import database
from assaymark.trials.table import TrialTable


def make_receipt(
    inputs: tuple[object, ...], request: Request, progress: Progress | None, root: str = ""
) -> Receipt:
    """Read the inputs and analyse them. Relative paths are taken from `root`."""
    given = list(_flattened(inputs))
    if not given:
        raise InputError("No results were given.", remedy="Give a file, a folder or an archive.")
    paths = sorted(item for item in given if isinstance(item, str))
    frames = [item for item in given if not isinstance(item, str)]
    with ThreadPoolExecutor(1) as worker, database() as db:
        # Reading needs no NumPy, so that loads while the database works.
        loading = worker.submit(import_module, "numpy.ma")
        intake = Intake(db, ColumnMap(request.map))
        reports = read_inputs(
            [*paths, *frames], intake, only=request.format, root=root, progress=progress
        )
        table = TrialTable(intake, request.bounds, request.lower_is_better)
        read = [_input(report, intake.notes.get(n, set())) for n, report in enumerate(reports)]
        loading.result()
        from assaymark.analysis.assemble import audit_receipt, comparison_receipt

        analyse = comparison_receipt if request.command == "compare" else audit_receipt
        return analyse(table, read, request)


def _flattened(inputs: tuple[object, ...]) -> Iterator[object]:
    for item in inputs:
        if isinstance(item, os.PathLike):
            yield os.fspath(item)
        elif isinstance(item, list | tuple | Iterator):
            items = list(item)
            yield from [items] if is_records(items) else _flattened(tuple(items))
        else:
            yield item


def _input(report: InputReport, notes: set[str]) -> Input:
    unreadable = [
        Unreadable(error.where or report.path, error.cause) for error in report.unreadable
    ]
    return Input(
        path=report.path,
        sha256=report.sha256,
        reader=next(iter(report.readers)),
        trials=report.trials,
        files=report.files,
        unreadable=sorted(unreadable, key=lambda file: file.path),
        skipped=sorted(report.skipped),
        notes=sorted(notes),
    )
