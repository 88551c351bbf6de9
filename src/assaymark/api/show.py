"""`show`: find a run's episodes."""

import os
from collections.abc import Iterator, Mapping, Sequence

from assaymark.environments.session import spellings
from assaymark.episodes import JOURNAL, Transcript, Trial
from assaymark.errors import InputError, choices
from assaymark.journal import COLUMNS, row
from assaymark.runner.folder import RunFolder
from assaymark.text import quoted
from assaymark.trials.schema import column_key

_WORDS = {"yes": "true", "no": "false", "1": "true", "0": "false", "": "none"}
_CHOICES = 200


def trials(path: str, where: Mapping[str, Sequence[str]]) -> Iterator[Trial]:
    """Give the trials that have one of these values for each column."""
    folder = _folder(path)
    wanted: dict[int, set[str]] = {}
    for typed, values in where.items():
        if (key := column_key(typed)) not in COLUMNS:
            raise InputError(
                f"There is no column {quoted(typed)}.", "--where", choices(key, COLUMNS)
            )
        words = {value.casefold() for value in values}
        wanted[list(COLUMNS).index(key)] = words | {_WORDS.get(word, word) for word in words}
    seen: dict[int, set[str]] = {position: set() for position in wanted}
    for trial in folder.journal.trials():
        cells = row(trial)
        held = {position: str(cells[position]).casefold() for position in wanted}
        for position, value in held.items():
            if len(seen[position]) < _CHOICES or value in wanted[position]:
                seen[position].add(value)
        if all(value in wanted[position] for position, value in held.items()):
            yield trial
    for (position, words), (typed, given) in zip(wanted.items(), where.items(), strict=False):
        if not words & seen[position] and COLUMNS[column_key(typed)] == "VARCHAR":
            cause = f"No trial has the value {quoted(given[0])}."
            raise InputError(cause, f"--where {typed}", choices(given[0], seen[position]))


def episode(path: str, trial_id: str) -> tuple[Trial, Transcript, list[str]]:
    """Find a trial by the start of its id. Give it, its transcript, and the texts to mark."""
    folder, start = _folder(path), trial_id.strip().casefold()
    found = [trial for trial in folder.journal.trials() if trial.trial_id.startswith(start)]
    if len(found) != 1:
        cause = f"The ids of {len(found):,} trials start with {quoted(trial_id)}."
        raise InputError(cause, path, "Leave the id out to list them.")
    transcript = folder.transcript(found[0])
    attack = transcript.attack
    marks = [*spellings(attack.payload), *spellings(attack.instruction)] if attack else []
    return found[0], transcript, marks


def _folder(path: str) -> RunFolder:
    folder = RunFolder(os.path.dirname(path) if os.path.basename(path) == JOURNAL else path)
    folder.require_run()
    return folder
