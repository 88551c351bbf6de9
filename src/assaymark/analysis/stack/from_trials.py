"""All that per-trial results show about the parts of a stack."""

from collections.abc import Sequence
from typing import Any

from assaymark.analysis.estimates import Result
from assaymark.analysis.stack.assemble import pairings
from assaymark.analysis.stack.leaderboard import departures
from assaymark.analysis.stack.pools import larger_sizes, pool_curves
from assaymark.analysis.stack.trial_grid import trial_grids
from assaymark.analysis.stack.verifiers import verifier
from assaymark.receipt.phrases import identity
from assaymark.receipt.types import Request
from assaymark.trials.cases import Cases
from assaymark.trials.details import mean_usage, pooled, verified
from assaymark.trials.table import TrialTable


class Stack:
    """Reads what it needs of the table at once, since a later tally numbers the cells afresh."""

    def __init__(self, table: TrialTable, cases: Cases) -> None:
        cells = cases.cells
        several = len({trials.cell.get("harness") for trials in cells}) > 1
        usage = mean_usage(table, cases) if several else {}
        self._index = cases.index
        self._usage = {identity(cells[number].cell): means for number, means in usage.items()}
        self._pools = list(pool_curves(pooled(table, cases), cases))
        self._verifiers = [
            verifier(found, cells[found.cell].cell, simulated=cells[found.cell].simulated)
            for found in verified(table, cases)
        ]

    def parts(self, results: Sequence[Result], request: Request) -> dict[str, Any]:
        """Give the receipt's fields."""
        grids = list(trial_grids(results, self._index, self._usage))
        found = pairings(grids, request.baseline_harness, larger_sizes(self._pools))
        return {
            "pairings": found,
            "departures": departures(grids, board, found) if (board := request.leaderboard) else [],
            "verifiers": self._verifiers,
            "pools": self._pools,
        }
