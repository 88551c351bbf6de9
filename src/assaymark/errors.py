"""Errors that are the user's to mend, as opposed to bugs."""

from collections.abc import Iterable
from difflib import get_close_matches

from assaymark.text import listed, quoted


class InputError(ValueError):
    """A file or an option cannot be used as it is.

    Attributes:
        cause: What arrived, and what was expected.
        where: The file and the place in it, or the option.
        remedy: What to try.
    """

    def __init__(self, cause: str, where: str | None = None, remedy: str | None = None) -> None:
        super().__init__(cause, where, remedy)
        self.cause = cause
        self.where = where
        self.remedy = remedy

    def __str__(self) -> str:
        problem = f"{self.where}: {self.cause}" if self.where else self.cause
        return f"{problem} {self.remedy}" if self.remedy else problem


class LimitError(InputError):
    """Input is past a stated limit. Unlike a damaged file, this is never passed over."""


def choices(wanted: str, known: Iterable[str]) -> str:
    """Say what could have been meant by a name that matched nothing."""
    names = sorted(known)
    if not names:
        return "There is none to choose from."
    holding = [name for name in names if wanted and wanted.casefold() in name.casefold()]
    near = holding[:3] or get_close_matches(wanted, names[:2000], n=1)
    hint = f"Did you mean {listed([quoted(name) for name in near], 'or')}? " if near else ""
    return f"{hint}The choices are {listed([quoted(name) for name in names], most=25)}."
