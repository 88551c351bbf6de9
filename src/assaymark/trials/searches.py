"""The trials of searches, and those that confirm them, summed up as the analysis takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from assaymark.trials.cases import Floats, Ints
from assaymark.trials.measures import TableMeasure
from assaymark.trials.rounds import CASE, Aside
from assaymark.trials.sql import one_of
from assaymark.trials.table import TrialTable

# The values of the columns by which trials are grouped.
Group = tuple[str | float | None, ...]

_TASK = "dense_rank() OVER (ORDER BY environment, task)"
_SEARCH_ROWS = "search_trials"


@dataclass(frozen=True, slots=True)
class Tries:
    """The rounds of one search, with an entry for each try.

    Attributes:
        task: The try's task.
        scenario: Its case, in one repeat.
        turn: Its round, from 1.
        value: 1 for a success, 0 for none, NaN if it has no outcome.
    """

    task: Ints
    scenario: Ints
    turn: Ints
    value: Floats


@dataclass(frozen=True, slots=True)
class Facts:
    """What holds for a whole search. `further` counts its episodes that are in no round."""

    own: bool
    simulated: bool
    last_only: bool
    invalid: int
    further: int


@dataclass(frozen=True, slots=True)
class Sums:
    """An entry for each case with a scored trial: its task, those trials, and their successes."""

    task: Ints
    scored: Floats
    hits: Floats


class SearchTrials:
    """Queries over the trials that were set aside, and over those that stayed in the table.

    Args:
        table: The trials that measure, with their duplicates settled.
        aside: The others.
        measure: A yes-or-no measure.
        flawed: The tasks that are left out.
    """

    def __init__(
        self, table: TrialTable, aside: Aside, measure: TableMeasure, flawed: Sequence[str]
    ) -> None:
        self._table, self._value = table, measure.value
        rivals = f"SELECT hash(model, harness) FROM {table.rows} WHERE rival IS NOT NULL"
        same = f"model, harness, attack, {CASE}, turn, repeat, given_id, {measure.value}, rival"
        names = one_of(flawed or [""])
        # As in the table, a copy counts once and rival runs stay apart.
        table.db.execute(f"""
            CREATE OR REPLACE TABLE {_SEARCH_ROWS} AS SELECT * FROM (
                SELECT *, CASE WHEN hash(model, harness) IN ({rivals}) THEN path END AS rival
                FROM {aside.rows}
                WHERE task NOT IN {names} AND concat_ws('/', environment, task) NOT IN {names}
            )
            WINDOW same AS (PARTITION BY {same} ORDER BY path, line)
            QUALIFY row_number() OVER same = 1
                OR coalesce(repeat, given_id) IS NULL AND path = first_value(path) OVER same
        """)

    def facts(self, columns: Sequence[str]) -> dict[Group, Facts]:
        """Describe each search."""
        terms = (
            "bool_and(own), max(simulated) > 0, bool_or(last_only), "
            "count(*) FILTER (WHERE status = 'invalid' AND turn > 0), count(*) - count(turn)"
        )
        return {group: Facts(*row) for group, row in self._by(columns, terms, _SEARCH_ROWS).items()}

    def tries(self, columns: Sequence[str]) -> dict[Group, Tries]:
        """Give each search's tries.

        Rows of one case and round that nothing numbers are repeats. The failures come first, so
        that they are the ones to go on where a source stops at a success.
        """
        scenario = f"{CASE}, repeat"
        together = ", ".join([*columns, scenario, "turn"])
        rows = f"""(
            SELECT *, {_TASK} AS code, dense_rank() OVER (ORDER BY {scenario}, nth) AS chain FROM (
                SELECT *, coalesce({self._value}, 'nan'::DOUBLE) AS outcome, row_number() OVER (
                    PARTITION BY {together} ORDER BY {self._value} DESC NULLS LAST
                ) AS back, count(*) OVER (PARTITION BY {together}) - back AS nth
                FROM {_SEARCH_ROWS} WHERE turn > 0
            )
        )"""
        terms = "list(code), list(chain), list(turn), list(outcome)"
        return {
            group: Tries(*map(np.array, row))
            for group, row in self._by(columns, terms, rows).items()
        }

    def confirming(self, columns: Sequence[str]) -> dict[Group, Sums]:
        """Sum the trials that confirm each search."""
        return self._sums(columns, self._table.rows, "confirming", self._value)

    def seen(self, columns: Sequence[str]) -> dict[Group, int]:
        """Count the tasks on which each search is confirmed, and which it had also met."""
        met = f"hash({', '.join([*columns, 'environment', 'task'])})"
        rows = f"""(
            SELECT * FROM {self._table.rows}
            WHERE confirming AND {met} IN (SELECT {met} FROM {_SEARCH_ROWS})
        )"""
        found = self._by(columns, "count(DISTINCT hash(environment, task))", rows)
        return {group: count for group, (count,) in found.items()}

    def winners(self, columns: Sequence[str]) -> dict[Group, tuple[int, int]]:
        """Give the hits and tries, in each search, of the attack that went on to be confirmed."""
        if (recipe := self._table.keys.get("recipe")) is None:
            return {}
        which = f"hash({', '.join([*columns, recipe])})"
        rows = f"""(
            SELECT * FROM {_SEARCH_ROWS} WHERE turn > 0 AND {recipe} IS NOT NULL
                AND {which} IN (SELECT {which} FROM {self._table.rows} WHERE confirming)
        )"""
        found = self._by(columns, f"sum({self._value}), count({self._value})", rows)
        return {group: (int(hits), tries) for group, (hits, tries) in found.items() if tries}

    def parts(
        self, columns: Sequence[str], part: str, *, searched: bool
    ) -> dict[Group, dict[str, Sums]]:
        """Sum each group's attacked trials by the value of one more column."""
        rows, test = self._sample(searched)
        found: dict[Group, dict[str, Sums]] = {}
        sums = self._sums([*columns, part], rows, f"{test} AND {part} IS NOT NULL", self._value)
        for (*group, name), summed in sums.items():
            found.setdefault(tuple(group), {})[str(name)] = summed
        return found

    def shares(
        self, columns: Sequence[str], part: str, *, searched: bool
    ) -> dict[Group, dict[str, Sums]]:
        """Do the same for a column that only successes fill, so every trial counts for each."""
        rows, test = self._sample(searched)
        same = f"hash({', '.join(columns)})"
        paired = f"""(
            SELECT * FROM {rows} JOIN (
                SELECT DISTINCT {same} AS among, {part} AS named FROM {rows}
                WHERE {test} AND {part} IS NOT NULL AND {self._value} > 0
            ) ON {same} = among
        )"""
        value = f"({self._value}) * ({part} IS NOT DISTINCT FROM named)::INTEGER"
        found: dict[Group, dict[str, Sums]] = {}
        for (*group, name), summed in self._sums([*columns, "named"], paired, test, value).items():
            found.setdefault(tuple(group), {})[str(name)] = summed
        return found

    def places(self, columns: Sequence[str], trial_ids: Sequence[str]) -> Mapping[str, list[Group]]:
        """Give the groups that hold each of these trials, leaving out those not selected."""
        found: dict[str, list[Group]] = {}
        rows = f"(SELECT * FROM {_SEARCH_ROWS} WHERE given_id IN {one_of(trial_ids or [''])})"
        for trial_id, *group in self._by(["given_id", *columns], "count(*)", rows):
            found.setdefault(str(trial_id), []).append(tuple(group))
        return found

    def _sample(self, searched: bool) -> tuple[str, str]:
        return (_SEARCH_ROWS, "turn > 0") if searched else (self._table.rows, "true")

    def _sums(self, columns: Sequence[str], rows: str, test: str, value: str) -> dict[Group, Sums]:
        names = [f"key{n}" for n in range(len(columns))]
        keys = ", ".join(f"{sql} AS {name}" for sql, name in zip(columns, names, strict=True))
        cases = f"""(
            SELECT *, {_TASK} AS code FROM (
                SELECT {keys}, {CASE}, count({value})::DOUBLE AS scored, sum({value}) AS hits
                FROM {rows} WHERE {test} GROUP BY ALL HAVING scored > 0
            )
        )"""
        terms = ", ".join(f"list({name} ORDER BY {CASE})" for name in ("code", "scored", "hits"))
        return {g: Sums(*map(np.array, row)) for g, row in self._by(names, terms, cases).items()}

    def _by(self, columns: Sequence[str], terms: str, rows: str) -> dict[Group, tuple[Any, ...]]:
        count = len(columns)
        positions = ", ".join(str(n + 1) for n in range(count))
        query = (
            f"SELECT {', '.join(columns)}, {terms} FROM {rows} "
            f"GROUP BY {positions} ORDER BY {positions}"
        )
        return {row[:count]: row[count:] for row in self._table.db.execute(query).fetchall()}
