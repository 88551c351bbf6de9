"""A large file, whose regular lines the database reads, gives what it would give row by row."""

import json
from itertools import product
from pathlib import Path

import pytest

from assaymark.core.errors import InputError
from assaymark.readers.inputs import read_inputs
from assaymark.readers.plain import read_plain
from assaymark.readers.tables import bulk, records
from assaymark.trials.intake import Intake, Sheet
from assaymark.trials.mapping import ColumnMap
from assaymark.trials.sql import database

ROWS = [f"t{n},m,{n % 2},x" for n in range(70)]
CELLS = [
    *("", "é", "e\u0301", "\xa0a", "a\u3000", " a ", "a b", "\ta", "a\x1e", "\ufeffa", "x" * 501),
    *('"a"', '""', '"a,b"', '"a""b"', '""""', '"""a"",b"', '",,"', ' "a,b"', '" a"', 'a"b', "a\\u"),
    *('"a\nt1,m,1,x\nb"', "Total", "mean", "task", "# a", "a b c"),
]
LINES = ["", ",,,", "task,model,score,note", "a remark here,,,", "t,m,1,x,", "Total,,35,"]
RECORDS = [json.dumps({"task": f"t{n}", "score": n % 2, "in": {"a/b": "x"}}) for n in range(70)]
VALUES = [
    *("null", "true", "-0", "0.0", "-0.0", "1.50", "1e3", "0.0001", "0.00001", "1e-05", "NaN"),
    *("0.1234567890123456789", "123456789012345.678", "12345678901234567890123", "[1,2]", "{}"),
    r'"a,\""',
    *(
        '""',
        '" a"',
        '"a b"',
        '"é"',
        '"e\u0301"',
        r'"e\u0301"',
        r'"\u00e9"',
        r'"\u00a0a"',
        '"a,\\""',
    ),
    *(r'"\ud83d"', r'"\na\t"', r'"\u2126"', r'"a\u2126b"', f'"{"x" * 501}"', '{"c":1}'),
]
OBJECTS = ["", "# a", '{"task":"a"}', '{"score":1,"task":"a"}', '{"task":"a","task":"b","new":1}']


def read(paths: list[Path], least_bytes: int) -> tuple[object, bool]:
    """Give every cell and note, or the refusal, and whether the database read any line."""
    with pytest.MonkeyPatch.context() as patch, database() as db:
        patch.setattr(bulk, "LEAST_BYTES", least_bytes)
        patch.setattr(records, "SAMPLED", 5)
        intake = Intake(db, ColumnMap())
        try:
            read_inputs(list(map(str, paths)), intake, only="table")
        except InputError as error:
            return str(error), False
        (sheet,) = intake.sheets()
        cells = ", ".join(column.as_text() for column in sheet.columns.values())
        rows = db.execute(f"SELECT source, line, {cells} FROM {sheet.relation} ORDER BY 1, 2")
        found = [*sheet.columns], rows.fetchall(), intake.sources, intake.notes, intake.totals
        return found, sheet.in_place


def test_a_table_with_no_tasks(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    odd = [line for c in CELLS for line in (f"{c},m,1,x", f",{c},1,{c}")] + LINES
    mixed = [line for one in odd for line in (one, *ROWS[:2])]
    (path := tmp_path / "a.csv").write_text("\n".join(["task,model,score,note", *ROWS, *mixed]))
    by_row, added, add = read_plain([str(path)], ()), [], Sheet.add_table
    monkeypatch.setattr(bulk, "LEAST_BYTES", 0)
    monkeypatch.setattr(Sheet, "add_table", lambda *given: added.append(add(*given)))
    assert read_plain([str(path)], ()) == by_row
    assert added


def assert_alike(path: Path, lines: list[str], ending: str = "\n") -> None:
    path.write_bytes(ending.join(lines).encode())
    found, in_bulk = read([path], 0)
    assert in_bulk
    assert found == read([path], 10**9)[0]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_every_odd_cell_and_line_of_csv(tmp_path: Path, ending: str) -> None:
    odd = [line for c in CELLS for line in (f"{c},m,1,x", f"t,{c},1,{c}")] + LINES
    mixed = [line.replace("\n", ending) for one in odd for line in (one, *ROWS[:2])]
    lines = ["\ufeffResults", "", "task,model,score,note", *ROWS, *mixed, *LINES]
    assert_alike(tmp_path / "a[1].csv", lines, ending)


def test_every_odd_value_and_line_of_json(tmp_path: Path) -> None:
    odd = [f'{{"task":{v},"score":1,"in":{{"a/b":{v}}}}}' for v in VALUES] + OBJECTS
    mixed = [line for one in odd for line in (one, *RECORDS[:2])]
    assert_alike(tmp_path / "a.jsonl", [*RECORDS, *mixed])


def test_every_short_quoted_cell(tmp_path: Path) -> None:
    texts = ["".join(letters) for letters in product(["", *'a," '], repeat=3)]
    cells = ['"' + text.replace('"', '""') + '"' for text in texts]
    rows = [f'{a},"m",1,{b}' for a, b in zip(cells, reversed(cells), strict=True)]
    assert_alike(tmp_path / "a.csv", ["task,model,score,n", *ROWS * 2, *rows])


@pytest.mark.parametrize(
    ("head", "rows", "last"),
    [
        *(("task,model,score,note", ROWS, last) for last in (b"t,m", b't,"m" ,1,x', b't,m,1,"x')),
        *(("task,model,score,note", ROWS, last) for last in (b"t\xe9,m,1,x", b"t,m,1,x\rt,m,0,x")),
        *((RECORDS[0], RECORDS, last) for last in (b'{"task":"a",}', b'{"task":"a', b"[1]")),
    ],
)
def test_a_fault_is_told_alike(tmp_path: Path, head: str, rows: list[str], last: bytes) -> None:
    path = tmp_path / "a"
    path.write_bytes("\n".join([head, *rows, ""]).encode() + last + f"\n{rows[0]}\n".encode())
    assert read([path], 0)[0] == read([path], 10**9)[0]


def test_large_and_small_files_make_one_table(tmp_path: Path) -> None:
    paths = [tmp_path / name for name in "abc"]
    for path, rows in zip(paths, (ROWS, ROWS[:3], ROWS[::-1]), strict=True):
        path.write_text("\n".join(["task,model,score,note", *rows]))
    assert read(paths, 100) == (read(paths, 10**9)[0], True)
