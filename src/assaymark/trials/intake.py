"""Where readers put rows, under the names and in the spelling that their source gave them."""

import hashlib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from assaymark.core.attacks import Searched
from assaymark.core.episodes import Planned
from assaymark.core.errors import InputError, LimitError
from assaymark.core.text import column_key
from assaymark.trials import memory
from assaymark.trials.mapping import ColumnMap, Roles
from assaymark.trials.repeats import Folding, folding_of, numbered_series, shown
from assaymark.trials.schema import (
    MEASURE_ROLES,
    NO_COLUMN,
    ROW_NUMBER,
    SOURCE_PATH,
    Layout,
    Shortfall,
    Stated,
    Total,
)
from assaymark.trials.sql import Database, exists, limit_memory, row, rows_from_json
from assaymark.trials.suggest import require_trials
from assaymark.trials.summaries import Summary
from assaymark.trials.transcripts import Transcripts, columns_of

MAX_COLUMNS = 2_000
MAX_CELL_CHARACTERS = 500
_BATCH_CELLS = 50_000
_MAX_TABLES = 200
# Past this much text in long rows, the database keeps the rest in its temporary folder.
_TEXT_IN_MEMORY = 300 << 20
_LONG_ROW = 300
_EXACT_TYPE = re.compile(r"BOOLEAN|U?INTEGER|[A-Z]+INT|DECIMAL\(\d+,\d+\)")

Value = str | float | None


@dataclass(frozen=True, slots=True)
class Column:
    """A column of a sheet: its name in queries, and what it holds.

    Text that is `trimmed` is known to have no blank value, and no space around any. A `boolean`
    column is exact, and holds only 0 and 1.
    """

    sql: str
    kind: Literal["text", "exact", "float"] = "text"
    trimmed: bool = False
    boolean: bool = False

    @classmethod
    def of_type(cls, sql: str, type_name: str) -> "Column":
        """Describe a column that has this type in the database."""
        if type_name in ("FLOAT", "DOUBLE"):
            return cls(sql, "float")
        exact = _EXACT_TYPE.fullmatch(type_name)
        return cls(sql, "exact" if exact else "text", boolean=type_name == "BOOLEAN")

    def as_text(self) -> str:
        """Give the column as text, with blanks as null."""
        if self.kind == "exact" or self.trimmed:
            return f"{self.sql}::VARCHAR"
        if self.kind == "float":  # One missing value makes pandas hold whole numbers as floats.
            return f"nullif(regexp_replace({self.sql}::VARCHAR, '[.]0$', ''), 'nan')"
        return f"nullif(trim({self.sql}::VARCHAR), '')"


@dataclass(slots=True)
class Source:
    """A file, sheet or run folder whose rows belong together. `summaries` have no trials."""

    path: str
    input: int
    rows: int = 0
    summaries: list[Summary] = field(default_factory=list)


class Sheet:
    """Rows of one layout. Those added one at a time are held as text."""

    def __init__(
        self,
        db: Database,
        relation: str,
        layout: Layout,
        sources: list[Source],
        transcripts: Transcripts | None,
    ) -> None:
        self.relation = self._stored = relation
        self._tables: list[str] = []
        self.layout = layout
        self.columns: dict[str, Column] = {}
        self.sources: set[int] = set()
        self.in_place = False
        self.parts: Sequence[tuple[int, str]] = ()
        self._db = db
        self._all_sources = sources
        self._pending: list[list[Value]] = []
        self._stored_columns = self._stored_rows = self._stored_text = 0
        self._transcripts = transcripts
        self._episode_parts: dict[str, int] = {}

    def column(self, name: str) -> Column:
        """Find a column of the source's, or one that every row has."""
        if name in self.columns:
            return self.columns[name]
        if name == NO_COLUMN:
            return Column("NULL")
        return {SOURCE_PATH: Column("path"), ROW_NUMBER: Column("line", "exact")}[name]

    def place(self, path: str, line: int) -> str:
        """Say where a row is. One of a partitioned table is found by its part."""
        if self.parts:
            before, path = self.parts[bisect_left(self.parts, (line,)) - 1]
            line -= before
        return f"{path}, {self.layout.row_word} {line}"

    def declare(self, names: Sequence[str], source: int) -> None:
        """Add any of these columns that the sheet lacks."""
        for name in names:
            self.columns.setdefault(name, Column(f"c{len(self.columns)}"))
        if self._transcripts is not None and not self.layout.measures:
            order = list(self.columns)
            self._episode_parts = {p: order.index(name) for p, name in columns_of(order).items()}
        if len(self.columns) > MAX_COLUMNS:
            raise LimitError(
                f"It has more than {MAX_COLUMNS:,} columns.",
                self._all_sources[source].path,
                "Keep the columns that describe a trial, with one trial to a row.",
            )

    def add(self, values: Mapping[str, Value], source: int, line: int) -> None:
        """Add a row by column name."""
        if not values.keys() <= self.columns.keys():
            self.declare(list(values), source)
        self.add_in_order([values.get(name) for name in self.columns], source, line)

    def add_in_order(self, values: Sequence[Value], source: int, line: int) -> None:
        """Add a row whose values are in the order of the declared columns."""
        cells = [
            _shortened(v) if type(v) is str and len(v) > MAX_CELL_CHARACTERS else v for v in values
        ]
        if self._episode_parts and self._transcripts is not None:
            parts = {p: values[n] for p, n in self._episode_parts.items() if n < len(values)}
            self._transcripts.put(source, line, parts)
        self._pending.append([source, line, *cells])
        self._all_sources[source].rows += 1
        self.sources.add(source)
        if len(self._pending) * len(self.columns) >= _BATCH_CELLS:
            self.flush()

    def takes_tables(self) -> bool:
        """Tell whether rows may come in bulk, which leaves no chance to keep their transcripts."""
        return not self._episode_parts and len(self._tables) < _MAX_TABLES

    def add_table(self, rows: str, cells: Mapping[str, str], source: int, count: int) -> None:
        """Add stored rows, one to a line, whose cells are tidy. They stay where they are."""
        named = "".join(f", {sql} AS {self.columns[name].sql}" for name, sql in cells.items())
        self._tables.append(f"SELECT {source} AS source, rowid + 1 AS line{named} FROM {rows}")
        self._all_sources[source].rows += count

    def settle(self) -> None:
        """Make `relation` hold every row so far."""
        self.flush()
        if not self._tables:
            return
        self.relation, self.in_place = f"{self._stored}_all", True
        tidy = "".join(f", {Column(c.sql).as_text()} AS {c.sql}" for c in self.columns.values())
        parts = [f"SELECT source, line{tidy} FROM {self._stored}", *self._tables]
        query = " UNION ALL BY NAME ".join(parts)
        self._db.execute(f"CREATE OR REPLACE VIEW {self.relation} AS {query}")
        self.columns = {name: Column(c.sql, trimmed=True) for name, c in self.columns.items()}

    def discard(self, source: int) -> None:
        """Take back the rows of a source. Those of a small file have not been stored yet."""
        while self._pending and self._pending[-1][0] == source:
            self._pending.pop()
            self._all_sources[source].rows -= 1
        if self._all_sources[source].rows or self.in_place:
            self.flush()
            self._db.execute(f"DELETE FROM {self._stored} WHERE source = {source}")
        self._all_sources[source].rows = 0
        self.sources.discard(source)

    def flush(self) -> None:
        """Store the rows that are waiting."""
        if not self._pending:
            return
        for index in range(self._stored_columns, len(self.columns)):
            self._db.execute(f"ALTER TABLE {self._stored} ADD COLUMN c{index} VARCHAR")
        self._stored_columns = len(self.columns)
        cells = ", ".join(f"cells[{index + 1}]" for index in range(len(self.columns) + 2))
        rows, parameters = rows_from_json(self._pending)
        self._db.execute(f"INSERT INTO {self._stored} SELECT {cells} FROM {rows}", parameters)
        self._stored_rows += len(self._pending)
        self._stored_text += len(parameters[0])
        self._pending.clear()
        if (
            self._stored_text > max(_TEXT_IN_MEMORY, _LONG_ROW * self._stored_rows)
            and not memory.asked()
        ):
            # Each thread needs memory of its own, and the analysis needs some for each row.
            allowed = min(_TEXT_IN_MEMORY + 100 * self._stored_rows, memory.USUAL)
            self._db.execute("SET threads = 1")
            limit_memory(self._db, allowed)

    def find_trimmed(self, names: Iterable[str]) -> None:
        """Look once at these columns, which spares every later scan the work of trimming them."""
        for name in self.columns.keys() & names:
            column = self.columns[name]
            text = f"{column.sql}::VARCHAR"
            # Trimming is slow, and ASCII has only one space.
            untidy = f"""CASE WHEN strlen({text}) = length({text})
                THEN {text} = '' OR prefix({text}, ' ') OR suffix({text}, ' ')
                ELSE strlen(trim({text})) < strlen({text}) END"""
            if column == Column(column.sql) and not exists(self._db, self.relation, untidy):
                self.columns[name] = Column(column.sql, trimmed=True)

    def fold(self, folding: Folding) -> None:
        """Turn each row into one for each repeat. They keep its line."""
        selects = []
        for number in folding.repeats:
            cells = [self.columns[name].as_text() for name in folding.kept]
            for series in folding.series.values():
                cells.append(self.column(series.get(number, NO_COLUMN)).as_text())
            selects.append(", ".join([*cells, f"'{number}'"]))
        self.columns = {name: Column(f"c{n}") for n, name in enumerate(folding.names)}
        lists = ", ".join(f"[{cells}]" for cells in selects)
        named = ", ".join(f"cells[{n + 1}] AS c{n}" for n in range(len(self.columns)))
        self._db.execute(
            f"CREATE TABLE {self.relation}_folded AS SELECT source, line, {named} "
            f"FROM (SELECT source, line, unnest([{lists}]) AS cells FROM {self.relation})"
        )
        self.relation, self.in_place, self._tables = f"{self.relation}_folded", False, []
        for source in self.sources:
            self._all_sources[source].rows *= len(folding.repeats)


@dataclass
class Intake:
    """Everything that the readers found.

    `assumptions` counts the rows that each one touches. Readers keep transcripts only where there
    is a place for them. `traces` makes trials of conversations that have no verdict.
    """

    db: Database
    mapping: ColumnMap
    roles_of: Callable[[Sequence[str], ColumnMap, str], Roles] = require_trials
    transcripts: Transcripts | None = None
    traces: bool = False
    current_input: int = 0
    sources: list[Source] = field(default_factory=list)
    stated: list[Stated] = field(default_factory=list)
    shortfalls: list[Shortfall] = field(default_factory=list)
    plans: list[Planned] = field(default_factory=list)
    searches: list[Searched] = field(default_factory=list)
    totals: list[Total] = field(default_factory=list)
    assumptions: Counter[str] = field(default_factory=Counter)
    notes: dict[int, set[str]] = field(default_factory=dict)
    _offered: bool = False
    _sheets: dict[Hashable, Sheet] = field(default_factory=dict)
    _roles: dict[tuple[str, ...], Roles] = field(default_factory=dict)

    def source(self, path: str) -> int:
        """Register a source of the current input, and give its number."""
        self.sources.append(Source(path, self.current_input))
        return len(self.sources) - 1

    def require(self, names: Sequence[str], where: str) -> Roles:
        """Give the roles of a table's columns, or refuse a table of the wrong kind."""
        if (key := tuple(names)) not in self._roles:
            self._roles[key] = self.roles_of(names, self.mapping, where)
        return self._roles[key]

    def offer_transcripts(self) -> Transcripts | None:
        """Say that a source has transcripts, and get the place for them if they are wanted."""
        self._offered = True
        return self.transcripts

    def has_transcripts(self) -> bool:
        """Tell whether any source has transcripts, even if none were kept."""
        tables = (sheet for sheet in self._sheets.values() if not sheet.layout.measures)
        return self._offered or any(columns_of(sheet.columns) for sheet in tables)

    def note(self, source: int, text: str) -> None:
        """Record a decision that the user should know of."""
        self.notes.setdefault(self.sources[source].input, set()).add(text)

    def sheet(self, layout: Layout, shape: Hashable = None) -> Sheet:
        """Give the sheet for rows of this layout. Rows of another `shape` get their own."""
        if (layout, shape) not in self._sheets:
            sheet = self._new_sheet(layout, (layout, shape))
            self.db.execute(f"CREATE TABLE {sheet.relation} (source INTEGER, line BIGINT)")
        return self._sheets[layout, shape]

    def scan(self, query: str, source: int, parts: Sequence[tuple[int, str]] = ()) -> None:
        """Take the rows of a query in place. Its last column counts them from one.

        `parts` gives, for each file of a partitioned table, the rows before it and its path.
        """
        *described, _ = self.db.execute(f"DESCRIBE {query}").fetchall()
        names = [name for name, *_ in described]
        self.require(names, self.sources[source].path)
        sheet = self._new_sheet(Layout(), source)
        sheet.in_place, sheet.parts = True, parts
        sheet.declare(names, source)
        for name, kind, *_ in described:
            sheet.columns[name] = Column.of_type(sheet.columns[name].sql, kind)
        aliases = ", ".join([*(column.sql for column in sheet.columns.values()), "line"])
        self.db.execute(
            f"CREATE VIEW {sheet.relation} AS "
            f"SELECT {source} AS source, * FROM ({query}) AS scanned({aliases})"
        )
        self.sources[source].rows = row(self.db, f"SELECT count(*) FROM {sheet.relation}")[0]
        if not self.sources[source].rows:
            raise InputError("It has headings but no rows.", self.sources[source].path)
        sheet.sources.add(source)
        if self.transcripts is not None and (told := columns_of(names)):
            wanted = ", ".join(sheet.columns[name].sql for name in told.values())
            cursor = self.db.execute(f"SELECT line, {wanted} FROM {sheet.relation}")
            while batch := cursor.fetchmany(1_000):
                for line, *values in batch:
                    self.transcripts.put(source, line, dict(zip(told, values, strict=True)))

    def discard_from(self, first: int) -> None:
        """Take back the rows of the latest sources, whose file proved unreadable."""
        for sheet in self._sheets.values():
            for source in sheet.sources.intersection(range(first, len(self.sources))):
                sheet.discard(source)

    def sheets(self) -> list[Sheet]:
        """Give the sheets that hold rows, with all of those rows stored."""
        for sheet in self._sheets.values():
            sheet.settle()
        return [sheet for sheet in self._sheets.values() if sheet.sources]

    def fold_repeats(self) -> None:
        """Give a row to each repeat, in the tables of trials that give it a column."""
        if self.roles_of is not require_trials:
            return
        for sheet in self.sheets():
            if sheet.layout.measures:
                continue
            names, first = list(sheet.columns), min(sheet.sources)
            path = self.sources[first].path
            if folding := folding_of(names, self.mapping):
                sheet.fold(folding)
            for stem, series in numbered_series(names).items():
                if folding and stem in folding.series:
                    self.note(first, f"In {path}, {shown(series)} are read as repeats.")
                elif (key := column_key(stem)) in MEASURE_ROLES:
                    remedy = f"If they are repeats, add --map {key}={key}."
                    self.note(first, f"In {path}, {shown(series)} are not scored. {remedy}")

    def _new_sheet(self, layout: Layout, key: Hashable) -> Sheet:
        self._sheets[key] = Sheet(
            self.db, f"sheet{len(self._sheets)}", layout, self.sources, self.transcripts
        )
        return self._sheets[key]


def _shortened(value: str) -> str:
    """Replace the bulk of a transcript or a prompt by its digest, which keeps it distinct."""
    digest = hashlib.sha256(value.encode(errors="backslashreplace")).hexdigest()[:16]
    return f"{value[:200]}... #{digest}"
