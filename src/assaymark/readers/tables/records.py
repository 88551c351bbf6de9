"""JSON Lines, or one JSON array: an object for each trial, with nested fields as dotted names."""

import re
from collections.abc import Iterable
from typing import Any

from assaymark.readers.documents import decode, flattened, is_json_lines, too_deep
from assaymark.readers.files import File
from assaymark.readers.json_lines import records
from assaymark.readers.tables.lines import Lines
from assaymark.trials.intake import MAX_COLUMNS, Intake
from assaymark.trials.schema import Layout
from assaymark.trials.suggest import NoTrialsError

Record = tuple[int, dict[str, Any]]

_FENCE = rb"(?:(?:```|#|//)[^\r\n]*[\r\n]\s*+)*"
_ARRAY = re.compile(rb"\[\s*[{\]]")
_ONE_LINE = re.compile(_FENCE + rb'\{\s*"[^\r\n]*(\}\s*([{`]|$)|$)')


def holds_records(file: File) -> bool:
    """Tell JSON with one trial to an object from other text."""
    return is_json_lines(file) or bool(_ARRAY.match(file.start) or _ONE_LINE.match(file.start))


def read_records(file: File, intake: Intake) -> None:
    """Add the trials in a JSON Lines file or a JSON array."""
    if _ARRAY.match(file.start):
        items = decode(file.read(), list[dict[str, Any]], file.path)
        add_records(enumerate(items, 1), file.path, intake, "item")
    else:
        lines = Lines(file)
        add_records(records(file, dict[str, Any], lines), file.path, intake, "line")
        lines.note_encoding(intake)


def add_records(numbered: Iterable[Record], path: str, intake: Intake, row_word: str) -> None:
    """Add numbered records, whose fields may differ."""
    source = intake.source(path)
    names: dict[str, Any] = {}
    sheet = None
    for number, record in numbered:
        try:
            values = flattened(record)
        except RecursionError:
            raise too_deep(f"{path}, {row_word} {number}") from None
        if len(values) > MAX_COLUMNS:
            raise NoTrialsError("It is one large object, not an object for each trial.", path)
        sheet = sheet or intake.sheet(Layout(row_word=row_word), frozenset(values))
        sheet.add(values, source, number)
        names |= values
    if not names:
        raise NoTrialsError("It holds no records.", path, "Check that the export finished.")
    intake.require(list(names), path)
