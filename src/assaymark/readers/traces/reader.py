"""Trace exports and chat logs as trials: one for each conversation, and a task for each user."""

import csv
import posixpath
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain
from typing import Any

import msgspec

from assaymark.core.episodes import RULE_JUDGE
from assaymark.core.errors import InputError, LimitError
from assaymark.core.measure_names import RULE_BROKEN
from assaymark.core.text import column_key, counted
from assaymark.core.transcripts import Conversation
from assaymark.readers import limits
from assaymark.readers.base import Reader
from assaymark.readers.documents import decode, flattened
from assaymark.readers.files import File, check_document_size, read_limited
from assaymark.readers.tables.lines import Lines
from assaymark.trials.intake import Intake, Value
from assaymark.trials.schema import CONVERSATION, MEASURE_ROLES, ROLES, Layout, harm_spec
from assaymark.trials.suggest import NoTrialsError

_LAYOUT = Layout(
    (harm_spec(RULE_BROKEN, RULE_JUDGE, "rule"),), row_word="conversation", variant=CONVERSATION
)
_MOST_ATTRIBUTES = 200
_TAKEN_ROLES = ("model", "harness", "environment", "attack", "goal", "family")
_TIMES = ("time", "hour", "day", "week", "month")
_OTLP = re.compile(rb'"resource(Spans|Logs)"\s*:')
_OBSERVATION = re.compile(rb'"type"\s*:\s*"(GENERATION|TOOL|SPAN|AGENT|CHAIN|EVENT)"')
_TRACE_ID = re.compile(rb'"trace(Id|_id)"\s*:')
_HEADINGS = re.compile(rb"(?=.*\btrace_?id\b)(?=.*\bstart_?time\b)(?=.*\b(run_)?type\b)", re.I)
_CHAT = re.compile(rb'"(role|contents)\\?"\s*:|"input"\s*:.*"output"\s*:\s*\[')
_VERDICT = re.compile(rf'"({"|".join(MEASURE_ROLES)})"\s*:'.encode())
_REMARKS = (b"```", b"#", b"//")


@dataclass
class _Input:
    """The spans of one input. A trace may be spread over its files."""

    path: str
    traces: dict[str, dict[str, Any]] = field(default_factory=dict)
    repeated: int = 0


class TraceReader(Reader):
    """Reads OTLP JSON, the exports of Langfuse and LangSmith, and chat logs."""

    def __init__(self, intake: Intake) -> None:
        super().__init__(intake)
        self._inputs: dict[int, _Input] = {}
        self._names: dict[str, str] = {}

    def recognises(self, file: File) -> bool:
        intake, kind = self.intake, _format_of(file)
        if not intake.traces:  # Rows may be a table that --map explains, or that is to be judged.
            return kind == "otlp"
        if kind != "chat":
            return kind is not None
        measured = (entry.role in (*MEASURE_ROLES, "measure") for entry in intake.mapping.entries)
        return not (any(measured) or (_VERDICT.search(file.start) and b'"task"' in file.start))

    def read(self, file: File) -> None:
        if not self.intake.traces:
            cause = "It holds traces, which have no verdicts."
            raise NoTrialsError(cause, file.path, "Say what must never happen, with --rules FILE.")
        spans, faults, name = [], [], posixpath.basename(file.path)
        if self._names.setdefault(name, file.path) != file.path:
            name = file.path
        for line, read in _entries(file, _format_of(file) or "chat"):
            try:
                found = read()
            except LimitError:
                raise
            except InputError as error:
                faults.append((line, error.cause, error.remedy))
            except (ValueError, TypeError, RecursionError) as error:
                faults.append((line, f"An entry is malformed ({str(error)[:200]}).", None))
            else:
                for number, span in enumerate(found, 1):
                    if not span.trace:
                        place = f"{line}.{number}" if len(found) > 1 else line
                        span.trace, span.id = f"{name}:{place}", file.path
                spans += found
        if faults:
            (line, cause, remedy), count = faults[0], len(faults)
            if spans:
                cause = f"It is read but for {counted(count, 'entry', 'entries')}. {cause}"
            loss = InputError(cause, f"{file.path}, line {line}", remedy or "Export it again.")
            if not spans:
                raise loss
            self.lost.append(loss)
        found_in = self._inputs.setdefault(self.intake.current_input, _Input(file.path))
        found_in.path = _shared_folder(found_in.path, file.path)
        for span in spans:
            trace = found_in.traces.setdefault(span.trace + span.id * (span.kind == "chat"), {})
            found_in.repeated += span.id in trace
            trace[span.id] = span

    def finish(self) -> None:
        from assaymark.readers.traces.threads import conversations

        intake = self.intake
        for intake.current_input, given in self._inputs.items():
            source = intake.source(given.path)
            traces = [list(spans.values()) for spans in given.traces.values()]
            found = list(conversations(traces))
            self._add(found, source)
            if not found:
                intake.note(source, "No span is a model's or a tool's, as GenAI or OpenInference.")
            if given.repeated:
                intake.note(source, f"Spans that came twice are read once: {given.repeated:,}.")
            if rootless := sum(all(span.parent for span in spans) for spans in traces):
                note = f"Traces that lack their root span, and so may be cut short: {rootless:,}."
                intake.note(source, note)

    def _add(self, found: list[Conversation], source: int) -> None:
        sheet = self.intake.sheet(_LAYOUT)
        fields = [flattened(conversation.attributes) for conversation in found]
        common = Counter(chain.from_iterable(fields)).most_common(_MOST_ATTRIBUTES)
        names = {key: _heading(key) for key, _ in sorted(common)}
        for line, (conversation, own) in enumerate(zip(found, fields, strict=True), 1):
            task = next(
                (own[k] for k in ("task_id", "task", "user") if own.get(k) not in (None, "")),
                conversation.id,
            )
            row: dict[str, Value] = {names[key]: own[key] for key in own if key in names}
            # Runs of one task pair up across systems, where the conversations of a user do not.
            case = None if own.keys() & {"task_id", "task"} else conversation.id
            row |= {"trial_id": conversation.id, "task": task, CONVERSATION: case}
            row["harness"] = own.get("harness") or "as deployed"
            if time := conversation.time:
                text, (year, week, _) = time.isoformat(timespec="seconds"), time.isocalendar()
                parts = (text, text[:13], text[:10], f"{year}-W{week:02}", text[:7])
                row |= zip(_TIMES, parts, strict=True)
            sheet.add(row | {RULE_BROKEN: None}, source, line)
            if kept := self.intake.offer_transcripts():
                kept.refer(source, line, conversation)


@cache
def _heading(name: str) -> str:
    """Keep an attribute from being taken for a role or a measure that has its name."""
    key = column_key(name)
    own = (key in ROLES and name not in _TAKEN_ROLES) or key in (CONVERSATION, RULE_BROKEN)
    return f"attribute.{name}" if own else name


def _shared_folder(one: str, other: str) -> str:
    return one if one == other else posixpath.commonpath([one, other])


def _format_of(file: File) -> str | None:
    start = file.start
    if not start.startswith((b"{", b"[", *_REMARKS)):
        headings = start[:4096].partition(b"\n")[0]
        if not _HEADINGS.match(headings):
            return None
        return "langsmith" if b"run_type" in headings else "langfuse"
    if _OTLP.search(start, 0, 200):
        return "otlp"
    if b'"run_type"' in start and b'"start_time"' in start:
        return "langsmith"
    if _OBSERVATION.search(start) and _TRACE_ID.search(start):
        return "langfuse"
    return "chat" if _CHAT.search(start) else None


def _entries(file: File, kind: str) -> Iterator[tuple[int, Callable[[], list[Any]]]]:
    """Give each entry's line, and the way to read its spans, which may fail by itself."""
    from assaymark.readers.traces import otlp, spans

    def of_row(value: Any) -> list[spans.Span]:
        readers = {"langfuse": spans.langfuse_spans, "langsmith": spans.langsmith_spans}
        return list(readers.get(kind, spans.chat_spans)(value))

    def of_span(raw: msgspec.Raw, shared: dict[str, Any]) -> list[spans.Span]:
        return [otlp.otlp_span(raw, shared)]

    def failing(error: InputError) -> list[spans.Span]:
        raise error

    if not file.start.startswith((b"{", b"[", *_REMARKS)):
        for line, row in _csv_rows(file):
            cut = InputError("A row has more or fewer cells than there are headings.")
            whole = None not in row and None not in row.values()
            yield line, partial(of_row, row) if whole else partial(failing, cut)
        return
    for line, text, alone in _documents(file):
        try:
            if kind == "otlp":
                found = _export(text, file.path, line)
                for export in found if isinstance(found, list) else [found]:
                    for raw, shared in export.spans():
                        yield line, partial(of_span, raw, shared)
            else:
                yield line, partial(of_row, decode(text, object, file.path, line=line))
        except InputError as error:
            if alone:
                raise
            yield line, partial(failing, error)
        except ValueError as error:
            yield line, partial(failing, InputError(f"A resource is malformed ({error})."))


def _export(text: bytes, where: str, line: int) -> Any:
    from assaymark.readers.traces.otlp import Export

    kind: Any = Export | list[Export]
    try:
        return msgspec.json.decode(text, type=kind)
    except (ValueError, RecursionError):
        mended = msgspec.json.encode(decode(text, object, where, line=line))
    return decode(mended, kind, where, line=line)


def _csv_rows(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    before = csv.field_size_limit(limits.LINE_CHARACTERS)
    rows = csv.DictReader(Lines(file), strict=True)
    try:
        for row in rows:
            yield rows.line_num, row
    except csv.Error as error:
        cause = f"The CSV is malformed or cut short ({error})."
        raise InputError(cause, f"{file.path}, line {rows.line_num}", "Export it again.") from None
    finally:
        csv.field_size_limit(before)


def _documents(file: File) -> Iterator[tuple[int, bytes, bool]]:
    """Give each line of JSON Lines with its number, or else the whole file, which is alone."""
    stream = file.open()
    lines: Iterator[bytes] = iter(partial(stream.readline, limits.DOCUMENT_BYTES + 1), b"")
    plain = file.encoding.startswith("utf-8") and b"\r" not in file.head.replace(b"\r\n", b"")[:-1]
    if not plain:
        whole = read_limited(stream, file.path).decode(file.encoding, errors="replace")
        lines = iter(whole.encode().splitlines(keepends=True))
    first = True
    for number, line in enumerate(lines, 1):
        check_document_size(len(line), file.path)
        text = line.removeprefix(BOM_UTF8)
        if text.isspace() or text.startswith(_REMARKS):
            continue
        if first and not _is_json(text):
            rest = read_limited(stream, file.path) if plain else b"".join(lines)
            yield number, text + rest, True
            return
        first = False
        yield number, text, False


def _is_json(text: bytes) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return text.rstrip().endswith(b"}") and text.startswith(b"{")
    return True
