"""Reading results with their transcripts, and with the labels and judgements made of them."""

import gc
import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from assaymark.core.episodes import JOURNAL, LABELS
from assaymark.core.errors import InputError
from assaymark.core.labels import Labels
from assaymark.core.text import counted
from assaymark.readers.corpus import Corpus
from assaymark.readers.digest import file_digest
from assaymark.readers.inputs import InputReport, Progress, read_inputs
from assaymark.readers.judgements import FILE_NAME, Judgements
from assaymark.readers.labels import read_labels
from assaymark.receipt.types import Request
from assaymark.trials.intake import Intake
from assaymark.trials.mapping import ColumnMap
from assaymark.trials.rescoring import add_labelled, add_opinions, declare_judges
from assaymark.trials.sql import database
from assaymark.trials.table import TrialTable
from assaymark.trials.transcripts import Transcripts


@contextmanager
def opened(
    paths: Sequence[object],
    request: Request,
    progress: Progress | None = None,
    root: str = "",
    *,
    select: bool = True,
    transcripts: bool = True,
) -> Iterator[Corpus]:
    """Read results as the request says. Its labels and judgements become inputs too."""
    given = [os.fspath(path) if isinstance(path, os.PathLike) else path for path in paths]
    if request.rules is not None:
        from assaymark.commands.api.past_rules import add_rules, rules_in
    rules = [] if request.rules is None else rules_in(request.rules, root)
    with database() as db, tempfile.TemporaryFile() as spool:
        kept = Transcripts(spool)
        intake = Intake(db, ColumnMap(request.map, to_come=True), traces=bool(rules))
        intake.transcripts = kept if transcripts else None
        with _uncollected():
            reports = read_inputs(given, intake, only=request.format, root=root, progress=progress)
        table = TrialTable(intake, request.bounds, request.lower_is_better, request.alias)
        corpus = Corpus(table, reports, kept)
        if request.rules:
            add_rules(corpus, rules, request.rules, root)
        if request.command == "compare" and (traces := table.trace_sources()):
            # No conversation happens twice, so a user's are paired with that user's.
            variant = f"CASE WHEN source NOT IN (SELECT unnest({traces})) THEN variant END"
            table.derive(f"SELECT * REPLACE ({variant} AS variant) FROM {table.rows}")
        declare_judges(table, request.judged_by)
        if request.judgements:
            add_judgements(corpus, request.judgements, root)
        if request.labels:
            _note_own_labels(reports, request.labels, root)
            reports += _add_labels(table, request.labels, root)
        if select:
            table.select(request.where)
        yield corpus


@contextmanager
def _uncollected() -> Iterator[None]:
    """Pause the cycle collector, which would walk all that has been read, again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def add_judgements(corpus: Corpus, path: str, root: str = "") -> None:
    """Give the trials the opinions that `rejudge` saved, and make their file an input."""
    table, location = corpus.table, os.path.join(root, path)
    location = os.path.join(location, FILE_NAME) if os.path.isdir(location) else location
    stored = Judgements(location, path)
    fitting = {
        trial_id: line.opinions
        for trial_id, line in stored.trials.items()
        if (seen := table.episode(trial_id)) and seen.digest == line.digest
    }
    if stored.trials and not fitting:
        remedy = "Give the results, and the --map options, that they were made with."
        raise InputError("None of these judgements is about these episodes.", path, remedy)
    add_opinions(table, stored.judging, fitting)
    report = InputReport(path, file_digest(location), 1, 0, {"judgements": path})
    if foreign := len(stored.trials) - len(fitting):
        report.notes.add(f"Judgements of {counted(foreign, 'other episode')} are left out.")
    corpus.inputs.append(report)


def _note_own_labels(reports: list[InputReport], paths: Sequence[str], root: str) -> None:
    """Say that labels from elsewhere replace a run's own.

    This does not look whether it has any, so that labelling later leaves the receipt verifiable.
    """
    named = {os.path.realpath(os.path.join(root, path)) for path in paths}
    runs = []
    for report in reports:
        folder = os.path.realpath(os.path.join(root, report.path))
        folder = os.path.dirname(folder) if os.path.basename(folder) == JOURNAL else folder
        if os.path.isfile(os.path.join(folder, JOURNAL)):
            runs.append((report, {folder, os.path.join(folder, LABELS)}))
    if named.difference(*(own for _, own in runs)):
        for report, own in runs:
            if named.isdisjoint(own):
                report.notes.add(
                    f"Any labels in its own {LABELS}/ folder are left out, since --labels names "
                    "others. Without that option, they are used."
                )


def _add_labels(table: TrialTable, paths: Sequence[str], root: str) -> list[InputReport]:
    reports, whole = [], Labels([], {}, {})
    for path in paths:
        labels, files = read_labels(os.path.join(root, path))
        for measure, strata in labels.strata.items():
            if whole.strata.setdefault(measure, strata) != strata:
                cause = f"These labels of {measure} come from another sample than those before."
                raise InputError(cause, path, "Give the labels of one sample.")
        whole.labels.extend(labels.labels)
        for measure, drawn in labels.drawn.items():
            whole.drawn[measure] = list(dict.fromkeys([*whole.drawn.get(measure, []), *drawn]))
        digests = [file_digest(file) for file in sorted(files)]
        digest = (
            digests[0]
            if len(digests) == 1
            else hashlib.sha256("".join(digests).encode()).hexdigest()
        )
        reports.append(InputReport(path, digest, len(files), 0, {"labels": path}))
    table.labels = whole
    add_labelled(table, whole.labels)
    return reports
