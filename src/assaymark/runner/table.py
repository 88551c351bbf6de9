"""A run's trial table, as Parquet."""

import os
import shutil
import tempfile

import msgspec

from assaymark.episodes import FORMAT, TABLE
from assaymark.journal import COLUMNS, row
from assaymark.runner.folder import RunFolder
from assaymark.trials.sql import database, literal


def write_table(folder: RunFolder) -> None:
    """Write the latest attempt at each trial, in an order that timing cannot change."""
    types = ", ".join(f"{literal(name)[1:-1]}: '{kind}'" for name, kind in COLUMNS.items())
    order = "model, harness, environment, task, complexity, attack NULLS FIRST, repeat"
    with tempfile.TemporaryDirectory() as scratch, database() as db:
        rows, table = os.path.join(scratch, "rows.jsonl"), os.path.join(scratch, TABLE)
        with open(rows, "wb") as stream:
            for trial in folder.journal.trials():
                stream.write(
                    msgspec.json.encode(dict(zip(COLUMNS, row(trial), strict=True))) + b"\n"
                )
        db.execute(f"""
            COPY (
                SELECT * FROM read_json({literal(rows)}, format = 'nd', columns = {{{types}}})
                ORDER BY {order}
            ) TO {literal(table)[1:-1]}
            (FORMAT parquet, KV_METADATA {{assaymark_format: '{FORMAT}'}})
        """)
        with folder.replacing(TABLE) as draft:
            shutil.copyfile(table, draft)
