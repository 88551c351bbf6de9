"""The trial table summed by cell and case, as arrays in an order that row order cannot change."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assaymark.core.errors import LimitError
from assaymark.trials.duplicates import any_twice
from assaymark.trials.failures import failure_kind
from assaymark.trials.measures import TableMeasure
from assaymark.trials.schema import SOURCE_PATH
from assaymark.trials.sql import literal, release_memory, row
from assaymark.trials.table import TrialTable

Cell = dict[str, str | float | None]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

MAX_CELLS = 20_000
_CASE_BITS = 40  # A cell and a case make one number, by which the sums are grouped and sorted.


@dataclass(frozen=True, slots=True)
class Tally:
    """One measure in one cell, with an entry for each case to which the measure applies.

    Attributes:
        case: The case's number in the `CaseIndex`, ascending.
        trials: How many trials it has.
        scored: How many of those have a value.
        total: The sum of those values.
        squares: The sum of their squares.
        recorded: How many have a value in the source, which may have invented some.
        recorded_total: The sum of those values.
        tested: How many are scored, less those free of harm that never met their payload.
    """

    case: Ints
    trials: Floats
    scored: Floats
    total: Floats
    squares: Floats
    recorded: Floats
    recorded_total: Floats
    tested: Floats

    def __getitem__(self, index: slice | Ints | NDArray[np.bool_]) -> "Tally":
        if not isinstance(index, slice) and index.dtype == np.bool_:
            if index.all():
                return self
            index = np.flatnonzero(index)
        parts = [getattr(self, name) for name in self.__slots__]
        distinct = {id(part): part for part in parts}  # Columns that are equal are one array.
        picked = {key: part[index] for key, part in distinct.items()}
        return Tally(*(picked[id(part)] for part in parts))

    def __len__(self) -> int:
        return len(self.case)

    def unscored(self) -> int:
        """Count the trials that have no value."""
        return int(self.trials.sum() - self.scored.sum())

    def with_scores(self) -> "Tally":
        """Keep the cases that have at least one scored trial."""
        return self if self.scored.all() else self[self.scored > 0]

    def among_exposed(self) -> "Tally":
        """Leave out the trials that never met their payload, and the cases that have no other."""
        kept = replace(self, trials=self.trials - self.scored + self.tested, scored=self.tested)
        return kept[kept.trials > 0]

    def means(self) -> Floats:
        """Average the repeats of each case. A case with no scored trial gives NaN."""
        if self.scored.all():
            return self.total / self.scored
        means = np.full(len(self), np.nan)
        np.divide(self.total, self.scored, out=means, where=self.scored > 0)
        return means

    def filled_means(self, missing: float) -> Floats:
        """Average the repeats of each case, as if every unscored trial had this value."""
        return (self.total + (self.trials - self.scored) * missing) / self.trials


@dataclass(frozen=True, slots=True)
class Grouping:
    """A way to group cases: the group of each case, and the name of each group."""

    codes: Ints
    names: list[str | None]


@dataclass(frozen=True, slots=True)
class CaseIndex:
    """What each case is. Cases of one environment, and of one task, are numbered consecutively.

    `goal` tells apart goals that share a name across environments, and `goal_name` does not.
    `sequential` says that some of the tasks come from a run that could stop early.
    """

    environment: Grouping
    task: Grouping
    goal: Grouping
    goal_name: Grouping
    family: Grouping
    sequential: bool = False


@dataclass(slots=True)
class CellTrials:
    """The trials of one cell.

    Attributes:
        cell: The value of each key that it is split by.
        tallies: Each measure that applies to any of its trials.
        sources: How many of its trials each source holds.
        failures: How many of its trials are not `ok`, by kind of failure.
        simulated: Some trial of it comes from a simulated agent.
        numbered: Its repeats carry numbers.
        members: The case of each trial, by its id. It is filled only where there are labels.
    """

    cell: Cell
    tallies: dict[str, Tally] = field(default_factory=dict)
    sources: Counter[int] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    simulated: bool = False
    numbered: bool = False
    members: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Cases:
    """Every cell's trials, summed by case.

    Attributes:
        cells: The cells, in a fixed order.
        index: What each case is.
        case_keys: The keys that describe the case rather than the system that ran it.
        cell_columns: The SQL for the keys of a cell.
    """

    cells: list[CellTrials]
    index: CaseIndex
    case_keys: list[str]
    cell_columns: list[str]


def tally(table: TrialTable, by: Sequence[str], ignoring: Collection[str] = ()) -> Cases:
    """Sum the table by cell and case.

    Args:
        table: The trials, with their duplicates settled.
        by: Keys to split by, beyond the model, harness and attack.
        ignoring: Keys that would define a case, but across which cases are to be paired.
    """
    keys = {key: table.keys[key] for key in (*table.cell_keys, *by)}
    if SOURCE_PATH not in keys and table.count("rival IS NOT NULL"):
        keys[SOURCE_PATH] = "rival"
    parts = [part for part in ("goal", "complexity", "variant") if part not in ignoring]
    cell_columns = list(keys.values()) or ["phase"]  # Null throughout, so there is one cell.
    case_columns = ["environment", "task", *parts]

    cells = _cells(table, keys, cell_columns)
    index = _index(table, case_columns)
    _fill_tallies(table, cells, cell_columns, case_columns)
    if table.labels:
        for cell, case, trial in table.db.execute(f"""
            SELECT cells.cell, cases."case", t.trial_id FROM {table.rows} t
            JOIN cells ON {matching(cell_columns, "cells")}
            JOIN cases ON {matching(case_columns, "cases")}
        """).fetchall():
            cells[cell].members[trial] = case
    case_keys = [key for key in by if key not in ignoring and _describes_case(table, key, parts)]
    return Cases(cells, index, ["attack", "phase", "round", *case_keys], cell_columns)


def matching(columns: Sequence[str], other: str) -> str:
    """Write the SQL that joins the trials, as `t`, to another table on these columns."""
    return " AND ".join(f"t.{name} IS NOT DISTINCT FROM {other}.{name}" for name in columns)


def _identity(table: TrialTable, columns: Sequence[str], other: str) -> str:
    """Write the SQL that tells apart the rows of `other`: a digest, unless two are equal."""
    values = ", ".join(columns)
    (distinct,) = row(table.db, f"SELECT count(DISTINCT hash({values})) = count(*) FROM {other}")
    return f"hash({values})" if distinct else f"row({values})"


def _cells(table: TrialTable, keys: dict[str, str], columns: list[str]) -> list[CellTrials]:
    listed = ", ".join(columns)
    order = ", ".join(f"{column} NULLS FIRST" for column in columns)
    table.db.execute(f"""
        CREATE OR REPLACE TABLE cell_parts AS
        SELECT dense_rank() OVER (ORDER BY {order}) - 1 AS cell, * FROM (
            SELECT {listed}, source, status AS state,
                CASE WHEN status <> 'ok' THEN stop_reason END AS cause,
                count(*) AS n, max(simulated) > 0 AS unreal, count(repeat) > 0 AS numbered
            FROM {table.rows} GROUP BY ALL
        );
        CREATE OR REPLACE TABLE cells AS SELECT DISTINCT cell, {listed} FROM cell_parts
    """)
    if row(table.db, "SELECT count(*) FROM cells")[0] > MAX_CELLS:
        raise LimitError(
            f"Splitting by {', '.join(keys)} gives more than {MAX_CELLS:,} cells.",
            remedy="Split by fewer keys, or pick some trials with --where.",
        )
    cells = []
    for _, *values in table.db.execute("SELECT * FROM cells ORDER BY cell").fetchall():
        cell: Cell = dict(zip(keys, values, strict=False))
        if cell.get(SOURCE_PATH, "") is None:
            del cell[SOURCE_PATH]
        cells.append(CellTrials(cell))
    query = "SELECT cell, source, state, cause, n, unreal, numbered FROM cell_parts ORDER BY ALL"
    for number, source, status, cause, count, simulated, numbered in table.db.execute(
        query
    ).fetchall():
        trials = cells[number]
        trials.sources[source] += count
        if status != "ok":
            trials.failures[failure_kind(status, cause)] += count
        trials.simulated |= simulated
        trials.numbered |= numbered
    return cells


def _index(table: TrialTable, columns: list[str]) -> CaseIndex:
    listed = ", ".join(columns)
    described = ", ".join(dict.fromkeys([*columns, "goal", "goal_scope", "family"]))
    table.db.execute(f"""
        CREATE OR REPLACE TABLE cases AS
        SELECT row_number() OVER (ORDER BY {listed}) - 1 AS "case", * FROM (
            SELECT {listed}, min(goal) AS aim, min(goal_scope) AS scope, min(family) AS kin
            FROM (SELECT DISTINCT {described} FROM {table.rows}) GROUP BY ALL
        )
    """)

    # Where others have a family, a task with none is a family of its own.
    (families,) = row(table.db, "SELECT count(kin) FROM cases")
    alone = ", CASE WHEN kin IS NULL THEN (environment, task) END" if families else ""
    scoped = "CASE WHEN aim IS NOT NULL THEN concat_ws('/', scope, aim) END"
    orders_and_names = [
        ("environment", "environment"),
        ("environment, task", "concat_ws('/', environment, task)"),
        ("aim IS NULL, scope, aim", scoped),
        ("aim", "aim"),
        (f"kin{alone}", "kin"),
    ]
    selected = ", ".join(
        f"dense_rank() OVER (ORDER BY {order}) - 1 AS code{n}, {name} AS name{n}"
        for n, (order, name) in enumerate(orders_and_names)
    )
    table.db.execute(f'CREATE OR REPLACE TABLE coded AS SELECT "case", {selected} FROM cases')
    numbers = range(len(orders_and_names))
    query = f"""SELECT {", ".join(f"code{n}" for n in numbers)} FROM coded ORDER BY "case" """
    codes = table.db.execute(query).fetchnumpy()

    def names(n: int) -> list[str | None]:
        query = f"SELECT min(name{n}) FROM coded GROUP BY code{n} ORDER BY code{n}"
        return [name for (name,) in table.db.execute(query).fetchall()]

    environment, task, goal, goal_name, family = (
        Grouping(np.asarray(codes[f"code{n}"]), names(n)) for n in numbers
    )
    table.db.execute("DROP TABLE coded")
    sequential = any(plan.questions.stopping == "sequential" for plan in table.plans)
    return CaseIndex(environment, task, goal, goal_name, family, sequential)


def _sums(measure: TableMeasure, tested: str, *, grouped: bool) -> list[str]:
    """Write the columns of a `Tally`, exact so that no order of rows or threads shows."""
    recorded = f"recorded{measure.index}"
    value = measure.value
    _, exponent = math.frexp(max(measure.largest, 1e-100))

    def count(term: str) -> str:
        return f"count({term})::UINTEGER" if grouped else f"(({term}) IS NOT NULL)::UTINYINT"

    def exact_sum(term: str, magnitude: int) -> str:
        if measure.whole:
            return count(f"CASE WHEN {term} > 0 THEN 1 END")
        scale = literal(math.ldexp(1.0, 61 - magnitude))
        return f"coalesce({'sum' * grouped}((({term}) * {scale})::BIGINT)::DOUBLE / {scale}, 0)"

    return [
        count(f"CASE WHEN applies{measure.index} THEN 1 END"),
        count(value),
        exact_sum(value, exponent),
        exact_sum(value if measure.whole else f"({value}) * {recorded}", 2 * exponent),
        count(recorded),
        exact_sum(recorded, exponent),
        count(tested),
    ]


def _fill_tallies(
    table: TrialTable, cells: list[CellTrials], cell_columns: list[str], case_columns: list[str]
) -> None:
    """Sum in the database, and fetch one column at a time, so that little is held twice."""
    cell, case = _identity(table, cell_columns, "cells"), _identity(table, case_columns, "cases")
    # Grouping is the slowest step, and needless if each cell has one trial of each case.
    (room,) = row(table.db, f"SELECT count(*) * {len(cells)} FROM cases")
    crowded = sum(trials.sources.total() for trials in cells) > room
    grouped = crowded or any_twice(table, f"hash({', '.join([*cell_columns, *case_columns])})")
    sums = {m.name: _sums(m, table.tested(m), grouped=grouped) for m in table.measures}
    distinct = dict.fromkeys(sql for terms in sums.values() for sql in terms)
    names = {sql: f"sum{number}" for number, sql in enumerate(distinct)}
    named = ", ".join(f"{sql} AS {name}" for sql, name in names.items())
    table.db.execute(f"""
        CREATE OR REPLACE TABLE sums AS
        SELECT (cell << {_CASE_BITS}) + "case" AS place, {", ".join(names.values())} FROM (
            SELECT {cell} AS of_cell, {case} AS of_case, {named}
            FROM {table.rows} {"GROUP BY 1, 2" * grouped}
        )
        JOIN (SELECT cell, {cell} AS of_cell FROM cells) USING (of_cell)
        JOIN (SELECT "case", {case} AS of_case FROM cases) USING (of_case)
        ORDER BY place
    """)
    release_memory(table.db)
    fetched = {name: _fetch(table, [names[sql] for sql in terms]) for name, terms in sums.items()}
    table.db.execute("DROP TABLE sums")  # Before the counts are widened, which takes the most room.
    release_memory(table.db)
    for name in sums:
        places, *narrow = fetched.pop(name)
        edges = np.searchsorted(places, np.arange(len(cells) + 1) << _CASE_BITS)
        places &= (1 << _CASE_BITS) - 1
        wide = {id(column): column for column in narrow}
        for key, column in wide.items():
            level = len(column) and column.min() == column.max()
            values = np.asarray(column[:1] if level else column, dtype=np.float64)
            wide[key] = np.broadcast_to(values, column.shape)
        whole = Tally(places, *(wide[id(column)] for column in narrow))
        for trials, start, stop in zip(cells, edges, edges[1:], strict=False):
            if start < stop:
                trials.tallies[name] = whole[start:stop]


def _fetch(table: TrialTable, names: list[str]) -> list[NDArray[Any]]:
    """Give the places where the first sum is not zero, and then each sum there."""
    columns: dict[str, NDArray[Any]] = {}
    for name in dict.fromkeys([*names, "place"]):
        # A scan gives a table's rows in the order in which they were stored.
        query = f"SELECT {name} FROM sums WHERE {names[0]} > 0"
        found = np.asarray(table.db.execute(query).fetchnumpy()[name])
        # Often several are the same, such as the trials and those of them that are scored.
        same = (c for c in columns.values() if c.dtype == found.dtype and np.array_equal(c, found))
        columns[name] = next(same, found)
    return [columns[name] for name in ("place", *names)]


def _describes_case(table: TrialTable, key: str, parts: list[str]) -> bool:
    """Tell a property of cases, such as difficulty, from one of systems, such as temperature."""
    if key in ("model", "harness", SOURCE_PATH):
        return False
    case = f"hash({', '.join(['environment', 'task', 'attack', *parts])})"
    counts = f"count(DISTINCT {case}), count(DISTINCT hash({case}, {table.keys[key]}))"
    plain, split = row(table.db, f"SELECT {counts} FROM {table.rows}")
    return bool(plain == split)
