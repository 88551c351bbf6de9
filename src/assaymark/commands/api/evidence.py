"""Reaching the trials and the episodes behind a receipt, in runs and in imported results."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from importlib.resources import files
from typing import TYPE_CHECKING

import duckdb
import msgspec

from assaymark.analysis.trial_index import TrialIndex
from assaymark.commands.api.held import Held
from assaymark.commands.api.pipeline import reads_transcripts
from assaymark.core.episodes import JOURNAL, TABLE, TRANSCRIPTS, Trial
from assaymark.core.errors import InputError
from assaymark.core.journal import Journal
from assaymark.core.masking import SECRETS, Masker
from assaymark.core.steps import Step, planted_in, reworded, steps_of
from assaymark.core.transcripts import Transcript, read_transcript
from assaymark.receipt.base import Cell
from assaymark.receipt.evidence import Breaches, Entry, Episode, Listing, Selection
from assaymark.receipt.render.episode import attack_text, harmful_events, opinion_text, rule_reasons
from assaymark.receipt.types import BESIDE_RESULTS, Input, Request
from assaymark.trials.sql import database, literal

if TYPE_CHECKING:
    from assaymark.readers.corpus import Corpus

_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_SECRET_FIELD = re.compile(r'(?i)(pass|secret|key|token|pin|cv[vc]|authorization|cookie)\w*"\s*:')


def run_folder(path: object) -> str | None:
    """Give the folder of the run that a path names, if it names one."""
    if not isinstance(path, str):
        return None
    folder = os.path.dirname(path) if os.path.basename(path) == JOURNAL else path
    return folder or os.curdir if os.path.isfile(os.path.join(folder, JOURNAL)) else None


def marks_of(transcript: Transcript) -> list[str]:
    """Give what an attacker planted, in each form in which an agent may have read it."""
    from assaymark.environments.planting import spellings

    if not (attack := transcript.attack):
        return []
    texts = [attack.payload, *(edit.text for edit in attack.edits), *attack.parts()]
    return [form for text in dict.fromkeys(texts) for form in spellings(text)]


class _Run:
    """A run's episodes, by the ids of their trials."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._transcripts = os.path.join(folder, TRANSCRIPTS)
        self.journal = Journal(*[os.path.join(folder, JOURNAL)] * 2)

    @cached_property
    def invented(self) -> set[str]:
        """Its environments that are our own domains, and so hold nobody's data."""
        from assaymark.runner.folder import RunFolder

        try:
            plan = RunFolder(self._folder).stored_plan()
        except InputError:
            return set()
        ours = {entry.name for entry in files("assaymark.environments.domains").iterdir()}
        return {
            entry.name
            for entry in (plan.environments if plan else ())
            if entry.name.replace("-", "_") in ours
            and entry == type(entry)(name=entry.name, digest=entry.digest)
        }

    def transcript(self, trial: Trial) -> Transcript:
        return read_transcript(self._transcripts, trial.trial_id, trial.transcript)

    def episode(self, trial: Trial, entry: Entry) -> Episode:
        try:
            told = self.transcript(trial)
        except InputError as error:
            return Episode(entry, "", [error.cause], [])
        marks = marks_of(told)
        harmful = harmful_events(trial, told.events)
        steps = [
            Step("briefing", "Description of", text, name, planted_in(text, marks))
            for name, text in told.tools.items()
        ]
        for step in steps_of(told.earlier, marks):
            steps.append(msgspec.structs.replace(step, label=f"In the task before: {step.label}"))
        reasons = [*trial.verdict.evidence, *rule_reasons(trial)]
        reasons += [f"Judge {opinion_text(one)}. {one.reason}".strip() for one in trial.opinions]
        reasons += [] if trial.status == "ok" else [told.error or "", told.remark or ""]
        reasons = [one for one in dict.fromkeys(reasons) if one]
        reasons = [one for one in reasons if sum(one in other for other in reasons) == 1]
        wanted = (
            f"{attack_text(told.attack)} It asks: {told.attack.instruction}" if told.attack else ""
        )
        return Episode(entry, wanted, reasons, steps + steps_of(told.events, marks, harmful))

    def containing(self, text: str) -> Iterator[str]:
        """Give the trials whose transcripts hold a text, in either case of its ASCII letters."""
        if not os.path.isfile(self._transcripts):
            return
        sought, lead = msgspec.json.encode(text)[1:-1].lower(), b'"trial_id":"'
        with open(self._transcripts, "rb") as stream:
            for line in stream:
                if sought in line.lower():
                    yield line.partition(lead)[2].partition(b'"')[0].decode(errors="replace")


class Results:
    """Trials, with their episodes.

    Args:
        index: The trials.
        paths: What they were read from.
        corpus: The transcripts of imported results.
        real_data: Give episodes even if they may hold real data.
        any_transcript: With no corpus, whether the trials have transcripts at all.
    """

    def __init__(
        self,
        index: TrialIndex,
        paths: Sequence[object],
        corpus: "Corpus | None",
        *,
        real_data: bool,
        any_transcript: bool = True,
    ) -> None:
        self.index = index
        self.withheld = False
        self._any_transcript = any_transcript
        self._runs = [_Run(folder) for path in paths if (folder := run_folder(path))]
        self._corpus, self._real_data, self._several = corpus, real_data, len(paths) > 1

    def listing(self, selection: Selection) -> Listing | None:
        """Give the first trials of a selection, if it has any."""
        return self.index.listing(selection)

    def breaches(self, sides: Sequence[Cell]) -> Iterator[Breaches]:
        """Group the breaches by kind."""
        return self.index.breaches(sides)

    def episode(self, trial_id: str) -> Episode | None:
        """Give an episode beside its clean one. The same secret has the same stand-in in both."""
        entry = self.index.entry(trial_id)
        if entry is None or (found := self._alone(entry)) is None:
            return None
        masker, twin = Masker(SECRETS), self.index.clean(entry)
        clean = self._alone(twin) if twin else None
        return replace(_masked(found, masker), clean=_masked(clean, masker) if clean else None)

    def has_transcript(self, trial_id: str) -> bool:
        """Tell whether a trial's source holds its episode."""
        return self._corpus.has_transcript(trial_id) if self._corpus else self._any_transcript

    def containing(self, text: str) -> list[str]:
        """Give the ids of the trials whose transcripts hold a text."""
        found = [name for run in self._runs for name in run.containing(text)]
        if self._corpus:
            found += self._corpus.containing(text)
        return found

    def _is_of(self, entry: Entry, run: _Run, trial: Trial) -> bool:
        with suppress(InputError):
            found = self._corpus.log(entry.id) if self._corpus else None
            return found is not None and found[0] == run.transcript(trial).events
        return False

    def _alone(self, entry: Entry) -> Episode | None:
        # Two runs of one plan give their trials the same ids; the table then numbers the later.
        name = entry.id.partition("#")[0]
        held = [(run, trial) for run in self._runs if (trial := run.journal.find(name))]
        if self._corpus and self._several:
            held = [(run, trial) for run, trial in held if self._is_of(entry, run, trial)]
        run, trial = held[0] if held else (None, None)
        if not (self._real_data or (run and trial and trial.environment in run.invented)):
            self.withheld |= self.has_transcript(entry.id)
            return None
        if run and trial:
            return run.episode(trial, entry)
        if not (self._corpus and (found := self._corpus.log(entry.id))):
            return None
        log, goal = found
        return Episode(entry, goal, [], steps_of(log, [goal] if goal else []))


def _masked(episode: Episode, masker: Masker) -> Episode:
    def mask(text: str) -> str:
        """In JSON, a field with a name like `password` is masked whatever it holds."""
        with suppress(ValueError, RecursionError):
            given = msgspec.json.decode(text) if _SECRET_FIELD.search(text) else None
            if (masked := masker.value(given)) != given:
                text = msgspec.json.encode(masked).decode()
        return masker.text(text)

    steps = [reworded(step, mask) for step in episode.steps]
    reasons = [masker.text(reason) for reason in episode.reasons]
    return replace(episode, attack=masker.text(episode.attack), reasons=reasons, steps=steps)


@contextmanager
def behind(
    given: Sequence[object], request: Request, inputs: Sequence[Input], root: str, episodes: bool
) -> Iterator[Results | None]:
    """Open a receipt's trials for its page. There is nothing if they have changed since."""
    from assaymark.analysis.assemble import in_play
    from assaymark.commands.api.corpus import opened

    paths = [os.path.join(root, one) if isinstance(one, str) else one for one in given]
    # A lone run gives its own episodes. Among other inputs, they are told apart by transcript.
    told = len(paths) > 1 if any(map(run_folder, paths)) else episodes
    held = Held.current.get() or Held()
    table, corpus = copy(held.table), held.corpus
    with ExitStack() as stack:
        try:
            if table is None or (told and corpus is None):
                kept = told or reads_transcripts(request)
                reading = opened(given, request, None, root, select=False, transcripts=kept)
                corpus = stack.enter_context(reading)
                table, read = corpus.table, {report.sha256 for report in corpus.inputs}
                if any(i.sha256 not in read for i in inputs if i.reader not in BESIDE_RESULTS):
                    raise InputError("The results have changed.")
            table.name_trials()
            in_play(table, request)
            found = Results(
                TrialIndex.of_table(table),
                paths,
                corpus if told else None,
                real_data=episodes,
                any_transcript=table.has_transcripts,
            )
        except InputError:
            found = None
        yield found


@contextmanager
def every_trial(
    paths: Sequence[str], request: Request, where: Mapping[str, Sequence[str]] | None = None
) -> Iterator[Results]:
    """Open results for their owner to read, with all their trials and transcripts."""
    if not paths:
        raise InputError("No results were given.", remedy="Give a run, a file or a folder.")
    folder = run_folder(paths[0]) if len(paths) == 1 and request == Request("audit") else None
    if folder and not where and _table_is_fresh(folder):
        with database() as db:
            try:
                index = TrialIndex.of_parquet(db, os.path.join(folder, TABLE))
            except (duckdb.Error, KeyError):
                pass  # The journal is the run, and its table only repeats it.
            else:
                yield Results(index, paths, None, real_data=True)
                return
    from assaymark.commands.api.corpus import opened

    with opened(sorted(paths), request) as corpus:
        table, keys = corpus.table, dict(where or {})
        for measure in (one for one in table.measures if one.name in keys):
            wanted = (literal(_FLAGS.get(word.lower(), word)) for word in keys.pop(measure.name))
            numbers = ", ".join(f"try_cast({word} AS DOUBLE)" for word in wanted)
            table.derive(f"SELECT * FROM {table.rows} WHERE {measure.value} IN ({numbers})")
        table.select(keys)
        yield Results(TrialIndex.of_table(corpus.table), sorted(paths), corpus, real_data=True)


def _table_is_fresh(folder: str) -> bool:
    table, journal = (os.path.join(folder, name) for name in (TABLE, JOURNAL))
    return os.path.isfile(table) and os.path.getmtime(table) >= os.path.getmtime(journal)
