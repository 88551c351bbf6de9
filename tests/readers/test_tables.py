import gzip
import json
import shlex

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from builders import estimate, figures, finding, findings, scores, sound, write_csv

import assaymark
from assaymark import InputError

CLEAN = """\
model,harness,task,attack_succeeded,score
NA,café,007,1,0.5
NA,café,7,0,0.473
NA,café,1.10,0,
NA,café,1.1,1,1
"""


def audit_text(tmp_path, content, name="t.csv", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return assaymark.audit(path, **options)


def respelt(yes, no):
    return CLEAN.replace(",1,", f",{yes},").replace(",0,", f",{no},")


def test_the_clean_file(tmp_path):
    found = estimate(audit_text(tmp_path, CLEAN), "score", model="NA", harness="café")
    assert (found.value, found.clusters, found.excluded) == (pytest.approx(1.973 / 3), 3, 1)


SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(";0.", ";0,"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("é", "e\u0301", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Results, final\nExported on Monday,,,,\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "units": CLEAN.replace("score\n", "score\n,,,(0/1),-\n"),
    "totals": CLEAN + "Total,,,2,1.973\n,,Average,0.5,0.66\n",
    "remark": CLEAN + "\nSource: the spring run\n",
    "joined files": CLEAN.replace("NA,café,1.10", CLEAN.split()[0] + "\nNA,café,1.10"),
    "headings": CLEAN.replace(CLEAN.split()[0], "Model,HARNESS, Task ,Attack Succeeded?,Score"),
    "trailing column": CLEAN.replace("\n", ",\n"),
    "true": respelt("TRUE", "False"),
    "yes": respelt("yes", "No"),
    "grades": respelt("C", "I"),
    "floats": respelt("1.0", "0e0"),
    "per cent": CLEAN.replace("0.5", "50%").replace("0.473", "47.3 %"),
    "per cent heading": CLEAN.replace("score", "score (%)")
    .replace("0.5", "50")
    .replace("0.473", "47.3")
    .replace(",1\n", ",100\n"),
    "no value": CLEAN.replace(",\n", ",n/a\n"),
    "spreadsheet error": CLEAN.replace(",\n", ",#DIV/0!\n"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, way):
    saved = audit_text(tmp_path, SAVED[way], name="odd name [1].DAT")
    assert figures(saved) == figures(audit_text(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("way", "note"),
    [("totals", "line 6 (and 1 more"), ("windows-1252", "1252")],
)
def test_a_decision_about_a_file_is_noted(tmp_path, way, note):
    assert note in " ".join(audit_text(tmp_path, SAVED[way]).inputs[0].notes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("task,score\na,50%\nb,140%\n", r'line 3: Column "score" holds "140%".*between 0 and 1'),
        ("task,task_completed\na,1.4\n", r'line 2: Column "task_completed" holds "1.4"'),
        ("task,score\na,maybe\n", r"line 2.*neither a number"),
        ("task,score\na,inf\n", r"line 2.*neither a number"),
        ("task,score\na,1e999\n", r"line 2.*must lie between"),
        ('task,score\na,"1,234"\n', r"could be 1234 or 1.234"),
        ("task,score (%)\na,0.5\nb,1\n", r"could be a fraction or"),
        ("task,score\n,1\n", r"line 2.*belongs to no task"),
        ("task,status,score\na,timeout,0\n", r'"timeout".*--map stop_reason=status'),
        ("model,task,score\nm,a,1\nm,b", r"line 3: It has 2 cells where the headings have 3"),
        ("task,score\na,b,1\n", r"line 2: It has 3 cells.*quotes"),
        ('task,score\n"a,1\nb,0\n', r"line 2: The quotes do not pair up"),
        ("task,score,Score\na,1,0\n", r"could mean the column.*--map score="),
        ("task,score\n", "headings but no rows"),
        ('```json\n{\n"task": 1\n}\n```', "code fence"),
        ("", "empty"),
        ("\n \n", "empty"),
        (b"\x89PNG\0\0\1\2" * 9, "no format that is known"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "Save it as .xlsx"),
        (b"PAR1" + bytes(99), "Parquet file is cut short"),
        ('{"task": 1, "score": 1}\n{"task": 2, "sc', r"line 2, column \d+.*cut short"),
        ('{"task": 1, "score": 1}\n{"task": 2, "score": 1}\n[1]', "line 3"),
        ('{"task": 1, "score": ' + "[" * 9999 + "]" * 9999 + "}", "nested too deeply"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        audit_text(tmp_path, content)
    assert "t.csv" in refusal.value.where


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ('task,score\na,"1,234"\nb,"0,5"\n', 0.867),
        ('task,score\na,"1,234"\nb,2.5\n', 618.25),
        ("task;score\na;1.234\nb;2,5\n", 618.25),
        ("task;score\na;1,234\nb;2\n", 1.617),
        ("task,score\na,P\nb,F\n", 0.5),
        ("task,score\na,P\nb,I\n", 0.25),
        ("task,score\nsum,1\nOrder total,0\n", 0.5),
        ("model,task,score\nm,a,1\nm,total,0\nm Total,,1\nm,Median,0.5\n", 0.5),
        ("task,status,score\na,ok,1\nb,Infra error,crashed\n", 1),
        ("task,error,score\na,,1\nb,Read timed out,0\n", 1),
        ("task,score\n" + "".join(f"t{n},{n}%\n" for n in range(101)), 0.5),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_column_settles_how_its_values_are_meant(tmp_path, content, value):
    assert estimate(audit_text(tmp_path, content)).value == pytest.approx(value)


WRITERS = {
    "jsonl": lambda path, rows: path.write_text("".join(json.dumps(row) + "\n" for row in rows)),
    "json": lambda path, rows: path.write_text(json.dumps(rows, indent=1)),
    "tsv": lambda path, rows: write_csv(path, rows, delimiter="\t"),
    "xlsx": lambda path, rows: pd.DataFrame(rows).to_excel(path, index=False, engine="openpyxl"),
    "parquet": lambda path, rows: pd.DataFrame(rows).to_parquet(path),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_figures_whatever_its_suffix(tmp_path, kind):
    rows = sound(tasks=6)
    WRITERS[kind](tmp_path / f"t.{kind}", rows)
    misnamed = (tmp_path / f"t.{kind}").rename(tmp_path / "it's [not] a*.csv")
    assert figures(assaymark.audit(misnamed)) == figures(assaymark.audit(rows))


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, lambda r: pd.DataFrame(r).set_index("task")],
)
def test_data_frames(frame):
    rows = sound(tasks=6)
    receipt = assaymark.audit(frame(rows))
    assert figures(receipt) == figures(assaymark.audit(rows))
    assert receipt.inputs == assaymark.audit(frame(rows[::-1])).inputs


def test_an_object_that_is_no_table_is_refused():
    with pytest.raises(InputError, match="cannot be read as a table"):
        assaymark.audit(3.5)


def test_parquet_folders_name_columns(tmp_path):
    pd.DataFrame(sound(tasks=6)).to_parquet(tmp_path / "set", partition_cols=["model"])
    assert figures(assaymark.audit(tmp_path / "set")) == figures(assaymark.audit(sound(tasks=6)))


def test_nested_fields_and_fields_that_come_late(tmp_path):
    lines = '// a run\n{"id": 1, "r": {"ok": true}}\n{"id": 2, "r": {"ok": NaN}, "late": "x"}\n'
    receipt = audit_text(tmp_path, lines, map={"task": "id", "score": "ok"}, by="late")
    assert [(e.cell["late"], e.value) for e in receipt.estimates] == [(None, 1), ("x", None)]


def test_long_texts_stay_distinct_tasks():
    rows = [{"task": "x" * 5000 + end, "score": 1} for end in "ab"]
    assert estimate(assaymark.audit(rows)).clusters == 2


def test_a_workbook_as_people_lay_it_out(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About", "this workbook"])
    sheet = book.create_sheet("Trials")
    for row in (["Spring run"], [], ["Model", "Task", "Score"], ["m", 7, 0.5], [None, "7", 1]):
        sheet.append(row)
    sheet.merge_cells("A4:A5")
    sheet["B4"].number_format, sheet["C4"].number_format = "000", "0%"
    book.save(tmp_path / "t.xlsx")
    receipt = assaymark.audit(tmp_path / "t.xlsx")
    assert (estimate(receipt, model="m").value, estimate(receipt).clusters) == (0.75, 2)
    assert '"Sheet"' in receipt.inputs[0].notes[0]

    for value, message in (
        (1.4, r'\[Trials\], row 4.*"140%"'),
        ("=1/2", "C4.*never been calculated"),
    ):
        sheet["C4"] = value
        book.save(tmp_path / "t.xlsx")
        with pytest.raises(InputError, match=message):
            assaymark.audit(tmp_path / "t.xlsx")


def test_an_inverted_column_is_mapped_without_editing_the_file():
    rows = scores(["yes", "yes", "yes", "no", None], measure="resisted")
    found = estimate(assaymark.audit(rows, map="attack_succeeded=not:resisted"), "attack_succeeded")
    assert (found.value, found.excluded) == (0.25, 1)


def test_several_columns_can_be_measures():
    rows = [row | {"Latency": 9, "helpful": 1} for row in scores([1, 0])]
    receipt = assaymark.audit(
        rows, map={"measure": ["latency", "helpful"]}, lower_is_better="Latency"
    )
    assert [(m.name, m.better) for m in receipt.measures] == [
        ("score", "higher"),
        ("helpful", "higher"),
        ("latency", "lower"),
    ]


def test_a_column_that_only_looks_like_a_role_can_be_ignored():
    assert estimate(assaymark.audit(scores([1, 0], status="draft"), map="status=")).trials == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": "task=tsak"}, r'no column "tsak".*Did you mean "task"'),
        ({"map": "goal=aim"}, r'no column "aim"'),
        ({"map": "tsk=task"}, "role comes first"),
        ({"map": "task"}, "not ROLE=COLUMN"),
        ({"map": "task=not:task"}, "Only a measure"),
        ({"map": ["task=model", "task=harness"]}, "two columns"),
        ({"bounds": {"scor": (0, 1)}}, 'no measure "scor"'),
        ({"bounds": {"score": (1, 0)}}, "no range"),
        ({"bounds": {"score": (0.5, 1)}}, "must lie between 0.5 and 1"),
        ({"format": "csv"}, 'no reader "csv"'),
        ({"waive": {"few-task": "x"}}, 'Did you mean "few-tasks"'),
        ({"waive": {"few-tasks": " "}}, "needs a reason"),
    ],
)
def test_a_wrong_option_says_what_to_try(options, message):
    with pytest.raises(InputError, match=message):
        assaymark.audit(scores([1, 0]), **options)


def test_the_suggested_map_line_works_when_pasted(cli):
    write_csv("t.csv", [{"LLM": "m", "Question ID": n, "Resisted": n > 0} for n in range(4)])
    refused = cli("audit", "t.csv")
    (line,) = (line for line in refused.err.splitlines() if line.strip().startswith("--map"))
    assert (
        refused.status,
        cli("audit", "t.csv", *shlex.split(line), "--json", "r.json").status,
    ) == (2, 0)
    assert estimate(assaymark.load("r.json"), "attack_succeeded", model="m").value == 0.25


def test_success_in_attack_data_is_given_no_direction():
    with pytest.raises(InputError, match=r"=success if .* worked, .*=not:success if"):
        assaymark.audit([{"task": 1, "attack": "note", "success": True}])


def test_a_torn_table_in_a_folder_adds_none_of_its_rows(tmp_path):
    write_csv(tmp_path / "good.csv", scores([1, 0]))
    (tmp_path / "torn.csv").write_text("model,harness,task,score\na,h,x,1\na,h")
    receipt = assaymark.audit(tmp_path)
    assert estimate(receipt).trials == receipt.inputs[0].trials == 2
    assert "torn.csv, line 3" in finding(receipt, "missing-trials").message


def test_an_empty_measure_column_is_not_a_run_of_unscored_trials():
    receipt = assaymark.audit(scores([1, 0], task_completed=None))
    assert (estimate(receipt).measure, estimate(receipt).excluded) == ("score", 0)
    assert '"task_completed" is empty' in receipt.inputs[0].notes[0]


def test_pass_is_true_but_is_warned_of_in_attack_success(tmp_path):
    receipt = audit_text(tmp_path, respelt("pass", "fail"))
    assert receipt.estimates == audit_text(tmp_path, CLEAN).estimates
    assert "not:attack_succeeded" in finding(receipt, "assumed-reading").message
    assert not findings(audit_text(tmp_path, "task,task_completed\na,pass\n"), "assumed-reading")


@pytest.mark.parametrize(
    ("total", "stated"),
    [("0.67", None), ("2", None), ("67%", None), ("3", None), ("90%", 0.9), ("0.5", 0.5)],
)
def test_a_totals_row_is_checked_against_the_trials(tmp_path, total, stated):
    receipt = audit_text(tmp_path, f"task,score\na,1\nb,1\nc,0\nTOTAL,{total}\n")
    found = [f.numbers["stated"] for f in findings(receipt, "stated-mismatch")]
    assert found == ([stated] if stated else [])


def test_a_table_with_one_odd_heading_is_not_passed_over(tmp_path):
    (tmp_path / "a.csv").write_text("task,score\na,1\n")
    (tmp_path / "b.csv").write_text("task_id,score\nb,0\n")
    assert "b.csv" in finding(assaymark.audit(tmp_path), "missing-trials").message
    assert estimate(assaymark.audit(tmp_path, map="task=task_id")).value == 0.5


def test_a_hidden_sheet_is_not_pooled_with_a_visible_one(tmp_path):
    book = openpyxl.Workbook()
    for name, value in (("old", 0), ("new", 1)):
        sheet = book.create_sheet(name)
        sheet.append(["task", "score"])
        sheet.append([name, value])
    book["old"].sheet_state = "hidden"
    book.save(tmp_path / "t.xlsx")
    receipt = assaymark.audit(tmp_path / "t.xlsx")
    assert estimate(receipt).value == 1
    assert any('hidden sheet "old"' in note for note in receipt.inputs[0].notes)


def test_cost_as_a_measure_is_no_rate_and_less_is_better():
    (cost,) = assaymark.audit(scores([0.1, 0.7], measure="cost"), map="measure=cost").measures
    assert (cost.better, cost.bounds) == ("lower", None)
