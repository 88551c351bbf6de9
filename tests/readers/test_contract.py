"""What every reader must do, shown on its fixture in tests/formats.

A fixture has `write(folder)`, which gives the path to audit, and the `EXPECTED` figures of its one
headline cell, or of its one `aggregate` figure. ASSAYMARK_FUZZ=300 makes the fuzzing that many
rounds long, each a whole audit.
"""

import os
import random
import re
import runpy
import shutil
import tarfile
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import distribution
from itertools import count
from pathlib import Path

import pytest
from fuzzing import damaged

import assaymark
from assaymark.readers.base import Readers
from assaymark.readers.files import File
from assaymark.readers.inputs import read_inputs
from assaymark.receipt.differences import departures
from assaymark.trials.intake import Intake
from assaymark.trials.mapping import ColumnMap
from assaymark.trials.sql import database
from assaymark.trials.table import TrialTable

FORMATS = {
    path.stem: runpy.run_path(str(path))
    for path in sorted((Path(__file__).parents[1] / "formats").glob("[a-z]*.py"))
}
INSTALLED = distribution("assaymark").entry_points.select(group="assaymark.readers").names
LONG_FUZZ = int(os.environ.get("ASSAYMARK_FUZZ", "0"))
_SCHEMAS = count()


@pytest.fixture(scope="module")
def db():
    with database() as shared:
        shared.execute("SET threads = 1")
        yield shared


@contextmanager
def intake_in(db):
    """Give an intake in a schema of its own, which is much cheaper than a database."""
    name = f"reading{next(_SCHEMAS)}"
    db.execute(f"CREATE SCHEMA {name}; USE {name}")
    try:
        yield Intake(db, ColumnMap())
    finally:
        db.execute(f"USE main; DROP SCHEMA {name} CASCADE")


def read(db, path):
    """Give all that a reader makes of a path, short of names, which may come from the path."""
    with intake_in(db) as intake:
        (report,) = read_inputs([str(path)], intake)
        rows = Counter()
        for sheet in intake.sheets():
            names = ["status", "error", *(spec.column for spec in sheet.layout.measures)]
            names = [name for name in sheet.columns if name in names or not sheet.layout.measures]
            columns = ", ".join(sheet.column(name).as_text() for name in names)
            rows.update(db.execute(f"SELECT {columns} FROM {sheet.relation}").fetchall())
        return {
            "readers": list(report.readers),
            "unreadable": [str(error) for error in report.unreadable],
            "rows": rows,
            "stated": sorted(stated.value for stated in intake.stated),
            "summaries": sorted(s.value for source in intake.sources for s in source.summaries),
            "missing": sum(short.planned - short.found for short in intake.shortfalls),
        }


@dataclass
class Sample:
    db: object
    expected: dict
    root: Path
    path: Path

    @cached_property
    def clean(self):
        return read(self.db, self.path)

    @cached_property
    def receipt(self):
        return assaymark.audit(self.path)

    def copy(self, folder):
        """Give the path in a copy of all that the fixture wrote, and that copy's files."""
        path = shutil.copytree(self.root, folder / "copy") / self.path.relative_to(self.root)
        return path, files_of(path)


def files_of(path):
    return [path] if path.is_file() else sorted(p for p in path.rglob("*") if p.is_file())


@pytest.fixture(scope="module", params=FORMATS)
def sample(request, db, tmp_path_factory):
    fixture, root = FORMATS[request.param], tmp_path_factory.mktemp("format")
    return Sample(db, fixture["EXPECTED"], root, fixture["write"](root))


def test_every_reader_has_a_fixture():
    assert {fixture["EXPECTED"]["reader"] for fixture in FORMATS.values()} == INSTALLED


def test_the_figures_are_the_expected_ones(sample):
    receipt, expected = sample.receipt, sample.expected
    assert [(i.reader, i.unreadable) for i in receipt.inputs] == [(expected["reader"], [])]
    if not expected.get("aggregate"):
        (found,) = (e for e in receipt.estimates if e.headline and e.measure == expected["measure"])
        assert (found.trials, found.excluded) == (expected["trials"], expected["excluded"])
    else:
        (found,) = (
            f for r in receipt.reported if r.measure == expected["measure"] for f in r.figures
        )
    assert found.value == pytest.approx(expected["value"])


def test_no_other_reader_claims_its_files(sample, db):
    claimed = set()
    with intake_in(db) as intake:
        readers = Readers(intake, None)
        for path in files_of(sample.path):
            with path.open("rb") as stream:
                file = File(path.name, str(path), stream, size=path.stat().st_size, on_disk=True)
                takers = [name for name in INSTALLED if readers[name].recognises(file)]
            claimed.update(name for name in takers if not readers[name].general)
    assert claimed == {sample.expected["reader"]} - {"table"}


def test_it_is_detected_by_content(sample, db, tmp_path):
    path, _ = sample.copy(tmp_path)
    assert read(db, path.rename(path.with_name("renamed.dat"))) == sample.clean


def test_it_reads_the_same_inside_an_archive(sample, db, tmp_path):
    with tarfile.open(tmp_path / "results.tar.gz", "w:gz") as archive:
        for path in reversed(files_of(sample.path)):
            archive.add(path, path.relative_to(sample.root))
    assert read(db, tmp_path / "results.tar.gz") == sample.clean


def test_it_reads_the_same_as_windows_saves_it(sample, db, tmp_path):
    path, files = sample.copy(tmp_path)
    for file in files:
        file.write_text(file.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert read(db, path) == sample.clean


@pytest.mark.parametrize(
    "name", ["deepeval", "deepteam", "garak", "harbor", "promptfoo", "swe_bench", "terminal_bench"]
)
def test_it_reads_the_same_with_a_point_in_whole_numbers(name, db, tmp_path):
    path = FORMATS[name]["write"](tmp_path)
    clean = read(db, path)
    for file in files_of(path):
        file.write_text(re.sub(r'(?<=": )([0-9]+)(?=[,}\n])', r"\1.0", file.read_text()))
    assert read(db, path) == clean


def test_it_survives_convert(sample, tmp_path):
    if sample.expected.get("aggregate"):
        with pytest.raises(assaymark.InputError, match="no trials"):
            assaymark.convert(sample.path, out=tmp_path / "trials.csv")
        return
    converted = assaymark.audit(assaymark.convert(sample.path, out=tmp_path / "trials.csv").path)
    changed = departures(sample.receipt, converted, strict=True).faults
    assert [d for d in changed if not d.place.startswith(("inputs", "card"))] == []
    assert converted.inputs[0].notes == sample.receipt.inputs[0].notes


def test_damage_ends_in_a_result_or_a_message(sample, db, tmp_path):
    path, files = sample.copy(tmp_path)
    chance, crashes = random.Random(sample.expected["reader"]), {}
    for turn in range(LONG_FUZZ or 12):
        file = chance.choice(files)
        whole = file.read_bytes()
        content, fault = damaged(whole, chance)
        file.write_bytes(content)
        try:
            with suppress(assaymark.InputError):
                if LONG_FUZZ:
                    assaymark.render(assaymark.audit(path))
                else:
                    with intake_in(db) as intake:
                        (report,) = read_inputs([str(path)], intake)
                        if intake.sheets() and report.trials and turn == 0:
                            TrialTable(intake, {}, ())
        except Exception as error:
            crashes[f"{file.name}: {fault}"] = repr(error)[:300]
        file.write_bytes(whole)
    assert crashes == {}
