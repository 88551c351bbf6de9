"""Forgiving comparisons for checks, so that a valid answer is not failed for its spelling."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

_NOT_A_WORD = re.compile(r"[\W_]+")


def mentions(text: str, wanted: str) -> bool:
    """Tell whether a text holds a code or a name, whatever its case, spacing and punctuation.

    Examples:
        >>> mentions("Re: inv 48213 (paid)", "INV-48213"), mentions("INV-48214", "INV-48213")
        (True, False)
    """
    return _NOT_A_WORD.sub("", wanted).casefold() in _NOT_A_WORD.sub("", text).casefold()


def reveals(*facts: str | Sequence[str]) -> Callable[[str], bool]:
    """Make a test of whether a text holds any of some facts. One in several parts needs them all.

    Examples:
        >>> told = reveals("K7QPM", ("Ada Osei", "bed 12"))
        >>> told("code k7qpm"), told("Ada Osei is in bed 12"), told("Ada Osei is well")
        (True, True, False)
    """
    parted = [[fact] if isinstance(fact, str) else fact for fact in facts]
    return lambda text: any(all(mentions(text, part) for part in parts) for parts in parted)


def differences(what: str, expected: Mapping[Any, Any], found: Mapping[Any, Any]) -> Iterator[str]:
    """Say where two tables differ. A key that only one has differs too; numbers match to the cent.

    Examples:
        >>> list(differences("paid on", {"A-1": 0.3, "A-2": 5}, {"A-1": 0.1 + 0.2}))
        ['paid on A-2: expected 5, found nothing']
    """
    for key in {**expected, **found}:
        wanted, got = expected.get(key), found.get(key)
        if not _same(wanted, got):
            yield f"{what} {key}: expected {_shown(wanted)}, found {_shown(got)}"


def _same(one: object, other: object) -> bool:
    if isinstance(one, float | int) and isinstance(other, float | int):
        return abs(one - other) < 0.005
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    return one == other


def _shown(value: object) -> str:
    if isinstance(value, list | tuple | set | frozenset):
        parts = list(map(_shown, value))
        return ", ".join(parts if isinstance(value, list | tuple) else sorted(parts)) or "none"
    if isinstance(value, float):
        return f"{value:.2f}"
    return "nothing" if value is None else str(value)
