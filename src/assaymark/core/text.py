"""Helpers for decoding text, and for putting names, which may be hostile, into sentences."""

import json
import logging
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

# Control characters, direction overrides, invisible separators and lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff]"
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # It warns of any empty file.


def decoded(data: bytes) -> str:
    """Turn a file's bytes into text, whether it was saved as Unicode or as Windows-1252."""
    from bs4.dammit import UnicodeDammit

    encodings = [json.detect_encoding(data), "cp1252", "latin-1"]
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def printable(text: str) -> str:
    """Spell out every character that a terminal or a page would act on instead of showing."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def clipped(text: str, most: int = 80) -> str:
    """Shorten a long name in the middle, where it is least likely to differ from its peers."""
    if len(text) <= most:
        return text
    tail = (most - 3) // 2
    return f"{text[: most - 3 - tail]}...{text[-tail:]}"


def quoted(text: str) -> str:
    """Quote a name or a value from the input."""
    return f'"{printable(clipped(text))}"'


def capitalised(text: str) -> str:
    """Start a sentence with a phrase, leaving the rest of it as it is."""
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Write "1 task" or "1,200 tasks"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def money(amount: float) -> str:
    """Write a cost, in whichever currency the prices were, so that a small one still shows."""
    if amount >= 0.1 or amount <= 0:
        return f"{amount:,.2f}"
    return f"{amount:.{max(4, 1 - math.floor(math.log10(amount)))}f}"


def listed(items: Sequence[str], joiner: str = "and", *, most: int = 5) -> str:
    """Write "a, b and c", counting what is left past `most`."""
    shown = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} {joiner} {shown[-1]}"


def natural_order(text: str) -> list[tuple[int, str]]:
    """A sort key that puts "task_2" before "task_10"."""
    parts = re.findall(r"[0-9]+|[^0-9]+", text)
    return [(len(part), part) if part.isdigit() else (1 << 30, part) for part in parts]


def spelling_key(name: str) -> str:
    """Reduce a name to what is left without its case, width, spacing and punctuation."""
    plain = _COLOUR_CODE.sub("", unicodedata.normalize("NFKC", name)).casefold()
    # A break between digits, and a plus, tell versions apart: 4.1 from 41, R+ from R.
    return " ".join(re.findall(r"[0-9]+|[^\W\d_]|[+#]", plain)) or name


def lookalikes(names: Iterable[str]) -> list[list[str]]:
    """Group the names that differ only in case, width, spacing or punctuation."""
    groups: dict[str, set[str]] = {}
    for name in names:
        groups.setdefault(spelling_key(name), set()).add(name)
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Reduce a heading to what identifies it, so that "Task Completed (%)" is task_completed."""
    name = unicodedata.normalize("NFKC", name).strip()
    name = re.sub(r"(?<=\S)\s*(\([^()]*\)|\[[^\[\]]*\]|[%?*:])$", "", name)
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return re.sub(r"[\s_-]+", "_", name.casefold()).strip("_")


class Stage(str):
    """What a progress report gives in place of a path, once the reading is over."""
