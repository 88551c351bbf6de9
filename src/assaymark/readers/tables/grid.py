"""A grid of cells as people lay it out: find the headings, and pass over titles and totals."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from assaymark.core.errors import InputError
from assaymark.core.text import column_key, counted, quoted
from assaymark.trials.intake import Intake
from assaymark.trials.schema import Layout, Total
from assaymark.trials.sql import literal
from assaymark.trials.suggest import NoTrialsError

Row = tuple[int, list[str]]

HEADING_ROWS = 50
_WIDEST = 20_000  # Past any spreadsheet and the limit on columns, so no more need be looked at.
# These could be the names of tasks too, so the rest of the row has to agree.
_WHOLE = r"(grand )?totals?|gesamt|summe|average|avg|mean|overall|sum|(pass |success )?rate"
_SUMMARY = re.compile(
    rf"(?P<whole>{_WHOLE})[.:]?|(.+ total|sub-? ?total|median|min|max|count|std?|stdev|sd)[.:]?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"|\(.*\)|\[.*\]|[-%$]|usd|eur|m?s|sec|seconds|tokens|count", re.IGNORECASE)
_DECORATION = ("#", "```")


def heading_merit(cells: Sequence[str], known: set[str]) -> tuple[int, int]:
    """Rate a row as the headings: by the roles it names, then by how many cells it fills."""
    filled = [cell for cell in cells[:_WIDEST] if cell.strip()]
    named = len({column_key(cell[:200]) for cell in filled} & known)
    return (named, len(filled)) if named >= 2 else (0, len(filled))


def read_grid(rows: Iterator[Row], path: str, intake: Intake, layout: Layout) -> None:
    """Add the trials in a grid, whose rows come with their numbers."""
    grid = Grid(rows, path, intake, layout)
    for number, cells in rows:
        grid.add(number, cells)
    grid.finish()


def _names(headings: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = heading or f"column {number}"
        names[f"{name} (column {number})" if name in names else name] = None
    return list(names)


class Grid:
    """Finds the headings among the first rows, which it takes, and is then given the others."""

    def __init__(self, rows: Iterator[Row], path: str, intake: Intake, layout: Layout) -> None:
        top = list(islice(rows, HEADING_ROWS))
        known = intake.mapping.known_keys()
        merits = [heading_merit(cells, known) for _, cells in top]
        if max(merits, default=(0, 0)) == (0, 0):
            raise NoTrialsError("It is empty.", path, "Check that the export finished.")
        at = merits.index(max(merits))
        if not merits[at][0]:  # Unfamiliar headings: take the first row that is more than a title.
            at = next(n for n, (_, filled) in enumerate(merits) if filled > 0.6 * merits[at][1])
        self._headings = headings = [cell.strip() for cell in top[at][1][:_WIDEST]]
        self.names = _names(headings)
        roles = intake.require(self.names, path)
        self.source = intake.source(path)
        self.sheet = intake.sheet(layout, tuple(self.names))
        self.sheet.declare(self.names, self.source)

        self._intake = intake
        self._needed = max(number for number, heading in enumerate(headings, 1) if heading)
        self._place = f"{path}, {layout.row_word}"
        position = {name: number for number, name in enumerate(self.names)}
        self._task = position.get(roles.columns.get("task", ""))
        system = [roles.columns.get(role, "") for role in ("model", "environment")]
        self._system = [position[name] for name in system if name in position]
        self._totals: list[list[str]] = []
        self._passed: dict[str, list[int]] = {}
        self._after_gap = self._started = False
        for number, cells in top[:at]:
            if len(cells) == len(headings) and all(cells) and heading_merit(cells, known)[0] == 0:
                self._pass_over(number, "it stands above the headings")
        for number, cells in top[at + 1 :]:
            self.add(number, cells)

    def add(self, number: int, raw: list[str], *, after_trial: bool = False) -> None:
        """Add a row if it is a trial. `after_trial` says that one was left out just before it."""
        width = len(self._headings)
        cells = [cell.strip() for cell in raw]
        filled = len(cells) - cells.count("")
        self._after_gap &= not after_trial
        if not filled or cells == self._headings:
            self._after_gap = True
        elif filled == 1 and cells[0].startswith(_DECORATION):
            return
        elif filled == 1 and cells[0] and self._is_remark(cells):
            self._pass_over(number, "it is a remark")
        elif not self._started and all(_UNIT.fullmatch(cell) for cell in cells):
            self._pass_over(number, "it gives units")
        elif self._is_total(cells):
            self._pass_over(number, "it sums up others")
        elif len(cells) < self._needed or any(cells[width:]):
            raise self._ragged(number, cells)
        else:
            self._after_gap, self._started = False, True
            self.sheet.add_in_order(cells[:width], self.source, number)

    def surely_trial(self) -> str | None:
        """Write the SQL for later rows of full width that `add` would take without a question."""
        at = self._task or 0  # The cell that would hold the word "total".
        others = [f"c{n}" for n in range(len(self.names)) if n != at]
        if not (self._started and others):
            return None
        return (
            f"c{at} <> {literal(self._headings[at])} "
            f"AND NOT regexp_full_match(c{at}, {literal(_SUMMARY.pattern)}, 'i') "
            f"AND coalesce({', '.join(others)}) IS NOT NULL"
        )

    def finish(self) -> None:
        """Say what was passed over, and refuse a grid with no trials."""
        intake, source = self._intake, self.source
        if not intake.sources[source].rows:
            path = intake.sources[source].path
            raise InputError(
                "It has headings but no rows.", path, "Check that the export finished."
            )
        if len(self._totals) == 1:  # Several could be for parts of the table.
            cells = zip(self.names, self._totals[0], strict=False)
            intake.totals += [Total(source, *cell) for cell in cells]
        for why, numbers in self._passed.items():
            others = f" (and {len(numbers) - 1:,} more like it)" if len(numbers) > 1 else ""
            intake.note(source, f"{self._place} {numbers[0]}{others} is no trial: {why}.")

    def _pass_over(self, number: int, why: str) -> None:
        self._passed.setdefault(why, []).append(number)

    def _is_remark(self, cells: list[str]) -> bool:
        """A lone cell below a gap, unless it could be a task whose result is blank."""
        return self._after_gap and (self._task != 0 or len(cells) == 1 or cells[0].count(" ") >= 2)

    def _is_total(self, cells: list[str]) -> bool:
        task = cells[self._task] if self._task is not None and self._task < len(cells) else ""
        label = task or next(filter(None, cells))
        found = _SUMMARY.fullmatch(label) if len(label) < 100 else None
        if found is None:
            return False
        systems = [cells[at] if at < len(cells) else "" for at in self._system]
        unnamed = bool(systems) and not any(systems)
        # A lone word counts if it is capitalised; "Order total" could well be a task.
        marked = label.split()[-1][0].isupper() or bool(found["whole"] and label[0].isupper())
        plain_total = not systems and label.rstrip(":") in ("total", "totals")
        if (task or self._task is None) and not (unnamed or marked or plain_total):
            return False
        if found["whole"] and all(system in ("", label) for system in systems):
            self._totals.append(cells)
        return True

    def _ragged(self, number: int, cells: list[str]) -> InputError:
        cause = (
            f"It has {counted(len(cells), 'cell')} where the headings have {self._needed}: "
            f"{quoted(', '.join(cells))}."
        )
        remedy = "If the file was cut short, copy it again; else add the missing separators."
        if len(cells) > self._needed:
            remedy = "Put quotes around a value that holds the separator, or add a heading."
        return InputError(cause, f"{self._place} {number}", remedy)
