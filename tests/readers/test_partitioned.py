import os
import tempfile
from urllib.parse import quote

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builders import findings, sound
from msgspec.structs import replace

import assaymark
from assaymark import InputError
from assaymark.readers.inputs import read_inputs
from assaymark.readers.tables import parquet
from assaymark.trials import cases, duplicates, memory, sql
from assaymark.trials.intake import Intake
from assaymark.trials.mapping import ColumnMap
from assaymark.trials.sql import database, row
from assaymark.trials.table import TrialTable

ROWS = [{"task": f"t{n}", "score": n % 2} for n in range(4)]
MUCH_WORK = "CREATE TABLE big AS SELECT n, n * 7 AS m, hash(n) AS h FROM range(6e6::INT) AS r(n)"


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path)


def read(folder, columns="model, task, recorded0"):
    with database() as db:
        intake = Intake(db, ColumnMap([]))
        (report,) = read_inputs([str(folder)], intake)
        table = TrialTable(intake, {}, [])
        return report, db.execute(f"SELECT {columns} FROM {table.rows} ORDER BY ALL").fetchall()


@pytest.mark.parametrize("in_place", [False, True])
def test_parts_give_the_receipt_of_one_file(tmp_path, monkeypatch, in_place):
    if in_place:  # As with large parts, and with too many trials to sort in memory.
        monkeypatch.setattr(parquet, "_SMALL_PART", 0)
        monkeypatch.setattr(duplicates, "_BYTES_TO_SORT", 10**9)
    rows = sound(models=(("org/a b+c=100%", 0.1), ("café [*]", 0.5)), tasks=6, goals=2, repeats=2)
    rows.append(rows[0])
    write(tmp_path / "one.parquet", rows)
    parts = {}
    for number, given in enumerate(rows):
        trial = {key: value for key, value in given.items() if value is not None}
        model, attack = quote(trial.pop("model"), safe=""), trial.pop("attack", None)
        folder = f"model={model}/attack={attack or '__HIVE_DEFAULT_PARTITION__'}"
        if number % 3 == 0:  # Another writer, with other types and another order.
            trial |= {
                "repeat": float(trial["repeat"]),
                "task_completed": trial["task_completed"] > 0,
            }
            trial = {key.title(): value for key, value in reversed(trial.items())}
        parts.setdefault(f"{folder}/part-{number % 3}.parquet", []).append(trial)
    for name, trials in parts.items():
        write(tmp_path / "set" / name, trials)
    (tmp_path / "set/_SUCCESS").touch()
    for name in (".part-0.parquet.crc", "part-0.parquet.crc"):
        (tmp_path / "set" / name).write_bytes(b"crc\0\0\0\2\0\x91\x07")
    schema = pq.read_schema(tmp_path / "one.parquet")
    pq.write_metadata(schema, tmp_path / "set/_common_metadata")
    pq.write_table(schema.empty_table(), tmp_path / "set/part-9.parquet")

    one, many = assaymark.audit(tmp_path / "one.parquet"), assaymark.audit(tmp_path / "set")
    assert findings(one, "duplicate-trials")
    assert replace(many, inputs=[]) == replace(one, inputs=[])
    (given,) = many.inputs
    assert (given.files, given.unreadable, given.skipped) == (len(parts) + 1, [], [])


@pytest.mark.parametrize(
    "options",
    [{}, {"map": {"attack_succeeded": "not:hit"}}, {"map": {"measure": "hit"}}],
)
def test_truth_values_give_the_receipt_of_ones_and_zeros(tmp_path, options):
    receipts = []
    for kind in (bool, int):
        hits = [None if n == 5 else kind(n % 3 == 0) for n in range(24)]
        rows = [{"task": n % 8, "score": hit, "hit": hit} for n, hit in enumerate(hits)]
        write(tmp_path / "trials.parquet", rows)
        receipts.append(replace(assaymark.audit(tmp_path / "trials.parquet", **options), inputs=[]))
    assert receipts[0] == receipts[1]


def test_truth_values_are_held_to_the_bounds(tmp_path):
    write(tmp_path / "trials.parquet", [{"task": n, "score": n > 0} for n in range(4)])
    with pytest.raises(InputError, match="must lie between 1 and 5"):
        assaymark.audit(tmp_path / "trials.parquet", bounds={"score": (1, 5)})


def test_sums_do_without_digests_where_two_are_equal(monkeypatch):
    rows = sound(tasks=6, goals=2, repeats=2)
    usual = assaymark.audit(rows)
    asked = []

    def colliding(db, query):
        if "count(DISTINCT hash" in query and "= count(*)" in query:
            asked.append(query)
            return (False,)
        return row(db, query)

    monkeypatch.setattr(cases, "row", colliding)
    assert assaymark.audit(rows) == usual
    assert len(asked) == 2


def test_a_part_that_lacks_the_measure_is_unscored(tmp_path):
    write(tmp_path / "model=a/0.parquet", ROWS[:1])
    write(tmp_path / "model=b/0.parquet", [{"task": 7, "file_index": 3, "file_row_number": 5}])
    write(tmp_path / "model=c/0.parquet", [{"task": 8, "file_index": 3, "file_row_number": 5}])
    assert read(tmp_path)[1] == [("a", "t0", 0), ("b", "7", None), ("c", "8", None)]


def test_a_bad_value_is_found_by_part_and_row(tmp_path):
    for model, last in (("a", 1), ("b", 7), ("c", 1)):
        trials = [{"task": "x", "task_completed": 0}, {"task": "y", "task_completed": last}]
        write(tmp_path / f"model={model}/part-0.parquet", trials)
    with pytest.raises(InputError) as raised:
        read(tmp_path)
    assert raised.value.where == f"{tmp_path}/model=b/part-0.parquet, row 2"


def test_damaged_and_unfinished_parts_are_named(tmp_path):
    for name in ("model=a/0", "model=b/0", "_temporary/0/model=c/0"):
        write(tmp_path / name, ROWS)
    os.truncate(tmp_path / "model=b/0", 100)
    report, rows = read(tmp_path, "DISTINCT model")
    assert rows == [("a",)]
    lost = [error.where for error in report.unreadable]
    assert lost == [f"{tmp_path}/_temporary/0/model=c/0", f"{tmp_path}/model=b/0"]


def test_tables_and_plain_files_stay_apart(tmp_path):
    for name in ("x/part-0.parquet", "x/part-1.parquet", "y/k=1/a.parquet", "z.parquet"):
        write(tmp_path / name, ROWS)
    write(tmp_path / "prices/k=1/a.parquet", [{"price": 1}])
    report, rows = read(tmp_path, "DISTINCT path")
    assert rows == [(f"{tmp_path}/{name}",) for name in ("x", "y", "z.parquet")]
    assert list(report.skipped) == [f"{tmp_path}/prices"]


def test_a_table_with_a_log_is_refused(tmp_path):
    write(tmp_path / "model=a/part-0.parquet", ROWS)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta Lake table"):
        read(tmp_path)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder of a database that has the least memory."""
    monkeypatch.setenv(memory.VARIABLE, "100MB")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def test_work_beyond_memory_goes_to_a_folder_that_is_removed(scratch):
    with database() as db:
        db.execute(MUCH_WORK)
        assert any(path.is_file() for path in scratch.rglob("*"))
        assert row(db, "SELECT count(h), max(n) FROM big") == (6_000_000, 5_999_999)
    assert not list(scratch.iterdir())


def test_a_full_disk_is_a_message(scratch):
    with pytest.raises(InputError, match=r"The disk is full.*TMPDIR"), database() as db:
        db.execute(f"SET max_temp_directory_size = '1MB'; {MUCH_WORK}")
    assert not list(scratch.iterdir())
    full = f'IO Error: Could not write file "{scratch}/duckdb_temp_storage-0.tmp": No space left'
    with pytest.raises(InputError, match="The disk is full"), database():
        raise duckdb.IOException(full)


def test_too_little_memory_is_a_message(scratch):
    with pytest.raises(InputError, match="ASSAYMARK_MEMORY=4GB"), database() as db:
        db.execute("SELECT list(n) FROM range(5e7::INT) AS r(n)")


@pytest.mark.parametrize("size", ["lots", "512", "1MB", "1GB'; --"])
def test_a_limit_that_is_no_size_is_refused(monkeypatch, size):
    monkeypatch.setenv(memory.VARIABLE, size)
    with pytest.raises(InputError, match="Write it as 500MB"):
        memory.allowed("8.0 GiB")


@pytest.mark.parametrize(("asked", "size"), [("1200MB", 1_200_000_000), ("4GB", 4_000_000_000)])
def test_releasing_memory_leaves_the_limit_as_it_was(monkeypatch, asked, size):
    monkeypatch.setenv("ASSAYMARK_MEMORY", asked)
    setting = "SELECT current_setting('memory_limit')"
    with sql.database() as db:
        before = sql.row(db, setting)
        for _ in range(3):
            sql.release_memory(db)
        assert (sql.row(db, setting), sql.memory_limit(db)) == (before, size)
