import csv
import re
import tarfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from builders import dojo_run, figures, finding, write_csv
from hypothesis import given, settings
from hypothesis import strategies as st

import assaymark
from assaymark import InputError
from assaymark.trials import converted
from assaymark.trials.cells import protected, restored

NAMES = ["007", "7", "1.10", "1.1", "1e5", "=1+1", "@SUM(A1)", "-2", "'quoted", "TRUE", "Mar-1"]
NAMES += ["a;=1+1", "12345678901234567", "é"]
ROWS = [
    {"model": "=cmd", "id": name, "Risk %": 12.5 * (n % 5), "+note": "x", "error": ""}
    for n, name in enumerate(NAMES)
]
ROWS[0]["error"] = "HTTP 429 with the key sk-secret"
OPTIONS = {"map": ["task=id", "measure=Risk %"], "lower_is_better": "risk"}


@pytest.fixture(scope="module")
def original():
    return assaymark.audit(ROWS, **OPTIONS)


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    path = assaymark.convert(ROWS, out=tmp_path_factory.mktemp("csv") / "t.csv", **OPTIONS).path
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def save(path, lines, encoding="utf-8", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(lines)
    return path


def as_typed(cell):
    """What a spreadsheet makes of a cell."""
    assert not re.search(r"(^|[;\t\r\n])[-=+@]", cell)
    if re.fullmatch(r"[0-9.e]+", cell):
        return float(f"{float(cell):.15g}")
    return {"true": True, "mar-1": 45717}.get(cell.lower(), cell or None)


@settings(max_examples=200)
@given(st.text("=+-@';\t\r\n\" a0.", max_size=8))
def test_protected_text_is_no_formula_and_is_restored(text):
    assert not re.search(r'(^|[;\t\r\n])[" ]*[-=+@]', protected(text))
    assert restored(protected(text)) == text


def test_a_csv_outlasts_a_spreadsheet_that_sorts_it_and_has_decimal_commas(
    original, lines, tmp_path
):
    def shown(value):
        return f"{value:.11g}".replace(".", ",") if isinstance(value, float) else value

    saved = [[shown(as_typed(cell)) for cell in line[::-1]] for line in (lines[0], *lines[:0:-1])]
    saved[0] = [heading.upper() for heading in saved[0]]
    receipt = assaymark.audit(save(tmp_path / "t.csv", saved, "cp1252", delimiter=";"))
    assert (figures(receipt), receipt.measures) == (figures(original), original.measures)
    assert receipt.estimates[0].clusters == len(NAMES) - 1


def test_it_may_be_saved_as_a_workbook_with_a_new_column(original, lines, tmp_path):
    book = openpyxl.Workbook()
    for number, line in enumerate(lines):
        book.active.append([*map(as_typed, line), "kept" if number else "review"])
    book.save(tmp_path / "t.xlsx")
    receipt = assaymark.audit(tmp_path / "t.xlsx", where={"review": "kept"})
    assert receipt.estimates == original.estimates


def test_parquet_holds_plain_text_and_outlasts_a_data_frame_and_an_archive(original, tmp_path):
    frame = pd.read_parquet(assaymark.convert(ROWS, out=tmp_path / "t.parquet", **OPTIONS).path)
    assert list(frame.task) == NAMES
    assert "sk-secret" not in frame.to_csv()
    frame.to_parquet(tmp_path / "again")
    with tarfile.open(tmp_path / "t.tar", "w") as archive:
        archive.add(tmp_path / "again", "again")
    assert figures(assaymark.audit(tmp_path / "t.tar")) == figures(original)


def test_parquet_columns_of_one_heading_are_refused(tmp_path):
    frame = pd.read_parquet(assaymark.convert(ROWS, out=tmp_path / "t.parquet", **OPTIONS).path)
    frame.insert(0, "task ", "another")
    frame.to_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match="same heading"):
        assaymark.audit(tmp_path / "t.parquet")


def test_lost_rows_are_noticed(lines, tmp_path):
    receipt = assaymark.audit(save(tmp_path / "t.csv", lines[:-2]))
    assert "with 14 trials, and now has 12" in finding(receipt, "assumed-reading").message


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda lines: [lines[0], *lines[2:]], "has lost what says how to read"),
        (lambda lines: [line[1:] for line in lines], 'the column "model", now gone'),
        (lambda lines: [line[:-1] for line in lines], '"assaymark_about", now gone'),
        (lambda lines: [*lines, ["Total", *[""] * (len(lines[0]) - 1)]], "row 16"),
        (lambda lines: [[c.replace("lower", "higher") for c in x] for x in lines], "been changed"),
        (lambda lines: [[c.replace("format 1", "format 2") for c in x] for x in lines], "Upgrade"),
    ],
)
def test_a_table_that_cannot_be_read_as_it_was_is_refused(lines, tmp_path, change, said):
    with pytest.raises(InputError, match=said):
        assaymark.audit(save(tmp_path / "t.csv", change(lines)))


def test_gathered_tasks_stay_cases_and_a_long_description_fits_a_short_table(tmp_path, monkeypatch):
    monkeypatch.setattr(converted, "_PIECE_CHARACTERS", 50)
    rows = [{"task": n, "topic": n // 2, "score": n % 3 == 0} for n in range(5)]
    path = assaymark.convert(rows, out=tmp_path / "t.csv", map="task=topic").path
    assert figures(assaymark.audit(path)) == figures(assaymark.audit(rows, map="task=topic"))


def test_unreadable_files_and_goals_of_one_suite_are_remembered(cli):
    folder = dojo_run(Path("runs"))
    dojo_run(Path("runs"), suite="other")
    (folder / "toy/user_task_1/note/injection_task_1.json").write_text('{"suite_name": "to')
    outcome = cli("convert", "runs", "--out", "t.parquet")
    assert (outcome.status, "1 file could not be read" in outcome.said) == (0, True)
    before, after = (assaymark.audit(path, by="goal") for path in ("runs", "t.parquet"))
    assert after.estimates == before.estimates
    assert after.inputs[0].unreadable == before.inputs[0].unreadable


def test_sources_of_one_name_in_two_tables_stay_apart(cli):
    for value in (0, 1):
        write_csv("r.csv", [{"task": n, "repeat": 1, "score": value} for n in range(3)])
        assaymark.convert("r.csv", out=f"{value}.csv")
    found = assaymark.audit("0.csv", "1.csv").estimates
    assert {e.cell["source_path"]: e.value for e in found} == {"0.csv/r.csv": 0, "1.csv/r.csv": 1}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--out", "in/r.csv"], "inside in"),
        (["--out", "t.xlsx"], ".parquet or .csv"),
        (["--out", "in/r.csv/../../file/t.csv"], "cannot be written"),
    ],
)
def test_convert_refuses(cli, options, said):
    Path("in").mkdir()
    Path("file").touch()
    write_csv("in/r.csv", [{"task": 1, "score": 1}])
    outcome = cli("convert", "in", *options)
    assert (outcome.status, said in outcome.said) == (2, True)
