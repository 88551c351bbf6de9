"""What differs between two receipts."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from assaymark.receipt.phrases import cell_name
from assaymark.receipt.types import Receipt

# Neither a release number nor a stray file that holds no trials changes a figure.
_IGNORED = ("assaymark", "skipped")
_NAMING = (
    "code",
    "measure",
    "name",
    "path",
    "over",
    "task",
    "k",
    "x",
    "y",
    "controlling",
    "judge",
    "key",
    "benchmark",
    "size",
)


@dataclass(frozen=True, slots=True)
class Difference:
    """One place where a receipt departs from what its inputs give.

    Attributes:
        place: Which part of the receipt.
        stored: What the receipt says there; "absent" if it lacks the part.
        recomputed: What the inputs give; "absent" if they give no such part.
    """

    place: str
    stored: object
    recomputed: object


def differences(stored: Receipt, recomputed: Receipt) -> list[Difference]:
    """List the differences, with changed inputs first since they explain the rest."""
    found = _walk("", msgspec.to_builtins(stored), msgspec.to_builtins(recomputed))
    return sorted(found, key=lambda difference: not difference.place.startswith("inputs"))


def additions(saved: object, stored: Receipt) -> list[Difference]:
    """List the fields of a saved receipt that its format does not have."""
    found = _walk("", saved, json.loads(json.dumps(msgspec.to_builtins(stored))))
    return [difference for difference in found if difference.recomputed == "absent"]


def _walk(place: str, old: Any, new: Any) -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            if key not in _IGNORED or place.endswith(("cell", "numbers")):
                inner = f"{place}.{key}" if place else key
                yield from _walk(inner, old.get(key, "absent"), new.get(key, "absent"))
    elif _holds_records(old) and _holds_records(new):
        olds, news = _by_name(old), _by_name(new)
        for name in {**olds, **news}:
            inner = f"{place}[{name}]"
            if name in olds and name in news:
                yield from _walk(inner, olds[name], news[name])
            else:
                yield Difference(
                    inner, *("present" if name in s else "absent" for s in (olds, news))
                )
    elif not _same(old, new):
        yield Difference(place, old, new)


def _holds_records(node: Any) -> bool:
    return isinstance(node, list) and all(isinstance(item, dict) for item in node)


def _by_name(records: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Key records by what they are about, so that one added record shifts no other."""
    named: dict[str, dict[str, Any]] = {}
    seen: dict[str, int] = {}
    for record in records:
        parts = [str(record[key]) for key in _NAMING if key in record]
        cells = [record.get(key) for key in ("cell", "candidate")]
        name = ", ".join(parts + [cell_name(cell) for cell in cells if isinstance(cell, dict)])
        seen[name] = seen.get(name, 0) + 1
        named[name if name and seen[name] == 1 else f"{name} #{seen[name]}".strip()] = record
    return named


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12)
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(map(_same, old, new))
    return bool(old == new)
