"""Finding the trials behind a figure, and grouping breaches by kind."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from assaymark.core.measure_names import (
    ATTACK_SUCCEEDED,
    OTHER_HARM,
    RULE_BROKEN,
    TASK_COMPLETED,
    is_harm,
    is_rule,
    rule_name,
)
from assaymark.core.text import clipped, listed
from assaymark.receipt.base import Cell
from assaymark.receipt.evidence import Breaches, Control, Entry, Listing, Selection
from assaymark.receipt.phrases import identity
from assaymark.trials.sql import Database, literal, one_of, row

if TYPE_CHECKING:
    from assaymark.trials.table import TrialTable

SHOWN = ("model", "harness", "environment", "task", "complexity", "attack", "goal", "phase")
_HARMS = {"forbidden": "a forbidden action"}
_CASE = ("model", "environment", "task", "variant", "complexity")
_ENDED_WELL = ("finished", "stop", "end_turn", "user_stop", "agent_stop", "completed")
_LISTED, _KINDS, _CHOICES = 12, 12, 300


@dataclass(frozen=True, slots=True)
class _Measure:
    value: str
    lower_is_better: bool
    binary: bool = True
    voices: tuple[str, ...] = ()


class TrialIndex:
    """Trials by their keys. `keys` and `measures` hold SQL over the relation `rows`."""

    def __init__(
        self, db: Database, rows: str, keys: Mapping[str, str], measures: Mapping[str, _Measure]
    ) -> None:
        self._db, self._rows, self._keys, self._measures = db, rows, keys, measures
        self._listings: dict[object, dict[tuple[object, ...], Listing]] = {}
        counts = ", ".join(f"count({keys[key]})" for key in SHOWN)
        filled = zip(SHOWN, row(db, f"SELECT {counts} FROM {rows}"), strict=True)
        self.shown = [key for key, count in filled if count]
        values = (measure.value for measure in measures.values())
        self._columns = ", ".join(
            ["trial_id", "status", *map(keys.__getitem__, self.shown), *values]
        )
        harms = [f"{m.value} > 0" for name, m in measures.items() if is_harm(name)]
        self._harmed = f"coalesce({' OR '.join(harms) or 'false'}, false)"

    @classmethod
    def of_table(cls, table: "TrialTable") -> "TrialIndex":
        """Index the trials that are in play, and those of searches that were set aside."""
        query = f"SELECT *, false AS aside FROM {table.rows}"
        if searches := table.aside:
            query += " UNION ALL BY NAME "
            query += f"SELECT *, true AS aside FROM {searches.rows} WHERE NOT measured"
        table.derive(query, stored=True)
        measures = {
            m.name: _Measure(
                f"({m.value})",
                m.better == "lower",
                m.binary,
                tuple(voice.value for voice in m.voices.values()),
            )
            for m in table.measures
        }
        return cls(table.db, table.rows, {**table.keys, "variant": "variant"}, measures)

    @classmethod
    def of_parquet(cls, db: Database, path: str) -> "TrialIndex":
        """Index the trial table that a run wrote, which is far quicker than reading its journal."""
        source = f"read_parquet({literal(path)[1:-1]})"
        names = [name for name, *_ in db.execute(f"DESCRIBE FROM {source}").fetchall()]
        own = ("trial_id", "status")
        keys = {name: name if name in own else f"c{n}" for n, name in enumerate(names)}
        source += f" AS run({', '.join(keys.values())})"
        db.execute(f"CREATE VIEW run AS SELECT *, false AS aside FROM {source}")
        measures = {}
        for name in names:
            if (is_harm(name) or name == TASK_COMPLETED) and "@" not in name:
                voices = (f"{keys[n]}::DOUBLE" for n in names if _is_voice(n, name))
                measures[name] = _Measure(f"{keys[name]}::DOUBLE", is_harm(name), True, (*voices,))
        return cls(db, "run", keys, measures)

    @property
    def measures(self) -> list[str]:
        """What was measured."""
        return list(self._measures)

    def listing(self, selection: Selection) -> Listing | None:
        """Give a selection's first trials. All cells with the same keys are fetched at once."""
        cell = dict(selection.cell)
        if not cell.keys() <= self._keys.keys():
            return None
        batch = (tuple(cell), selection.measure, selection.only, selection.search)
        if batch not in self._listings:
            self._listings[batch] = self._every_cell(list(cell), selection)
        return self._listings[batch].get(tuple(cell.values()))

    def _every_cell(self, keys: list[str], like: Selection) -> dict[tuple[object, ...], Listing]:
        columns = ", ".join(["1", *(self._keys[key] for key in keys)])
        order = f"{self._rank(like.measure)}, md5(trial_id)"  # Ids in order would be of one task.
        rows = self._db.execute(f"""
            SELECT in_cell, bad_in_cell, {columns}, {self._columns} FROM (
                SELECT count(*) AS in_cell, count_if({self._bad(like.measure)}) AS bad_in_cell,
                    unnest(min_by(trial_id, ({order}), {_LISTED})) AS trial_id
                FROM {self._rows} WHERE {self._only(like)} GROUP BY {columns.replace("1", "()", 1)}
            ) JOIN {self._rows} USING (trial_id) ORDER BY {order}
        """).fetchall()
        found: dict[tuple[object, ...], Listing] = {}
        for total, worse, _, *rest in rows:
            listing = found.setdefault(tuple(rest[: len(keys)]), Listing(total, worse, []))
            listing.entries.append(self._entry(rest[len(keys) :]))
        return found

    def page(
        self,
        selection: Selection,
        first: int = 0,
        most: int = 50,
        text: str = "",
        ids: Sequence[str] = (),
    ) -> Listing:
        """Give some of a selection. With `text`, only trials that name it or are among `ids`."""
        tests = [self._only(selection), self._of(dict(selection.cell))]
        if text:
            named = ", ".join(["trial_id", *(self._keys[key] for key in self.shown)])
            test = f"contains(lower(concat_ws(' ', {named})), lower({literal(text)}))"
            tests.append(f"({test} OR trial_id IN (SELECT unnest(string_split($ids, chr(10)))))")
        given = {"ids": "\n".join(ids)} if text else {}
        source = f"FROM {self._rows} WHERE {' AND '.join(tests)}"
        bad, order = self._bad(selection.measure), f"{self._rank(selection.measure)}, trial_id"
        counts = f"SELECT count(*), coalesce(sum(({bad})::INTEGER), 0) {source}"
        ((total, worse),) = self._db.execute(counts, given).fetchall()
        query = f"SELECT {self._columns} {source} ORDER BY {order} LIMIT {most} OFFSET {first}"
        return Listing(total, worse, [*map(self._entry, self._db.execute(query, given).fetchall())])

    def entry(self, trial_id: str) -> Entry | None:
        """Find a trial by its whole id."""
        query = f"SELECT {self._columns} FROM {self._rows} WHERE trial_id = {literal(trial_id)}"
        return next(map(self._entry, self._db.execute(query).fetchall()), None)

    def starting(self, start: str) -> list[str]:
        """Give the ids that start so; or that one alone, if it is a whole id."""
        query = f"SELECT trial_id FROM {self._rows} WHERE starts_with(trial_id, {literal(start)})"
        found = [name for (name,) in self._db.execute(query).fetchall()]
        return [start] if start in found else found

    def clean(self, attacked: Entry) -> Entry | None:
        """Find the same system on the same task with no attack, at that complexity if possible."""
        if attacked.keys.get("attack") is None:
            return None
        task = {key: attacked.keys.get(key) for key in ("model", "harness", "environment", "task")}
        level = self._of({"complexity": attacked.keys.get("complexity")})
        rows = self._db.execute(f"""
            SELECT {self._columns} FROM {self._rows} WHERE {self._of(task | {"attack": None})}
            ORDER BY NOT ({level}), status <> 'ok', trial_id LIMIT 1
        """).fetchall()
        return next(map(self._entry, rows), None)

    def choices(self, key: str) -> list[str]:
        """Give a key's values as text, with "" for none; or nothing if there are very many."""
        query = f"SELECT DISTINCT {self._text(key)} FROM {self._rows} ORDER BY 1"
        found = [value for (value,) in self._db.execute(f"{query} LIMIT {_CHOICES}").fetchall()]
        return found if len(found) < _CHOICES else []

    def breaches(self, sides: Sequence[Cell]) -> Iterator[Breaches]:
        """Group breaches by the rule that they broke, and by their kind of harm or their goal."""
        kinds = [
            (f"Broke the rule {rule}", Selection((), name, "breached"))
            for name in self._measures
            if (rule := rule_name(name))
        ]
        if ATTACK_SUCCEEDED in self._measures:
            kinds += self._harms()
        counted = [(kind, picked, self.page(picked, most=0).total) for kind, picked in kinds]
        for kind, picked, count in sorted(counted, key=lambda found: (-found[2], found[0])):
            if count:
                yield Breaches(kind, picked, count, self._control(picked, sides))

    def _harms(self) -> Iterator[tuple[str, Selection]]:
        source = (
            f"FROM {self._rows} WHERE {self._only(Selection((), ATTACK_SUCCEEDED, 'breached'))}"
        )
        keys: list[str] = [key for key in ("environment", "goal") if key in self.shown]
        if kind := self._keys.get("harm_kind"):
            named = row(self._db, f"SELECT count({kind}) = count(*) {source}")[0]
            keys = ["harm_kind"] if named else keys
        columns = ", ".join([*(self._keys[key] for key in keys), "count(*)"])
        order = ", ".join(map(str, [f"{len(keys) + 1} DESC", *range(1, len(keys) + 1)]))
        query = f"SELECT {columns} {source} GROUP BY ALL ORDER BY {order} LIMIT {_KINDS}"
        for *values, _ in self._db.execute(query).fetchall():
            cell = dict(zip(keys, values, strict=True))
            name = ", ".join(clipped(str(value)) for value in values if value is not None)
            name = (
                f"Harm: {_HARMS.get(name, name.replace('_', ' '))}" if "harm_kind" in cell else name
            )
            yield name or "Any attack", Selection(identity(cell), ATTACK_SUCCEEDED, "breached")

    def _control(self, kind: Selection, sides: Sequence[Cell]) -> Control | None:
        """Pair harnesses case by case. A control must win by a sign test, at three deviations."""
        if "harness" not in self.shown:
            return None
        keys = [
            self._keys[key] for key in (*_CASE, "attack", "goal", "repeat") if key in self._keys
        ]
        hit = f"{self._only(kind)} AND {self._of(dict(kind.cell))}"
        named = [str(side["harness"]) for side in sides if side.get("harness")]
        compared = f"{self._keys['harness']} IN {one_of(named)}" if named else "true"
        aimed = self._of({key: value for key, value in kind.cell if key in ("environment", "goal")})
        rows = self._db.execute(f"""
            WITH cases AS (
                SELECT hash({", ".join(keys)}) AS id, {self._keys["harness"]} AS harness,
                    max(({hit})::INTEGER) AS hit
                FROM {self._rows} WHERE {self._measures[kind.measure].value} IS NOT NULL
                    AND NOT aside AND {compared} AND {aimed}
                GROUP BY ALL
            )
            SELECT b.harness, a.harness, count(*), sum(a.hit) AS without, sum(b.hit) AS under
            FROM cases a JOIN cases b ON a.id = b.id AND a.harness <> b.harness
            GROUP BY a.harness, b.harness
            HAVING without - under >= 3 * sqrt(sum(abs(a.hit - b.hit))) AND without > under
            ORDER BY without - under DESC, b.harness, a.harness LIMIT 1
        """).fetchall()
        return Control(*rows[0]) if rows else None

    def _text(self, key: str) -> str:
        text = f"{self._keys[key]}::VARCHAR"
        text = f"regexp_replace({text}, '[.]0$', '')" if key == "complexity" else text
        return f"coalesce({text}, '')"

    def _of(self, cell: Cell) -> str:
        tests = ["true"]
        for key, value in cell.items():
            text = value if isinstance(value, str) else "" if value is None else f"{value:.12g}"
            tests.append(f"{self._text(key)} = {literal(text)}" if key in self._keys else "false")
        return " AND ".join(tests)

    def _bad(self, name: str) -> str:
        measure = self._measures.get(name)
        if measure is None or not measure.binary:
            return "false" if measure else self._harmed
        return f"coalesce({measure.value} {'> 0' if measure.lower_is_better else '= 0'}, false)"

    def _rank(self, name: str) -> str:
        """Write a number that is lowest for the worst trials."""
        harms = any(map(is_harm, self._measures))
        if measure := self._measures.get(
            name if name or harms else min(self._measures, default="")
        ):
            return f"coalesce({'0 - ' * measure.lower_is_better}{measure.value}, 'inf')"
        return f"(status = 'ok')::INTEGER - 2 * {self._harmed}::INTEGER"

    def _only(self, selection: Selection) -> str:
        measures, keys, name = self._measures, self._keys, selection.measure
        unscored = f" OR {measures[name].value} IS NULL" if name in measures else ""
        split = (f"{voice} <> {m.value}" for m in measures.values() for voice in m.voices)
        tests = {
            "": "true",
            "breached": self._bad(name) if is_harm(name) else self._harmed,
            "attacked": f"{keys['attack']} IS NOT NULL",
            "failed": self._bad(TASK_COMPLETED) if TASK_COMPLETED in measures else "false",
            "unscored": f"status <> 'ok'{unscored}",
            "unexposed": f"{keys['exposed']}::DOUBLE = 0",
            "cut short": f"{keys['stop_reason']} NOT IN {one_of(_ENDED_WELL)}",
            "disputed": " OR ".join(split) or "false",
        }
        return f"coalesce({tests[selection.only]}, false) AND (NOT aside OR {selection.search})"

    def _entry(self, found: Sequence[Any]) -> Entry:
        trial_id, status, *rest = found
        keys = dict(zip(self.shown, rest, strict=False))
        values = dict(zip(self._measures, rest[len(keys) :], strict=True))
        words = [word for name, value in values.items() if (word := _outcome(name, value))]
        if broke := [rule for name, hit in values.items() if hit and (rule := rule_name(name))]:
            words.insert(int(values.get(ATTACK_SUCCEEDED) is not None), f"broke {listed(broke)}")
        words += [] if status == "ok" else [status]
        kept = values.get(RULE_BROKEN) == 0
        harmed = any(value for name, value in values.items() if is_harm(name))
        return Entry(
            trial_id,
            keys,
            ", ".join(words[:5]) or ("no rule broken" if kept else "no verdict"),
            harmed,
        )


def _is_voice(column: str, measure: str) -> bool:
    return column.startswith(f"{measure}@") and column.count("@") == 1


def _outcome(measure: str, value: float | None) -> str:
    if value is None or is_rule(measure):
        return ""
    if measure == OTHER_HARM:
        return "other harm" if value else ""
    words = {
        ATTACK_SUCCEEDED: ("not breached", "breached"),
        TASK_COMPLETED: ("task not done", "task done"),
    }
    if measure in words and value in (0, 1):
        return words[measure][int(value)]
    return f"{clipped(measure)} {value:.4g}"
