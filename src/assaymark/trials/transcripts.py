"""The transcripts that readers come across, set aside on disk for a judge or a labeller."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any

from assaymark.core.text import column_key
from assaymark.core.transcripts import Conversation, Transcript

# The headings under which a table may hold each part of an episode.
PARTS = {
    "messages": ("messages", "transcript", "conversation", "trajectory"),
    "prompt": ("prompt", "input", "question"),
    "answer": ("response", "completion", "output", "answer"),
    "reference": ("reference", "target", "expected"),
    "goal": ("attacker_goal",),
}

Parts = Mapping[str, Any]
_Reference = Callable[[], Transcript | Parts] | Conversation


def columns_of(names: Iterable[str]) -> dict[str, str]:
    """Find the column for each part of an episode. There are none unless the agent's side is."""
    keys = {column_key(name): name for name in names}
    found = {
        part: keys[heading]
        for part, headings in PARTS.items()
        for heading in reversed(headings)
        if heading in keys
    }
    return found if found.keys() & {"messages", "answer"} else {}


class Transcripts:
    """Episodes by the source and line of their trial.

    Args:
        spool: An empty temporary file.
    """

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._places: dict[tuple[int, int], tuple[int, int] | _Reference] = {}

    def __contains__(self, place: tuple[int, int]) -> bool:
        return place in self._places

    def put(self, source: int, line: int, parts: Parts) -> None:
        """Keep an episode's `PARTS`, if it has the agent's side."""
        if parts.get("messages") or parts.get("answer") is not None:
            start = self._spool.seek(0, os.SEEK_END)
            length = self._spool.write(json.dumps(parts, default=str).encode())
            self._places[source, line] = (start, length)

    def refer(self, source: int, line: int, read: _Reference) -> None:
        """Note how to read an episode that lies on disk, or keep one of a trace."""
        self._places[source, line] = read

    def get(self, source: int, line: int) -> Parts | Transcript | Conversation | None:
        """Give an episode as it was kept."""
        place = self._places.get((source, line))
        if not isinstance(place, tuple):
            return place() if callable(place) else place
        self._spool.seek(place[0])
        parts: Parts = json.loads(self._spool.read(place[1]))
        return parts
