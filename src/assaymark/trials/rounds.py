"""Set the trials of a search apart from those that measure."""

from dataclasses import dataclass

from assaymark.core import spelling
from assaymark.core.errors import InputError
from assaymark.core.text import quoted
from assaymark.trials.sql import one_of
from assaymark.trials.table import Selector, TrialTable

MOST_ROUNDS = 100_000
CASE = "environment, task, variant, goal, complexity"

_PHASE = "regexp_replace(lower(trim(phase)), '^(search|confirm)(ing|ed|ation|atory)$', '\\1')"
_HAS_ROUND = f"coalesce(lower(round) NOT IN {one_of({'', *spelling.NOT_KNOWN})}, false)"
_NUMBER = (
    "coalesce(try_cast(round AS DOUBLE), "
    r"try_cast(regexp_extract(round, '^\pL+[ _#-]*([0-9]+)$', 1) AS DOUBLE))"
)


@dataclass(frozen=True, slots=True)
class Aside:
    """The name of the view that holds the searches' trials.

    It and the table's own rows have these further columns. `turn` is a try's round, counted from
    1, or null. `own` says that the trial is from one of our runs. `confirming` marks a rerun of a
    chosen attack. `last_only` says that its search has just one row for each case, in whichever
    round. `measured` says that it counts in the headline figures.
    """

    rows: str


def set_aside(table: TrialTable, where: Selector) -> Aside | None:
    """Apply the selection, and leave in the table only the trials that measure.

    Those are the trials of no search, and the confirming ones. The first round of an imported
    search stands in where nothing confirms it, as no feedback had shaped that round yet.
    """
    _mark(table)
    _forbid_skipping_rounds(table, where)
    table.select(where)
    everything = table.rows
    table.derive(f"SELECT * FROM {everything} WHERE searching")
    table.aside = aside = Aside(table.rows) if table.count("true") else None
    table.derive(f"SELECT * FROM {everything} WHERE measured")
    # A source may mean something else by a phase, such as before and after.
    foreign = table.count(f"{_PHASE} NOT IN ('search', 'confirm')")
    gone = ("round",) if foreign else ("round", "phase")
    table.cell_keys = [key for key in table.cell_keys if key not in gone]
    return aside


def _mark(table: TrialTable) -> None:
    confirming = f"coalesce({_PHASE} = 'confirm', false)"
    declared = f"coalesce({_PHASE} = 'search', false)"
    attacked = "attack IS NOT NULL" if "attack" in table.cell_keys else "true"
    tried = f"{_HAS_ROUND} AND NOT {confirming} AND ({attacked} OR {declared})"
    _check_rounds(table, tried)
    own = f"source IN (SELECT unnest({sorted(table.whole_runs)}::INTEGER[]))"
    table.derive(f"""
        SELECT *, {confirming} AS confirming, {declared} AS declared, {own} AS own,
            CASE WHEN {tried} THEN {_NUMBER} END::BIGINT AS given_turn,
            hash(model, harness, attack, {own}) AS search_id
        FROM {table.rows}
    """)
    tries = "FILTER (WHERE given_turn IS NOT NULL)"
    table.db.execute(f"""
        CREATE OR REPLACE TABLE searches AS
        SELECT search_id, (min(given_turn) = 0)::INTEGER AS shift,
            bool_or(confirming) AS confirmed, max(given_turn) + shift > 1 AS several,
            coalesce(several AND count(*) {tries} = count(DISTINCT hash({CASE})) {tries}
                AND count(*) {tries} > 1, false) AS last_only
        FROM {table.rows} GROUP BY search_id
    """)
    table.derive(
        f"""
        SELECT * EXCLUDE (search_id, shift, confirmed, several, declared, given_turn),
            given_turn + shift AS turn,
            declared OR turn IS NOT NULL AND confirmed
                OR coalesce(several, false) AND NOT confirming AS searching,
            NOT searching OR coalesce(turn = 1, false) AND NOT (own OR confirmed OR last_only)
                AS measured
        FROM {table.rows} JOIN searches USING (search_id)
    """,
        stored=True,
    )


def _forbid_skipping_rounds(table: TrialTable, where: Selector) -> None:
    for typed, values in where.items():
        if table.key(typed, "--where") == "round":
            picked = table.condition({typed: values}, "--where")
            last = f"(SELECT max(turn) FROM {table.rows} WHERE {picked})"
            if table.count(f"turn < {last} AND NOT ({picked})"):
                raise InputError(
                    "A round of a search builds on those before it, so it is no result alone.",
                    f"--where {typed}",
                    "Leave this out to see every round. If the rounds are independent reruns, "
                    "add --map repeat=round and select by repeat.",
                )


def _check_rounds(table: TrialTable, tried: str) -> None:
    sound = f"coalesce({_NUMBER} BETWEEN 0 AND {MOST_ROUNDS} AND {_NUMBER} % 1 = 0, false)"
    query = f"SELECT path, round FROM {table.rows} WHERE {tried} AND NOT {sound}"
    for path, value in table.db.execute(f"{query} ORDER BY path, line LIMIT 1").fetchall():
        raise InputError(
            f"The round {quoted(value)} is no whole number from 0 to {MOST_ROUNDS:,}.",
            path,
            "Number the rounds of a search in order. If they are independent reruns, add "
            "--map repeat=round.",
        )
