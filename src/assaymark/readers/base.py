"""What a reader is, and how the installed ones are found."""

from abc import ABC, abstractmethod
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from assaymark.core.errors import InputError, choices
from assaymark.core.text import quoted
from assaymark.readers.files import File
from assaymark.trials.intake import Intake

# The commonest formats are asked first, so that their audits import no other reader.
_FIRST = ("agentdojo", "inspect", "run")
# Many formats hold a chat, so this is asked after them all.
_TRACES = EntryPoint("traces", "assaymark.readers.traces.reader:TraceReader", "assaymark.readers")


class Reader(ABC):
    """Reads one format. One instance sees all the files of a command.

    Attributes:
        general: It takes any table, so it is asked only after the readers of specific formats.
        aggregate: It gives figures with no trials, which cannot count twice beside another's.
        lost: Files that the one just read records as unreadable, for the walk to take over.
    """

    general = False
    aggregate = False

    def __init__(self, intake: Intake) -> None:
        self.intake = intake
        self.lost: list[InputError] = []

    @abstractmethod
    def recognises(self, file: File) -> bool:
        """Tell from the content, quickly, whether this is the reader's format."""

    @abstractmethod
    def read(self, file: File) -> None:
        """Add the file's trials to the intake, or raise `InputError`, which takes them back."""

    def keep(self, source: int, line: int, **parts: object) -> None:
        """Set aside the parts of a row's transcript, if transcripts are wanted."""
        if kept := self.intake.offer_transcripts():
            kept.put(source, line, parts)

    def by_product(self, path: str) -> bool:
        """Tell a file that lies among results already read, and is none, whatever it holds."""
        return False

    def finish(self) -> None:  # noqa: B027 - most readers have nothing to add
        """Add what shows only once every file has been read."""


class Readers:
    """The installed readers. Each is imported only once a file has got as far as it.

    Attributes:
        started: Those that have been, by name.
    """

    def __init__(self, intake: Intake, only: str | None) -> None:
        self._intake = intake
        self._points = _installed()
        if only is not None and only not in self._points:
            cause = f"There is no reader {quoted(only)}."
            raise InputError(cause, "--format", choices(only, self._points))
        self.started: dict[str, Reader] = {}

    def __getitem__(self, name: str) -> Reader:
        if name not in self.started:
            point = self._points[name]
            try:
                self.started[name] = self._start(name, point.load())
            except Exception as error:
                raise InputError(
                    f"The reader {quoted(name)} ({point.value}) failed to load: {error!r}.",
                    remedy="Upgrade or uninstall the package that provides it.",
                ) from error
        return self.started[name]

    def _start(self, name: str, kind: type[Any]) -> Reader:
        if issubclass(kind, Reader):
            return kind(self._intake)
        from assaymark.readers.third_party import ThirdPartyReader

        return ThirdPartyReader(self._intake, name, kind())

    def of(self, file: File) -> str | None:
        """Name the reader that recognises a file. A general one is asked last."""
        for general in (False, True):
            for name in self._points:
                if self[name].general == general and self[name].recognises(file):
                    return name
        return None


@cache
def _installed() -> dict[str, EntryPoint]:
    points = entry_points(group="assaymark.readers")
    ordered = sorted(points, key=lambda p: (p.name not in _FIRST, p.name))
    return {point.name: point for point in (*ordered, _TRACES)}
