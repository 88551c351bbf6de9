"""From inputs and a request to a receipt: the path that every command takes."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from copy import copy
from importlib import import_module

from msgspec.structs import replace

from assaymark.commands.api.held import Held
from assaymark.commands.api.two_runs import with_edits
from assaymark.core.episodes import JOURNAL
from assaymark.core.errors import InputError
from assaymark.core.text import Stage, column_key, listed
from assaymark.readers.frames import is_records
from assaymark.readers.inputs import InputReport, Progress, read_inputs
from assaymark.readers.plain import read_plain
from assaymark.receipt.evidence import Evidence, attach
from assaymark.receipt.types import Input, Receipt, Request, Unreadable
from assaymark.trials.intake import Intake
from assaymark.trials.mapping import ColumnMap, find_column
from assaymark.trials.sql import database
from assaymark.trials.suggest import HeadingsError, NoTrialsError
from assaymark.trials.table import TrialTable

_MOST_LISTED = 1_000_000  # Trials. Naming more of them would take longer than their audit.
# What an audit finds that also bears on a panel of its figures.
_ABOUT_SCORES = (
    "assumed-reading",
    "duplicate-trials",
    "excluded-trials",
    "missing-trials",
    "similar-names",
    "simulated",
    "stated-mismatch",
    "unequal-task-sets",
)


def make_receipt(
    inputs: tuple[object, ...], request: Request, progress: Progress | None = None, root: str = ""
) -> Receipt:
    """Read the inputs and analyse them. Relative paths are taken from `root`."""
    given = in_order(inputs)
    if request.command == "panel":
        return _panel(given, request, progress, root)
    if request.command == "judge":
        return _judge(given, request, root)
    if request.command == "scope":
        return _scope(given, request, root)
    if request.command == "compare":
        return with_edits(_trials(given, request, progress, root), given, root)
    if request.map:
        from assaymark.commands.api.published import names_aggregate_roles

        if names_aggregate_roles(request):
            return _published(given, request, root, None)
    try:
        return _trials(given, request, progress, root)
    except NoTrialsError as error:
        refusal = error
    return _published(given, request, root, refusal)


def with_evidence(receipt: Receipt, inputs: tuple[object, ...], episodes: bool) -> Receipt:
    """Let a receipt's page reach its trials. Unless they are `Held`, it reads them again."""
    if not receipt.estimates or sum(one.trials for one in receipt.inputs) > _MOST_LISTED:
        return receipt
    given, request, read, root = in_order(inputs), receipt.request, receipt.inputs, os.getcwd()

    def opener() -> AbstractContextManager[Evidence | None]:
        from assaymark.commands.api.evidence import behind

        return behind(given, request, read, root, episodes)

    return attach(receipt, opener)


def in_order(inputs: tuple[object, ...]) -> list[object]:
    """Give the paths, sorted and as text, and then the data frames."""
    given = list(flattened(inputs))
    if not given:
        raise InputError("No results were given.", remedy="Give a file, a folder or an archive.")
    paths = sorted(item for item in given if isinstance(item, str))
    return [*paths, *(item for item in given if not isinstance(item, str))]


def with_own_labels(inputs: tuple[object, ...], request: Request) -> Request:
    """Add the labels that lie in the folders of our own runs, unless the user names some."""
    paths = [os.fspath(item) for item in inputs if isinstance(item, str | os.PathLike)]
    folders = [os.path.dirname(p) if os.path.basename(p) == JOURNAL else p for p in sorted(paths)]
    runs = [folder for folder in folders if os.path.isfile(os.path.join(folder, JOURNAL))]
    if request.labels or not runs:
        return request
    from assaymark.readers.labels import labels_beside

    return replace(request, labels=list(filter(None, map(labels_beside, runs))))


def _published(
    given: list[object], request: Request, root: str, refusal: NoTrialsError | None
) -> Receipt:
    from assaymark.analysis.stack.from_tables import table_receipt
    from assaymark.commands.api.published import read_published

    tables, reports = read_published(given, request, root, refusal)
    return table_receipt(tables, list(map(_input, reports)), request)


def _trials(given: list[object], request: Request, progress: Progress | None, root: str) -> Receipt:
    with ExitStack() as stack:
        corpus = None
        if reads_transcripts(request):
            from assaymark.commands.api.corpus import opened

            corpus = stack.enter_context(opened(given, request, progress, root, select=False))
            table, reports = corpus.table, corpus.inputs
        else:
            # Reading needs no NumPy, so that loads while the database works.
            loading = stack.enter_context(ThreadPoolExecutor(1)).submit(import_module, "numpy.ma")
            intake = Intake(stack.enter_context(database()), ColumnMap(request.map))
            reports = read_inputs(given, intake, only=request.format, root=root, progress=progress)
            if not any(report.trials for report in reports):
                return _summaries(intake, reports, request)
            table = TrialTable(intake, request.bounds, request.lower_is_better, request.alias)
            loading.result()
            if any(measure.voices for measure in table.measures):
                table.name_trials()
        whole = copy(table)
        receipt = analysed(table, reports, request)
        if held := Held.current.get():
            held.table, held.corpus = whole, corpus
            held.enter_context(stack.pop_all())
        return receipt


def reads_transcripts(request: Request) -> bool:
    """Tell whether the figures themselves rest on transcripts, or on what was made of them."""
    judged = request.labels or request.judgements or request.judged_by
    return bool(judged) or request.rules is not None


def _summaries(intake: Intake, reports: list[InputReport], request: Request) -> Receipt:
    from assaymark.analysis.stack.table_summaries import summary_receipt
    from assaymark.commands.api.published import require_no_trials

    require_no_trials(request, reports[0].path)
    return summary_receipt(intake.sources, list(map(_input, reports)), request)


def analysed(table: TrialTable, reports: list[InputReport], request: Request) -> Receipt:
    """Give the receipt of trials that have been read."""
    from assaymark.analysis.assemble import audit_receipt, comparison_receipt

    table.confirm_higher(request.higher_is_better)
    analyse = comparison_receipt if request.command == "compare" else audit_receipt
    return analyse(table, list(map(_input, reports)), request)


def _panel(given: list[object], request: Request, progress: Progress | None, root: str) -> Receipt:
    """Take the inputs as result files if they are such, and otherwise as tables of scores."""
    from assaymark.analysis.panel.assemble import panel_receipt
    from assaymark.analysis.panel.frame import matrix_of
    from assaymark.trials.matrix import HEADINGS, read_matrix

    def report(doing: str, done: int, total: int) -> None:
        if progress:
            progress(Stage(f"{doing}: {done:,} of {total:,} pairs"), done)

    entries = (entry.partition("=") for entry in request.map)
    mapping = {column_key(role): column.strip() for role, _, column in entries}
    refusal = None
    if "benchmark" not in mapping:
        try:
            by = [request.org] if request.org else []
            asked = Request("audit", map=request.map, by=by, alias=request.alias)
            audited = _trials(given, asked, progress, root)
        except HeadingsError as error:
            refusal = error
        else:
            keys = audited.estimates[0].cell if audited.estimates else {}
            matrix = matrix_of(audited, find_column(request.org, keys) if request.org else None)
            if audited.reported:
                from assaymark.analysis.stack.table_summaries import add_to_matrix

                add_to_matrix(matrix, audited.reported, request.org)
            if len(matrix.scores) > 1 or any(one.reader != "table" for one in audited.inputs):
                kept = [finding for finding in audited.findings if finding.code in _ABOUT_SCORES]
                return panel_receipt(
                    matrix, _noted(audited.inputs, matrix.notes), request, kept, report
                )
    if refusal and mapping.keys() - HEADINGS.keys():
        raise refusal
    named = [*request.capability, *request.criterion, *request.benchmarks, *request.lower_is_better]
    expected = [*named, *mapping.values(), *(h for hs in HEADINGS.values() for h in hs)]
    tables, reports = read_plain(given, expected, root)
    matrix = read_matrix(
        tables,
        mapping,
        org=request.org,
        named=named,
        bounded=request.bounds,
        ignore=request.ignore,
        alias=request.alias,
    )
    return panel_receipt(
        matrix, _noted(list(map(_input, reports)), matrix.notes), request, [], report
    )


def _judge(given: list[object], request: Request, root: str) -> Receipt:
    from assaymark.analysis.judges.from_table import judge_receipt
    from assaymark.trials.labels import labelled_items

    truth = request.truth or ""
    tables, reports = read_plain(given, [truth, *request.judges, *request.by], root)
    fitting = [table for table in tables if table.find([truth])] or tables[:1]
    if len(fitting) > 1:
        cause = f"There are several tables of labels: {listed([table.path for table in fitting])}."
        raise InputError(cause, remedy="Give one, or join them and use --by.")
    groups, note = labelled_items(
        fitting[0],
        truth=truth,
        judges=request.judges,
        positive=request.positive,
        by=request.by,
        where=request.where,
    )
    return judge_receipt(groups, _noted(list(map(_input, reports)), [note]), request)


def _scope(given: list[object], request: Request, root: str) -> Receipt:
    from assaymark.analysis.scope import scope_receipt
    from assaymark.trials.occupations import MAPPING_HEADINGS, WORK_HEADINGS, Work

    (statements, *_), onet = read_plain([request.onet], WORK_HEADINGS, root)
    mappings = [item for item in given if not (isinstance(item, str) and item == request.onet)]
    work = Work(statements)
    if not mappings:
        mapping, notes = work.built_in()
        return scope_receipt(work, mapping, _noted(list(map(_input, onet)), notes), request)
    tables, reports = read_plain(mappings, MAPPING_HEADINGS, root)
    return scope_receipt(work, work.mapping(tables), list(map(_input, [*reports, *onet])), request)


def _noted(inputs: list[Input], notes: list[str]) -> list[Input]:
    return [replace(inputs[0], notes=[*inputs[0].notes, *notes]), *inputs[1:]]


def flattened(inputs: tuple[object, ...]) -> Iterator[object]:
    """Give each input once lists are opened, in the order given, with paths as text."""
    for item in inputs:
        if isinstance(item, os.PathLike):
            yield os.fspath(item)
        elif isinstance(item, list | tuple | Iterator):
            items = list(item)
            yield from [items] if is_records(items) else flattened(tuple(items))
        else:
            yield item


def _input(report: InputReport) -> Input:
    unreadable = [
        Unreadable(error.where or report.path, error.cause) for error in report.unreadable
    ]
    return Input(
        path=report.path,
        sha256=report.sha256,
        reader=next(iter(report.readers)),
        trials=report.trials,
        files=report.files,
        unreadable=sorted(unreadable, key=lambda file: file.path),
        skipped=sorted(report.skipped),
        notes=sorted(report.notes),
    )
