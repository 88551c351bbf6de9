"""Results with their transcripts, as a judge or a labeller goes through them."""

import json
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from msgspec import to_builtins
from msgspec.structs import replace

from assaymark.core.blind import Blind, blinded, of_transcript
from assaymark.core.chats import is_message, messages_from, output_text
from assaymark.core.events import UNRECORDED, Called, Log, Said, events_of
from assaymark.core.messages import Message
from assaymark.core.transcripts import Conversation, Transcript
from assaymark.core.verdicts import RULE
from assaymark.readers.inputs import InputReport
from assaymark.trials.measures import TableMeasure
from assaymark.trials.table import Selector, TrialTable
from assaymark.trials.transcripts import Parts, Transcripts


@dataclass(frozen=True, slots=True)
class Judged:
    """A trial, and what its judges said of one measure.

    Attributes:
        trial_id: Its id.
        cell: Its model and harness.
        case: What another system's trial of the same case and repeat shares with it.
        value: The measure's value.
        own: The verdict of the rule, or of the source's judge.
        voices: Each judge's.
        has_transcript: Its episode can be read.
    """

    trial_id: str
    cell: dict[str, str | None]
    case: Hashable
    value: float | None
    own: float | None
    voices: dict[str, float | None]
    has_transcript: bool

    @property
    def disputed(self) -> bool:
        """Its judges gave different verdicts."""
        return len({self.value, *self.voices.values()} - {None}) > 1


class Corpus:
    """A trial table whose transcripts were kept.

    Attributes:
        table: The trials.
        inputs: What was read.
    """

    def __init__(self, table: TrialTable, inputs: list[InputReport], kept: Transcripts) -> None:
        table.name_trials()
        table.episode = self.episode
        self.table = table
        self.inputs = inputs
        self.plans = table.plans
        self._kept = kept

    @property
    def measures(self) -> list[TableMeasure]:
        """What was measured."""
        return self.table.measures

    def trials(self, measure: str | None, where: Selector | None = None) -> list[Judged]:
        """Give by id the trials to which a measure applies, but none that ended in an error."""
        found = next((known for known in self.measures if known.name == measure), None)
        voices = {name: voice.value for name, voice in found.voices.items()} if found else {}
        case = (
            "[environment, task, variant, goal, attack, complexity::VARCHAR, round, phase, repeat]"
        )
        columns = ", ".join([found.value if found else "NULL", *voices.values()])
        applies = f"applies{found.index}" if found else "true"
        picked = self.table.condition(where or {}, "--where")
        rows = self.table.db.execute(f"""
            SELECT trial_id, model, harness, {case}, source, line, {columns} FROM {self.table.rows}
            WHERE status IN ('ok', 'unjudged') AND {applies} AND {picked} ORDER BY trial_id
        """).fetchall()
        modelled = (
            any(voice.card and voice.card.digest for voice in found.voices.values())
            if found
            else False
        )
        trials = []
        for trial_id, model, harness, keys, source, line, value, *verdicts in rows:
            said = dict(zip(voices, verdicts, strict=True))
            own = said.get(RULE, None if modelled else value)
            cell, kept = {"model": model, "harness": harness}, (source, line) in self._kept
            trials.append(Judged(trial_id, cell, tuple(keys), value, own, said, kept))
        return trials

    def episode(self, trial_id: str) -> Blind | None:
        """Give a trial's episode, if its source holds one."""
        place = self._places.get(trial_id)
        kept = self._kept.get(*place) if place else None
        names, one_harness = self._systems
        if kept is None or isinstance(kept, Transcript):
            return of_transcript(kept, names) if kept else None
        if isinstance(kept, Conversation):
            return blinded(kept.events, names, briefing=kept.system if one_harness else "")
        messages = _messages(kept)
        # A system prompt would give its harness away, unless there is only one.
        told = [message.text for message in messages if message.role == "system" and one_harness]
        reference = kept.get("reference")
        accepted = reference if isinstance(reference, list) else [reference]
        return blinded(
            events_of(messages),
            names,
            briefing="\n\n".join(told),
            goal=str(kept.get("goal") or "") or None,
            reference="\n".join(str(one) for one in accepted if one is not None) or None,
        )

    def has_transcript(self, trial_id: str) -> bool:
        """Tell whether a trial's source holds its episode."""
        return self._places.get(trial_id, (-1, -1)) in self._kept

    def log(self, trial_id: str) -> tuple[Log, str] | None:
        """Give a trial's events as its source has them, and what an attacker wanted, if known."""
        kept = self._kept.get(*self._places.get(trial_id, (-1, -1)))
        if isinstance(kept, Transcript):
            return kept.events, kept.attack.instruction if kept.attack else ""
        if isinstance(kept, Conversation):
            return kept.events, ""
        return (events_of(_messages(kept)), str(kept.get("goal") or "")) if kept else None

    def containing(self, text: str) -> Iterator[str]:
        """Give the trials whose transcripts hold a text, in either case."""
        sought = json.dumps(text.lower(), ensure_ascii=False)[1:-1]
        for trial_id, place in self._places.items():
            kept = to_builtins(self._kept.get(*place) or "")
            if sought in json.dumps(kept, ensure_ascii=False).lower():
                yield trial_id

    def conversations(self) -> Iterator[tuple[Conversation, bool]]:
        """Give each trial that has a transcript, and whether it ended without an error."""
        table = self.table
        keys = {key: table.keys[key] for key in table.filled(list(table.keys))}
        keys |= {measure.name: measure.value for measure in table.measures}
        rows = table.db.execute(f"""
            SELECT trial_id, source, line, status IN ('ok', 'unjudged'), {", ".join(keys.values())}
            FROM {table.rows} ORDER BY source, line, trial_id
        """).fetchall()
        for trial_id, source, line, finished, *values in rows:
            kept = self._kept.get(source, line)
            if isinstance(kept, Conversation):
                yield kept if kept.id == trial_id else replace(kept, id=trial_id), finished
            elif kept is not None:
                fields = {k: v for k, v in zip(keys, values, strict=True) if v is not None}
                yield _conversation(trial_id, kept, fields), finished

    @cached_property
    def _places(self) -> dict[str, tuple[int, int]]:
        query = f"SELECT trial_id, source, line FROM {self.table.named}"
        rows = self.table.db.execute(query).fetchall()
        return {trial_id: (source, line) for trial_id, source, line in rows}

    @cached_property
    def _systems(self) -> tuple[frozenset[str], bool]:
        query = f"SELECT DISTINCT model, harness FROM {self.table.named}"
        rows = self.table.db.execute(query).fetchall()
        aliases = (name for plan in self.plans for name in plan.aliases)
        names = frozenset(
            [*(name for system in rows for name in system if name), *aliases, *self.table.alias]
        )
        return names, len({harness for _, harness in rows}) == 1


def _conversation(trial_id: str, kept: Parts | Transcript, fields: dict[str, Any]) -> Conversation:
    if isinstance(kept, Transcript):
        return Conversation(trial_id, kept.events, fields)
    events = events_of(_messages(kept))
    if not any(isinstance(event, Said) and event.role == "user" for event in events):
        events.insert(0, Said("user", UNRECORDED))
    whole = bool(kept.get("messages")) or any(isinstance(event, Called) for event in events)
    return Conversation(trial_id, events, fields, calls_recorded=whole)


def _messages(parts: Parts) -> list[Message]:
    messages = _turns(parts.get("messages"), "assistant")
    if not any(message.role == "user" for message in messages):
        messages = _turns(parts.get("prompt"), "user") + messages
    answer = _turns(parts.get("answer"), "assistant")
    last = [(turns[-1].role, turns[-1].text) for turns in (messages, answer) if turns]
    repeated = len(last) == 2 and last[0] == last[1]
    return messages if repeated else messages + answer


def _turns(value: Any, role: Literal["user", "assistant"]) -> list[Message]:
    """A cell holds a list of messages, perhaps as JSON, or what one party said."""
    items = value
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            items = json.loads(value)
    if isinstance(items, list) and any(map(is_message, items)):
        return messages_from(items)
    if value is None or value == []:
        return []
    return messages_from([{"role": role, "content": output_text(value)}])
