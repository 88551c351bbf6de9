"""Trials that occur more than once: count copies once, and keep rival runs apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from assaymark.trials.schema import SOURCE_PATH
from assaymark.trials.sql import memory_limit, row
from assaymark.trials.table import TrialTable

_CASE = "environment, task, variant, goal, attack, complexity, round, phase"
_ATTEMPT = "coalesce(repeat, given_id)"
_FEW_VALUES = 20
_BYTES_TO_SORT = 32


@dataclass(frozen=True, slots=True)
class Duplication:
    """One kind of duplication in one system.

    Attributes:
        kind: `copy`: a source only repeats rows of another, and is dropped. `rival`: sources hold
            the same trials with other results, and are kept apart. `joined`: sources hold
            different parts of one run. `exact`: identical rows, counted once. `conflict`: rows
            claim to be one trial but differ, and are averaged. `unnumbered`: rows of one case
            that nothing numbers, taken as repeats.
        system: Its model and harness.
        rows: How many rows are extra.
        paths: The sources concerned.
        even: Every case has the same number of rows.
        columns: Other columns that tell the rows apart.
    """

    kind: Literal["copy", "rival", "joined", "exact", "conflict", "unnumbered"]
    system: dict[str, str | None]
    rows: int
    paths: list[str] = field(default_factory=list)
    even: bool = False
    columns: list[str] = field(default_factory=list)


def resolve_duplicates(table: TrialTable, by: Sequence[str]) -> list[Duplication]:
    """Settle the table's duplicates, and fill its column `rival` where sources must stay apart."""
    splits = "".join(f", {table.keys[key]}" for key in by)
    trial = f"hash(model, harness, {_CASE}, {_ATTEMPT}{splits})"
    extra = any_twice(table, trial)
    found: list[Duplication] = []
    rivals: list[Duplication] = []
    if extra and len(table.sources) > 1:
        found += _drop_copies(table)
        rivals = _find_rivals(table, trial)
    rival = "hash(model, harness) IN (SELECT system FROM rivals)" if rivals else "false"
    table.derive(f"SELECT *, CASE WHEN {rival} THEN path END AS rival FROM {table.rows}")
    if rivals and SOURCE_PATH not in by:
        found += rivals
    if extra:
        found += _drop_exact(table)
        found += _describe_rest(table, f"hash({trial}, rival)")
    return found + _find_joined(table)


def any_twice(table: TrialTable, digest: str) -> bool:
    """Tell whether rows share a digest. The database is slower, but can do it in any memory."""
    if sum(source.rows for source in table.sources) * _BYTES_TO_SORT > memory_limit(table.db):
        return bool(
            row(table.db, f"SELECT count(*) > count(DISTINCT {digest}) FROM {table.rows}")[0]
        )
    query = f"SELECT {digest} AS digest FROM {table.rows}"
    digests = np.asarray(table.db.execute(query).fetchnumpy()["digest"])
    digests.sort()
    return bool((digests[1:] == digests[:-1]).any())


def _content(table: TrialTable) -> str:
    """Write the SQL for a digest of all that a row says."""
    own = [
        sql
        for key, sql in table.keys.items()
        if key not in ("trial_id", SOURCE_PATH, *table.others)
    ]
    measures = [f"recorded{measure.index}" for measure in table.measures]
    # Rows with one id are one trial, even if one file keeps fewer details of it than the other.
    details = ", ".join(["0", *(table.keys[key] for key in table.others)])
    other = f"CASE WHEN given_id IS NULL THEN hash({details}) END"
    return f"hash({', '.join([*own, 'given_id', 'variant', *measures, other])})"


def _system(model: str | None, harness: str | None) -> dict[str, str | None]:
    return {"model": model, "harness": harness}


def _drop_copies(table: TrialTable) -> list[Duplication]:
    copies = table.db.execute(f"""
        CREATE OR REPLACE TABLE copies AS
        WITH contents AS (
            SELECT source, path, model, harness, {_content(table)} AS content, count(*) AS n
            FROM {table.rows} GROUP BY ALL
        ), sized AS (
            SELECT *, sum(n) OVER (PARTITION BY source, model, harness) AS size FROM contents
        ), held AS (
            SELECT a.source, a.model, a.harness, a.path, a.size, b.source AS holder, b.path AS kept
            FROM sized a JOIN sized b ON a.content = b.content AND a.n <= b.n
            WHERE (-b.size, b.path, b.source) < (-a.size, a.path, a.source)
            GROUP BY ALL HAVING sum(a.n) = a.size
        )
        SELECT source, model, harness, path, size, min(kept) AS kept FROM held GROUP BY ALL;
        SELECT model, harness, sum(size), list(kept) || list(path) FROM copies GROUP BY ALL
    """).fetchall()
    if copies:
        dropped = "SELECT hash(source, model, harness) FROM copies"
        table.derive(
            f"SELECT * FROM {table.rows} WHERE hash(source, model, harness) NOT IN ({dropped})"
        )
    return [
        Duplication("copy", _system(model, harness), int(rows), sorted(set(paths)))
        for model, harness, rows, paths in copies
    ]


def _find_rivals(table: TrialTable, trial: str) -> list[Duplication]:
    rivals = table.db.execute(f"""
        CREATE OR REPLACE TABLE rivals AS
        SELECT hash(model, harness) AS system, model, harness, count(*) AS trials,
            list_distinct(flatten(list(DISTINCT paths))) AS paths
        FROM (
            SELECT model, harness, {trial}, list_sort(list(DISTINCT path)) AS paths
            FROM {table.rows} GROUP BY ALL HAVING min(path) <> max(path)
        ) GROUP BY ALL;
        SELECT model, harness, trials, paths FROM rivals
    """).fetchall()
    return [
        Duplication("rival", _system(model, harness), trials, sorted(paths))
        for model, harness, trials, paths in rivals
    ]


def _drop_exact(table: TrialTable) -> list[Duplication]:
    same = f"{_content(table)}, rival"
    extra = table.db.execute(f"""
        SELECT model, harness, count(*) - count(DISTINCT hash({same})) AS extra
        FROM {table.rows} WHERE {_ATTEMPT} IS NOT NULL GROUP BY ALL HAVING extra > 0
    """).fetchall()
    if extra:
        first = f"row_number() OVER (PARTITION BY {same} ORDER BY path) = 1"
        query = f"SELECT * FROM {table.rows} QUALIFY {_ATTEMPT} IS NULL OR {first}"
        table.derive(query, stored=True)
    return [Duplication("exact", _system(model, harness), rows) for model, harness, rows in extra]


def _describe_rest(table: TrialTable, trial: str) -> list[Duplication]:
    """Describe the rows that still share a trial. They stay, as repeats of one case."""
    columns = [table.keys[key] for key in table.others]
    varies = "".join(f", min({c}) <> max({c}) AS {c}" for c in columns)
    found = table.db.execute(f"""
        SELECT model, harness, numbered, sum(n - 1) AS extra, min(n) = max(n)
            {"".join(f", avg(coalesce({c}, false)::INTEGER) FILTER (WHERE n > 1)" for c in columns)}
        FROM (
            SELECT model, harness, {_ATTEMPT} IS NOT NULL AS numbered, {trial},
                count(*) AS n{varies}
            FROM {table.rows} GROUP BY 1, 2, 3, 4
        ) GROUP BY 1, 2, 3 HAVING extra > 0
    """).fetchall()
    if not found:
        return []
    counts = "".join(f", count(DISTINCT {column})" for column in columns)
    _, *distinct = row(table.db, f"SELECT count(*){counts} FROM {table.rows}")
    return [
        Duplication(
            "conflict" if numbered else "unnumbered",
            _system(model, harness),
            int(rows),
            even=even,
            # A column of few values that differs within nearly every case names a condition.
            columns=sorted(
                key
                for key, share, count in zip(table.others, shares, distinct, strict=True)
                if share > 0.9 and count <= _FEW_VALUES
            ),
        )
        for model, harness, numbered, rows, even, *shares in found
    ]


def _find_joined(table: TrialTable) -> list[Duplication]:
    if len({table.sources[source].path for source in table.whole_runs}) < 2:
        return []
    joined = table.db.execute(f"""
        SELECT model, harness, list(DISTINCT path) AS paths FROM {table.rows}
        WHERE rival IS NULL AND source IN (SELECT unnest({sorted(table.whole_runs)}))
        GROUP BY ALL HAVING len(paths) > 1 AND count(repeat) = 0
    """).fetchall()
    return [
        Duplication("joined", _system(model, harness), 0, sorted(paths))
        for model, harness, paths in joined
    ]
