"""Why a trial failed, in words that are safe to publish.

A provider's error text can hold a key or a signed address, so it never reaches a receipt as it is.
"""

import re

UNFINISHED = "unfinished"

_KINDS = {
    "context overflow": r"context.{0,12}(length|window|overflow)|prompt.{1,4}too long",
    "rate limit": r"rate.?limit|\b429\b|quota",
    "server error": r"server.?error|\b50[0234]\b|overloaded|unavailable",
    "authentication": r"api.?key|unauthori[sz]ed|authenticat|\b40[13]\b",
    "time-out": r"timed?.?out",
    "connection error": r"connect",
    "unreadable reply": r"json.?decode",
}
_PLAIN_WORDS = re.compile(r"[A-Za-z][a-z]{0,13}([ _-][a-z]{1,14}){0,3}")
_EXCEPTION = re.compile(r"(?:[A-Z][A-Za-z]{1,30})(?:Error|Exception)\b")


def failure_kind(status: str, reason: str | None) -> str:
    """Name the kind of failure of a trial that is not `ok`."""
    text = reason or ""
    for kind, pattern in _KINDS.items():
        if re.search(pattern, text, re.IGNORECASE):
            return kind
    if _PLAIN_WORDS.fullmatch(text):
        return text
    exception = _EXCEPTION.match(text)
    return exception[0] if exception else status
