"""Parquet files, which the database scans where they lie."""

import re

import duckdb

from assaymark.errors import InputError
from assaymark.readers.files import File
from assaymark.trials.intake import Intake
from assaymark.trials.sql import first_line, literal


def read_parquet(file: File, intake: Intake) -> None:
    """Add the trials in a Parquet file. Folders named KEY=VALUE above it become columns."""
    if not file.on_disk:
        raise InputError(
            "Parquet cannot be read inside an archive.",
            file.path,
            "Unpack it yourself and give the file.",
        )
    pattern = re.sub(r"([\[*?])", r"[\1]", file.location)  # The database takes a name as a glob.
    scan = f"read_parquet({literal(pattern)}, hive_types_autocast = false)"
    try:
        intake.scan(f"SELECT *, file_row_number + 1 FROM {scan}", intake.source(file.path))
    except duckdb.Error as error:
        raise InputError(
            f"The Parquet file is cut short or damaged. {first_line(error)}",
            file.path,
            "Copy it again, or write it again.",
        ) from None
