"""The verdicts on each trial, as the analysis of judges takes them."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from assaymark.trials.cases import Cell
from assaymark.trials.measures import TableMeasure
from assaymark.trials.table import TrialTable

_CASE = "environment, task, goal, complexity, variant"


def verdict_columns(
    table: TrialTable, measure: TableMeasure, numbers: Mapping[str, str], texts: Mapping[str, str]
) -> tuple[dict[str, NDArray[np.float64]], dict[str, list[str | float | None]]]:
    """Read SQL terms for each trial that a judge could have judged, in order of id.

    The numbers, in which null is NaN, also hold codes for the `task` and the `case`.
    """
    numbers = {
        **numbers,
        "task": "dense_rank() OVER (ORDER BY environment, task)",
        "case": f"dense_rank() OVER (ORDER BY {_CASE})",
    }
    terms = [*(f"coalesce(({sql})::DOUBLE, 'nan')" for sql in numbers.values()), *texts.values()]
    named = ", ".join(f"{term} AS term{n}" for n, term in enumerate(terms))
    finished = f"status IN ('ok', 'unjudged') OR ({measure.value}) IS NOT NULL"
    arrays = table.db.execute(
        f"SELECT {named} FROM {table.rows} WHERE applies{measure.index} AND ({finished}) "
        "ORDER BY trial_id, path, line"
    ).fetchnumpy()
    columns = iter(arrays.values())
    return (
        {name: np.asarray(next(columns), dtype=np.float64) for name in numbers},
        {name: next(columns).tolist() for name in texts},
    )


def every_id(table: TrialTable) -> set[str]:
    """Give the ids of all the trials that were read, whatever has been selected since."""
    query = f"SELECT trial_id FROM {table.named or table.rows}"
    return {found for (found,) in table.db.execute(query).fetchall()}


def ids_in(table: TrialTable, cell: Cell, where: Mapping[str, str]) -> set[str]:
    """Give the ids of the trials of a cell that a selector picks."""
    picked = table.condition({key: [value] for key, value in where.items()}, "where")
    tests = [picked, *(f"{table.keys[key]} IS NOT DISTINCT FROM ?" for key in cell)]
    query = f"SELECT trial_id FROM {table.rows} WHERE {' AND '.join(tests)}"
    return {found for (found,) in table.db.execute(query, list(cell.values())).fetchall()}
