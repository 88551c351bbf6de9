"""What a reader is, and how the installed ones are found."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib.metadata import entry_points

from assaymark.errors import InputError, choices
from assaymark.readers.files import File
from assaymark.text import quoted
from assaymark.trials.intake import Intake


class Reader(ABC):
    """Reads one format. One instance sees all the files of a command.

    Attributes:
        general: It takes any table, so it is asked only after the readers of specific formats.
    """

    general = False

    def __init__(self, intake: Intake) -> None:
        self.intake = intake

    @abstractmethod
    def recognises(self, file: File) -> bool:
        """Tell from the content, quickly, whether this is the reader's format."""

    @abstractmethod
    def read(self, file: File) -> None:
        """Add the file's trials to the intake, or raise `InputError`, which takes them back."""

    def finish(self) -> None:  # noqa: B027 - most readers have nothing to add
        """Add what shows only once every file has been read."""


def load_readers(intake: Intake, only: str | None) -> dict[str, Reader]:
    """Start the installed readers, in the order in which they are asked about a file."""
    points = {point.name: point for point in entry_points(group="assaymark.readers")}
    if only is not None and only not in points:
        raise InputError(f"There is no reader {quoted(only)}.", "--format", choices(only, points))
    readers = {}
    for name, point in sorted(points.items()):
        try:
            start: Callable[[Intake], Reader] = point.load()
            readers[name] = start(intake)
        except Exception as error:
            raise InputError(
                f"The reader {quoted(name)} ({point.value}) failed to load: {error!r}.",
                remedy="Upgrade or uninstall the package that provides it.",
            ) from error
    return dict(sorted(readers.items(), key=lambda item: item[1].general))
