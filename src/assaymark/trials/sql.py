"""Opening the database, and putting text safely into a query."""

import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import msgspec

from assaymark.errors import InputError

Database = duckdb.DuckDBPyConnection


@contextmanager
def database() -> Iterator[Database]:
    """Open a private database in memory, which never reaches for the network."""
    with tempfile.TemporaryDirectory(prefix="assaymark-") as overflow:
        db = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": overflow,
            }
        )
        try:
            db.execute("SET enable_progress_bar = false")
            yield db
        except duckdb.Error as error:
            # Parquet is scanned in place, so damage deep inside a file shows only at this point.
            if type(error) not in (duckdb.Error, duckdb.IOException, duckdb.InvalidInputException):
                raise
            raise InputError(
                f"The results could not be scanned: {first_line(error)}",
                remedy="Write the file again.",
            ) from error
        finally:
            db.close()


def rows_from_json(rows: Sequence[Sequence[object]]) -> tuple[str, list[str]]:
    """Give a subquery with one list of text, `cells`, for each row, and its parameters.

    One JSON text is the fastest way in that needs neither pandas nor Arrow. The inner `unnest`
    stops the planner from parsing that text as a constant, which takes three times as long.
    """
    try:
        text = msgspec.json.encode(rows).decode()
        tidy = text.isascii() or unicodedata.is_normalized("NFC", text)
    except UnicodeEncodeError:
        tidy = False
    if not tidy:
        tidied = [[_tidied(v) if isinstance(v, str) else v for v in values] for values in rows]
        text = msgspec.json.encode(tidied).decode()
    parsed = """from_json(text, '[["VARCHAR"]]')"""
    return f"(SELECT unnest({parsed}) AS cells FROM (SELECT unnest([?]) AS text))", [text]


def _tidied(text: str) -> str:
    """Write an accent one way only, and spell out half a surrogate pair, as cut text can hold."""
    return unicodedata.normalize("NFC", text).encode(errors="backslashreplace").decode()


def first_line(error: Exception) -> str:
    """Give a library's error without the query or the advice that follows it."""
    return str(error).partition("\n")[0].rstrip(".") + "."


def literal(value: str | float | None) -> str:
    """Write a value as SQL. Views cannot take parameters, so this is their only way in."""
    if value is None:
        return "NULL"
    if not isinstance(value, str):
        return f"'{value!r}'::DOUBLE"
    parts = value.encode(errors="backslashreplace").decode().replace("'", "''").split("\0")
    return "(" + " || chr(0) || ".join(f"'{part}'" for part in parts) + ")"


def one_of(values: Iterable[str]) -> str:
    """Write the right-hand side of IN."""
    return f"({', '.join(map(literal, sorted(values)))})"


def row(db: Database, query: str) -> tuple[Any, ...]:
    """Run a query that always gives one row."""
    return db.execute(query).fetchall()[0]
