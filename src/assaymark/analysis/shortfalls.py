"""Which cells the trials that a run never recorded belong to."""

from collections import defaultdict
from collections.abc import Iterator

from assaymark.trials.cases import Cases, CellTrials
from assaymark.trials.schema import Shortfall
from assaymark.trials.table import TrialTable


def short_runs(
    table: TrialTable, cases: Cases
) -> Iterator[tuple[list[CellTrials], list[Shortfall]]]:
    """Give the cells of each run that is shorter than its plan, and where it falls short."""
    runs: dict[tuple[frozenset[int], str | None], list[Shortfall]] = defaultdict(list)
    for shortfall in table.shortfalls:
        runs[shortfall.sources, shortfall.attack].append(shortfall)
    by_source: dict[int, list[CellTrials]] = defaultdict(list)
    for trials in cases.cells:
        for source in trials.sources:
            by_source[source].append(trials)
    for (sources, attack), parts in runs.items():
        held = {id(trials): trials for source in sorted(sources) for trials in by_source[source]}
        by_attack = sources <= table.whole_runs
        cells = [t for t in held.values() if not by_attack or t.cell.get("attack") == attack]
        if cells:
            yield cells, parts
