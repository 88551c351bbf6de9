"""Keeping trials open between their receipt and its page."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from assaymark.readers.corpus import Corpus
    from assaymark.trials.table import TrialTable


class Held(ExitStack):
    """The trials of the latest receipt, as they were read, and any transcripts read with them."""

    current: ClassVar[ContextVar["Held | None"]] = ContextVar("held", default=None)
    table: "TrialTable | None" = None
    corpus: "Corpus | None" = None


@contextmanager
def holding() -> Iterator[None]:
    """Make one receipt within this, and its page need not read the inputs again."""
    with Held() as held:
        held.callback(Held.current.reset, Held.current.set(held))
        yield
