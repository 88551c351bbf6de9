"""A grid from a published table, in which nothing can be paired."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from assaymark.analysis.scores import figure
from assaymark.analysis.stack.grids import Grid, Groups, Key, Tests
from assaymark.receipt.base import Cell, Figure
from assaymark.receipt.pairing_types import GridCell, Shares
from assaymark.receipt.types import Measure
from assaymark.stats.counts import fisher_p_value, unpaired_limits
from assaymark.stats.factorial import plain_shares
from assaymark.stats.interval import LEVEL, Floats
from assaymark.stats.ranges import range_limits

NO_COUNTS = "the table gives no counts"


class TableGrid(Grid):
    """Cells with one figure each. Where all have counts, there are intervals and tests."""

    def __init__(self, measure: Measure, condition: Cell, cells: Sequence[GridCell]) -> None:
        super().__init__(measure, condition, cells)
        counted = all(self.cells[key].events is not None for key in self.scored)
        self.basis = "counts" if counted else "rates"

    def _of(self, groups: Groups, field: str) -> Floats:
        return np.array([[getattr(self.cells[k], field) for k in group] for group in groups], float)

    def _limits(self, groups: Groups, level: float) -> tuple[Floats, Floats]:
        return unpaired_limits(self._of(groups, "events"), self._of(groups, "trials"), level)

    def by_task(self, groups: Groups) -> tuple[Floats, Floats]:
        """Take the whole table as one task."""
        return self._of(groups, "value").mean(axis=1)[None], np.ones(1)

    def difference(self, new: Sequence[Key], old: Sequence[Key]) -> tuple[Figure, int | None]:
        """Take the two groups as independent."""
        after, before = self._of([new, old], "value").mean(axis=1)
        if self.basis == "rates":
            return Figure(float(after - before), None, None, NO_COUNTS), None
        low, high = self._limits([new, old], LEVEL)
        return Figure(float(after - before), float(low[0, 1]), float(high[0, 1])), None

    def range_limits(self, groups: Groups, each: float) -> tuple[float, float] | str:
        """Use unpaired intervals."""
        if self.basis == "rates":
            return NO_COUNTS
        pairs = np.triu_indices(len(groups), 1)
        low, high = self._limits(groups, each)
        return range_limits(low[pairs], high[pairs])

    def tests(self, keys: Sequence[Key]) -> Tests:
        """Use Fisher's exact test."""
        values = self._of([keys], "value")[0]
        p_values = np.full((len(keys), len(keys)), np.nan)
        if self.basis == "counts":
            counts = [(self.cells[key].events or 0, self.cells[key].trials or 0) for key in keys]
            for a, b in combinations(range(len(keys)), 2):
                p_values[a, b] = p_values[b, a] = fisher_p_value(*counts[a], *counts[b])
        return Tests(np.subtract.outer(values, values), p_values)

    def shares(self, models: list[str], harnesses: list[str]) -> Shares:
        """Split the table's own sum of squares, noise and all."""
        table = self._of([[(m, h) for h in harnesses] for m in models], "value")
        model, harness, both = map(figure, plain_shares(table, "limits need per-task rows"))
        return Shares(models, harnesses, model, harness, both, None)
