"""Decoding JSON quickly when it is clean, and with a useful message when it is not."""

import hashlib
import json
import re
from typing import Any, TypeVar

import msgspec

from assaymark.core.errors import InputError, LimitError
from assaymark.core.text import decoded
from assaymark.readers.files import File
from assaymark.trials.intake import Value
from assaymark.trials.schema import BLANK_REPLY

T = TypeVar("T")

FLATTENED_LEVELS = 4
_TWO_RECORDS = re.compile(rb"\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")


def decode(data: bytes | str, kind: type[T], where: str, *, line: int = 1) -> T:
    """Decode the fields that `kind` names, skipping the rest. `line` is where the text starts."""
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        pass
    try:
        # The standard decoder also takes NaN, and counts lines. Another tool that saved the file
        # may have written 3 as 3.0 or "3".
        text = data if isinstance(data, str) else decoded(data)
        return msgspec.convert(json.loads(text), kind, strict=False, str_keys=True)
    except json.JSONDecodeError as error:
        place = f"{where}, line {line + error.lineno - 1}, column {error.colno}"
        if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            cause = "The JSON breaks off here, so the file was probably cut short."
            raise InputError(cause, place, "Copy it again, or rerun what wrote it.") from None
        raise InputError(f"This is not valid JSON ({error.msg}).", place, "Mend it.") from None
    except RecursionError:
        raise too_deep(where) from None
    except (msgspec.ValidationError, ValueError) as error:
        place = where if line == 1 else f"{where}, line {line}"
        cause = f"It does not hold what its format should ({error})."
        raise InputError(cause, place, "If it is another format, give --format.") from None


def too_deep(where: str) -> LimitError:
    """Describe JSON whose nesting reaches the interpreter's limit on recursion."""
    return LimitError("The JSON is nested too deeply to read.", where, "Flatten it.")


def is_json_lines(file: File) -> bool:
    """Tell one object to a line from a single object."""
    return _TWO_RECORDS.match(file.start) is not None


def digest(*parts: object) -> str:
    """Name what has no id by its content."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:10]


def reply_digest(reply: object) -> str | None:
    """Reduce a reply to what tells it from others. One that was not recorded stays None."""
    if isinstance(reply, str):
        reply = reply.strip()
    return None if reply is None else BLANK_REPLY if reply in ("", [], {}) else digest(reply)


def flattened(record: dict[str, Any], prefix: str = "", level: int = 1) -> dict[str, Value]:
    """Give nested fields dotted names. Lists, and what lies deeper, stay JSON text."""
    flat: dict[str, Value] = {}
    for key, value in record.items():
        if isinstance(value, dict) and level < FLATTENED_LEVELS:
            flat |= flattened(value, f"{prefix}{key}.", level + 1)
        elif isinstance(value, dict | list):
            flat[f"{prefix}{key}"] = _as_json(value)
        elif isinstance(value, float):
            flat[f"{prefix}{key}"] = None if value != value else repr(value)
        else:
            plain = value is None or isinstance(value, str | int)
            flat[f"{prefix}{key}"] = value if plain else str(value)
    return flat


def _as_json(value: object) -> str:
    try:
        return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    except (TypeError, ValueError, OverflowError):  # Half a character, or an object in a frame.
        return json.dumps(value, default=str)
