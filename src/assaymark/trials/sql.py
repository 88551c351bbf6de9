"""Opening the database, and putting text safely into a query."""

import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import msgspec

from assaymark.core.errors import InputError, LimitError
from assaymark.trials import memory

Database = duckdb.DuckDBPyConnection

_MAKE_ROOM = "Free some space, or set TMPDIR to a folder on a larger disk."
_OVERFLOW_FAILED = re.compile(r'IO Error: [^"]*"[^\n]*duckdb_temp_')


@contextmanager
def database() -> Iterator[Database]:
    """Open a private database, which never reaches for the network.

    What does not fit in its memory goes to a temporary folder, which is removed on leaving.
    """
    try:
        folder = tempfile.TemporaryDirectory(prefix="assaymark-")
    except OSError as error:
        cause = f"No temporary folder can be made ({error.strerror})."
        raise InputError(cause, remedy=_MAKE_ROOM) from None
    with folder as overflow:
        db = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": overflow,
            }
        )
        try:
            settings = "SELECT current_setting('memory_limit'), current_setting('threads')"
            available, cores = row(db, settings)
            limit = memory.allowed(available)
            threads = min(cores, limit // memory.PER_THREAD)
            db.execute(f"SET enable_progress_bar = false; SET threads = {threads}")
            limit_memory(db, limit)
            yield db
        except duckdb.Error as error:
            raise_if_out_of_room(error)
            # Parquet is scanned in place, so damage deep inside a file shows only at this point.
            if type(error) not in (duckdb.Error, duckdb.IOException, duckdb.InvalidInputException):
                raise
            raise InputError(
                f"The results could not be scanned: {first_line(error)}",
                remedy="Write the file again.",
            ) from error
        finally:
            db.close()


def limit_memory(db: Database, size: int) -> None:
    """Set the bytes that the database may use, and note them: it gives its setting rounded."""
    db.execute(f"SET memory_limit = '{size}B'; SET VARIABLE allowed_bytes = {size}")


def memory_limit(db: Database) -> int:
    """Give the bytes that the database may use."""
    return int(row(db, "SELECT getvariable('allowed_bytes')")[0])


def release_memory(db: Database) -> None:
    """Give back to the system what the database has freed, as it does when its limit is set."""
    limit_memory(db, memory_limit(db))


def raise_if_out_of_room(error: duckdb.Error) -> None:
    """Tell a lack of disk or of memory from a fault in the results."""
    text = str(error)
    if "max_temp_directory_size" in text or _OVERFLOW_FAILED.search(text):
        cause = "The disk is full: the work that does not fit in memory is kept here."
        remedy = f"{_MAKE_ROOM} Or allow more memory, as with {memory.VARIABLE}=4GB."
        raise LimitError(cause, tempfile.gettempdir(), remedy) from error
    if isinstance(error, duckdb.OutOfMemoryException):
        cause = "The database needs more memory for these results than it may use."
        remedy = f"Allow more, as with {memory.VARIABLE}=4GB, or pick some trials with --where."
        raise LimitError(cause, remedy=remedy) from error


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


def file_pattern(location: str) -> str:
    """Name one file to the database, which takes a name as a glob."""
    return re.sub(r"([\[*?])", r"[\1]", location)


def one_of(values: Iterable[str]) -> str:
    """Write the right-hand side of IN."""
    return f"({', '.join(map(literal, sorted(values)))})"


def among(text: str, words: Iterable[str]) -> str:
    """Write IN for a few words. The planner makes IN a join, which runs even if nothing uses it."""
    return f"list_contains([{', '.join(map(literal, sorted(words)))}], {text})"


def exists(db: Database, rows: str, condition: str) -> bool:
    """Tell whether any row meets a condition, reading no further than the first that does."""
    return bool(db.execute(f"SELECT 1 FROM {rows} WHERE {condition} LIMIT 1").fetchall())


def row(db: Database, query: str) -> tuple[Any, ...]:
    """Run a query that always gives one row."""
    return db.execute(query).fetchall()[0]
