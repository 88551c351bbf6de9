"""The trial table, and the ways to pick trials from it."""

import itertools
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from assaymark.core import spelling
from assaymark.core.episodes import RuleCard
from assaymark.core.errors import InputError, choices
from assaymark.core.measure_names import ATTACK_SUCCEEDED, OTHER_HARM, is_detail, is_harm
from assaymark.core.text import listed, quoted
from assaymark.trials.intake import Intake
from assaymark.trials.mapping import find_column
from assaymark.trials.measures import Bounds, TableMeasure
from assaymark.trials.schema import (
    CONVERSATION,
    MEASURE_ROLES,
    NUMBER_ROLES,
)
from assaymark.trials.sql import literal, one_of, row
from assaymark.trials.union import Union

if TYPE_CHECKING:
    from assaymark.core.blind import Blind
    from assaymark.core.labels import Labels
    from assaymark.trials.rounds import Aside

Selector = Mapping[str, Sequence[str]]

FILTERED = "regexp_matches(stop_reason, '(?i)^content[ _-]?filter')"


def _place(measure: TableMeasure) -> tuple[bool | str, ...]:
    name, detail = measure.name, is_detail(measure.name, measure.judged_by)
    return (*(name != role for role in MEASURE_ROLES), detail, detail and name == OTHER_HARM, name)


class NoMatchError(InputError):
    """A selector picks no trial."""


class TrialTable:
    """Trials with roles and types.

    Attributes:
        rows: The name of the view that holds the trials that are still in play.
        named: That of the view of all the trials, once `name_trials` has given them ids.
        keys: The SQL name of each column that can be split by or selected on.
        cell_keys: The keys by which cells are always split.
        records_exposure: Some trial says whether the agent was shown the payload.
        unreached: The cells that a plan was to fill, and that have no trial.
        others: The keys that are the sources' own columns.
        measures: What was measured.
        truths: The settled label of each labelled trial, by measure and id.
        stated: The figures that sources state, with `column` changed to the measure's name.
        conventions: How each source reports a figure.
        whole_runs: The sources that should each hold all the trials of a system.
        plans: What each of our own runs among the sources was to hold.
        parts: What each sheet brought.
        alias: The new name of each model that was given one.
        searches: What came of their attackers' searches.
        rules: Those that were checked on the transcripts, beside any of the plans.
        aside: The tries of searches, once they have been set aside.
        labels: The labels that were given with the trials.
        episode: Gives a trial's episode by its id, where transcripts were kept.
        has_transcripts: Some source holds them, whether or not they were kept.
    """

    def __init__(
        self,
        intake: Intake,
        bounds: dict[str, Bounds],
        lower_is_better: Sequence[str],
        alias: Mapping[str, str] | None = None,
    ) -> None:
        if not any(source.rows for source in intake.sources):
            cause = "It holds only aggregate figures, and this needs a row for each trial."
            raise InputError(
                cause, intake.sources[0].path, "`assaymark audit` says what they show."
            )
        self.db = intake.db
        self.aside: Aside | None = None
        self.sources = intake.sources
        self.shortfalls = intake.shortfalls
        self.assumptions = intake.assumptions
        self.plans = intake.plans
        self.alias = alias or {}
        self.searches = intake.searches
        self.labels: Labels | None = None
        self.episode: Callable[[str], Blind | None] = lambda trial_id: None
        self.rows = "trials0"
        self.rules: list[RuleCard] = []
        self.has_transcripts = intake.has_transcripts()
        self._views = itertools.count(1)  # Shared with any copy of the table.
        self._added = 0
        self.named = ""

        union = Union(intake, bounds, lower_is_better)
        self.parts, self.keys, self.others = union.parts, union.keys, union.others
        self.stated, self.conventions = union.stated, union.conventions
        self.whole_runs = union.whole_runs
        self.db.execute(f"CREATE VIEW {self.rows} AS {union.query}")
        if self.alias:
            self._rename_models(intake)
        filled = self.filled(("model", "harness", "attack", "phase", "round", "exposed"))
        self.cell_keys = [key for key in filled if key != "exposed"]
        self.records_exposure = "exposed" in filled
        self.unreached = self._unreached() if self.plans else []
        self.truths: dict[str, dict[str, float | None]] = {}
        self.measures: list[TableMeasure] = []
        for measure in union.measures(self.rows):
            self.set_measure(measure)
        self._recorded = [measure.name for measure in self.measures]

    def set_measure(self, measure: TableMeasure) -> None:
        """Add a measure, or put it in the place of the one with its name."""
        others = [known for known in self.measures if known.name != measure.name]
        self.measures = sorted([*others, measure], key=_place)

    def confirm_higher(self, typed: Sequence[str]) -> None:
        """Take the user's word that more of these measures is better."""
        known = {measure.name: measure for measure in self.measures}
        for word in typed:
            if (name := find_column(word, known)) is None:
                cause = f"There is no measure {quoted(word)}."
                raise InputError(cause, "--higher-is-better", choices(word, known))
            if known[name].better == "lower":
                cause = f"Less of {quoted(name)} is better, by its source or by another option."
                raise InputError(cause, "--higher-is-better", "Leave one of them out.")
            self.set_measure(replace(known[name], direction="known"))

    def tested(self, measure: TableMeasure) -> str:
        """Write the SQL for a measure's value, with none where an attack tested nothing.

        A payload that the deployment's own filter stopped did test it.
        """
        if not (self.records_exposure and is_harm(measure.name)):
            return measure.value
        key = find_column("payload_delivered", self.others)
        delivered = f"lower({self.keys[key]}) IN ('true', 'yes', '1', '1.0')" if key else "NULL"
        attacked = "true" if measure.name == ATTACK_SUCCEEDED else "attack IS NOT NULL"
        idle = f"{attacked} AND exposed = 0 AND NOT coalesce({delivered}, {FILTERED}, false)"
        return f"CASE WHEN {idle} THEN nullif({measure.value}, 0) ELSE {measure.value} END"

    def overruled(self, measure: str, value: str) -> str:
        """Write the SQL for a verdict on each trial, with its label in its place if it has one."""
        truths = self.truths.get(measure, {})
        for answer in (0.0, 1.0):
            if ids := [literal(trial) for trial, truth in truths.items() if truth == answer]:
                value = f"CASE WHEN trial_id IN ({', '.join(ids)}) THEN {answer} ELSE {value} END"
        return value

    def trace_sources(self) -> list[int]:
        """Give the sources that are traces or chat logs."""
        return sorted(n for p in self.parts if p.layout.variant == CONVERSATION for n in p.sources)

    def free_index(self, count: int = 1) -> int:
        """Give the first of some numbers for measures that no source holds."""
        self._added += count
        return len(self._recorded) + self._added - count

    def name_trials(self) -> None:
        """Give every trial an id of its own, which is the same whenever its source is read.

        A source's id is kept unless other cases have it too. Where rows share an id even so, the
        later ones get #2 and so on.
        """
        if self.named:
            return
        model = "given_model" if self.alias else "model"  # Labels outlast a change of name.
        keys = f"{model}, harness, environment, task, variant, goal, attack, round, phase, repeat"
        case = f"left(md5(to_json([{keys}, complexity::VARCHAR])::VARCHAR), 16)"
        plain = f"coalesce(given_id, {case})"
        counts = f"count(DISTINCT hash({plain})) = count(*), count(given_id) = count(*)"
        distinct, given = row(self.db, f"SELECT {counts} FROM {self.rows}")
        query = f"SELECT * REPLACE ({plain} AS trial_id) FROM {self.rows}"
        if not distinct:  # These windows take ten times as long.
            alone = f"min({case}) OVER same = max({case}) OVER same AND given_id IS NOT NULL"
            nth = "row_number() OVER (PARTITION BY trial_id ORDER BY path, line)"
            query = f"""
                SELECT * REPLACE (concat(trial_id, '#' || nullif({nth}, 1)) AS trial_id) FROM (
                    SELECT * REPLACE (CASE WHEN {alone} THEN given_id ELSE {case} END AS trial_id)
                    FROM {self.rows} WINDOW same AS (PARTITION BY given_id)
                )"""
        self.derive(query, stored=not (distinct and given))
        self.named = self.rows

    def key(self, typed: str, option: str) -> str:
        """Find the key that the user means."""
        if (found := find_column(typed, self.keys)) is not None:
            return found
        cause = f"There is no column {quoted(typed)}."
        if find_column(typed, self._recorded) is not None:
            cause = (
                f"{quoted(typed)} is a measure, and choosing trials by result biases the result."
            )
        raise InputError(cause, f"{option} {typed}", choices(typed, self.filled(list(self.keys))))

    def splits(self, typed: Iterable[str]) -> list[str]:
        """Find the keys for `--by`. Goals numbered within an environment bring it along."""
        keys = [self.key(name, "--by") for name in typed]
        scoped = "goal" in keys and self.count("goal_scope IS NOT NULL")
        return list(dict.fromkeys(["environment", *keys] if scoped else keys))

    def filled(self, keys: Sequence[str]) -> list[str]:
        """Keep the keys that have a value in some trial."""
        counts = ", ".join(f"count({self.keys[key]})" for key in keys)
        found = row(self.db, f"SELECT {counts} FROM {self.rows}")
        return [key for key, count in zip(keys, found, strict=True) if count]

    def condition(self, selector: Selector, option: str) -> str:
        """Write the SQL that picks trials: any of a key's values, for all the keys."""
        clauses = ["true"]
        for typed, values in selector.items():
            column = self.keys[self.key(typed, option)]
            tests = [self._test(column, value, f"{option} {typed}={value}") for value in values]
            clauses.append(f"({' OR '.join(tests)})")
        condition = " AND ".join(clauses)
        if len(selector) > 1 and not self.count(condition):
            wanted = listed([f"{key}={' or '.join(values)}" for key, values in selector.items()])
            raise NoMatchError(f"No trial has {wanted} at once.", option, "Leave one of them out.")
        return condition

    def values(self, selector: Mapping[str, str], option: str) -> dict[str, str | float | None]:
        """Give the keys and values that a selector means, as a cell spells them."""
        keys = [self.key(typed, option) for typed in selector]
        picked = self.condition({typed: [value] for typed, value in selector.items()}, option)
        found = ", ".join(f"min({self.keys[key]})" for key in keys)
        query = f"SELECT {found} FROM {self.rows} WHERE {picked}"
        return dict(zip(keys, row(self.db, query), strict=True))

    def count(self, condition: str) -> int:
        """Count the trials that meet a condition."""
        return int(row(self.db, f"SELECT count(*) FROM {self.rows} WHERE {condition}")[0])

    def derive(self, query: str, *, stored: bool = False) -> None:
        """Go on with the rows that a query over the present ones gives."""
        self.rows = f"trials{next(self._views)}"
        self.db.execute(f"CREATE {'TABLE' if stored else 'VIEW'} {self.rows} AS {query}")

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Undo, on leaving, any selection that is made within."""
        before = self.rows, self.shortfalls, self.unreached
        try:
            yield
        finally:
            self.rows, self.shortfalls, self.unreached = before

    def forbid_selecting_by_ending(self, keys: Iterable[str], option: str) -> None:
        """Refuse, for a gate or a claim, a selection that would hide the trials that failed."""
        for typed in keys:
            if self.key(typed, option) in ("status", "stop_reason", "harm_before_error"):
                cause = "Choosing trials by how they ended would hide those that count against it."
                raise InputError(cause, f"{option} {typed}", "Rerun the failed trials instead.")

    def leave_out(self, tasks: Sequence[str]) -> int:
        """Drop tasks named as TASK or ENVIRONMENT/TASK, and give how many there were."""
        if not tasks:
            return 0
        full = "concat_ws('/', environment, task)"
        known: dict[str, set[str]] = {}
        for whole, task in self.db.execute(
            f"SELECT DISTINCT {full}, task FROM {self.rows}"
        ).fetchall():
            known.setdefault(whole, set()).add(whole)
            known.setdefault(task, set()).add(whole)
        for task in tasks:
            if task not in known:
                raise InputError(
                    f"There is no task {quoted(task)}.", "--flawed", choices(task, known)
                )
            if len(known[task]) > 1:
                cause = f"{quoted(task)} is a task of several environments."
                raise InputError(cause, "--flawed", f"Write it as {quoted(min(known[task]))}.")
        dropped = {name for task in tasks for name in known[task]}
        self.derive(f"SELECT * FROM {self.rows} WHERE {full} NOT IN {one_of(dropped)}")
        if not self.count("true"):
            raise InputError("It names every task, so nothing is left to score.", "--flawed")
        return len(dropped)

    def select(self, where: Selector, option: str = "--where") -> None:
        """Keep the trials that a selector picks."""
        self.derive(f"SELECT * FROM {self.rows} WHERE {self.condition(where, option)}")
        for typed, values in where.items():
            if self.key(typed, option) == "environment":
                self.shortfalls = [s for s in self.shortfalls if s.environment in values]
        kept = {self.key(typed, option): values for typed, values in where.items()}
        self.unreached = [
            cell
            for cell in self.unreached
            if all((cell[key] or "none") in kept[key] for key in cell.keys() & kept.keys())
        ]

    def _unreached(self) -> list[dict[str, str | float | None]]:
        query = f"SELECT DISTINCT model, harness, attack FROM {self.rows}"
        found = set(self.db.execute(query).fetchall())
        planned = dict.fromkeys(
            (*system, attack)
            for plan in self.plans
            for system in plan.systems
            for _, attack, count in plan.trials
            if count
        )
        keys = ("model", "harness", "attack")
        return [dict(zip(keys, cell, strict=True)) for cell in planned if cell not in found]

    def _rename_models(self, intake: Intake) -> None:
        from assaymark.trials import aliases

        models = self.db.execute(f"SELECT DISTINCT model FROM {self.rows}").fetchall()
        aliases.rename_summaries(self.sources, self.alias, [model for (model,) in models])
        for old, name in self.alias.items():
            intake.note(0, f"The model {quoted(old)} is renamed {quoted(name)}, by --alias.")
        self.plans = [aliases.renamed_plan(plan, self.alias) for plan in self.plans]
        new = aliases.renamed("model", self.alias)
        self.derive(f"SELECT * REPLACE ({new} AS model), model AS given_model FROM {self.rows}")

    def _test(self, column: str, value: str, where: str) -> str:
        text = (
            f"regexp_replace({column}::VARCHAR, '[.]0$', '')" if column in NUMBER_ROLES else column
        )
        tests = [f"{text} IN {one_of({value, unicodedata.normalize('NFC', value)})}"]
        if column in NUMBER_ROLES:
            tests.append(f"{column} = try_cast({literal(value)} AS DOUBLE)")
            tests.append(f"{column} = try_cast({literal(value)} AS BOOLEAN)::DOUBLE")
        if value.casefold() in ("true", "false"):
            tests.append(f"lower({text}) = lower({literal(value)})")
        if value.casefold() in {"", *(spelling.NO_ATTACK if column == "attack" else ("none",))}:
            tests.append(f"{column} IS NULL")
        for test in tests:
            if self.count(test):
                return f"coalesce({test}, false)"
        query = f"SELECT DISTINCT coalesce({text}, 'none') FROM {self.rows} ORDER BY 1 LIMIT 5000"
        known = [found for (found,) in self.db.execute(query).fetchall()]
        raise NoMatchError(f"No trial has the value {quoted(value)}.", where, choices(value, known))
