"""What every part of a receipt is built from."""

from typing import Literal

from msgspec import Struct

Cell = dict[str, str | float | None]
Direction = Literal["higher", "lower"]


class Record(Struct, frozen=True):
    """The base of every part of a receipt."""


class Figure(Record, frozen=True):
    """A value with its limits. Whatever is undefined is null, and `reason` says why."""

    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None
