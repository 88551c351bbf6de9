"""How much memory the database may use. It keeps the rest of its work in a temporary folder."""

import os
import re

from assaymark.core.errors import InputError
from assaymark.core.text import quoted

VARIABLE = "ASSAYMARK_MEMORY"
USUAL = 700_000_000
LEAST = 100_000_000
PER_THREAD = 100_000_000

_SIZE = re.compile(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([mgtp])(i?)b?", re.IGNORECASE)


def asked() -> str:
    """Give the limit as the user wrote it, if there is one."""
    return os.environ.get(VARIABLE, "").strip()


def allowed(available: str) -> int:
    """Give the limit in bytes: the user's, or else the usual one within half of what there is.

    Examples:
        >>> allowed("1000 MB")
        500000000
    """
    if not asked():
        return min(USUAL, max(LEAST, (size_of(available) or 2 * USUAL) // 2))
    size = size_of(asked())
    if size is None or size < LEAST:
        cause = f"{quoted(asked())} is not a size of at least 100MB."
        raise InputError(cause, VARIABLE, "Write it as 500MB or 4GB.")
    return size


def size_of(text: str) -> int | None:
    """Read a size such as 500MB or 1.5 GiB."""
    if not (found := _SIZE.fullmatch(text)):
        return None
    number, unit, binary = found.groups()
    size = float(number) * (1024 if binary else 1000) ** ("mgtp".index(unit.lower()) + 2)
    return min(int(size), 10**15)
