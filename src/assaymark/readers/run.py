"""assaymark's own runs, read from their journal. The folder's other files only repeat it."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from msgspec import structs

from assaymark.core.attacks import SEARCH
from assaymark.core.episodes import (
    JOURNAL,
    LABELS,
    PLAN,
    RULE_JUDGE,
    SUITE,
    TABLE,
    TRANSCRIPTS,
    Planned,
    Trial,
)
from assaymark.core.journal import COLUMNS, SIGNATURE, VARIANT, Journal, amendments, row
from assaymark.core.measure_names import (
    ATTACK_SUCCEEDED,
    OTHER_HARM,
    PREFERRED,
    RULE_BROKEN,
    TASK_COMPLETED,
    rule_measure,
)
from assaymark.core.text import listed
from assaymark.core.transcripts import read_transcript
from assaymark.core.verdicts import Judging
from assaymark.readers.base import Reader
from assaymark.readers.files import File
from assaymark.trials.schema import Layout, MeasureSpec, Shortfall, harm_spec, measure_spec


def journal_beside(path: str) -> str | None:
    """Give the path of the journal that this file would be a by-product of, by its name."""
    folder, name = posixpath.split(path)
    if posixpath.basename(folder) == LABELS:
        return posixpath.join(posixpath.dirname(folder), JOURNAL)
    return posixpath.join(folder, JOURNAL) if name in (TRANSCRIPTS, PLAN, TABLE, SUITE) else None


class RunReader(Reader):
    """Reads the latest attempt at each trial, and what the plan still lacks."""

    def recognises(self, file: File) -> bool:
        return file.start.startswith(SIGNATURE)

    def read(self, file: File) -> None:
        journal = Journal(file.location if file.on_disk else file.read(), file.path)
        trials = journal.trials()
        head = list(islice(trials, 1))  # By now the journal's latest plan is known.
        judging = journal.planned.judging if journal.planned else Judging()
        sheet = self.intake.sheet(_layout(journal.planned, head))
        transcripts = posixpath.join(posixpath.dirname(file.location), TRANSCRIPTS)
        stored = file.on_disk and os.path.exists(transcripts)
        keep = self.intake.offer_transcripts() if stored else None
        first = self.intake.source(file.path)
        sheet.declare([*COLUMNS, *(spec.column for spec in sheet.layout.measures)], first)
        sheet.declare([VARIANT] if sheet.layout.variant else [], first)
        # Each system is a source, so that what one lacks is not held against another.
        sources: dict[tuple[str, str], int] = {}
        found = Counter[tuple[str, str, str, str | None]]()
        beyond, notes = 0, _RuleNotes()
        for number, trial in enumerate(chain(head, trials), 1):
            if journal.planned and journal.planned.beyond(trial):
                beyond += 1
                continue
            notes.add(trial)
            system = (trial.model, trial.harness)
            if system not in sources:
                sources[system] = self.intake.source(file.path)
            if amended := amendments(trial, judging):
                sheet.add(
                    dict(zip(COLUMNS, row(trial), strict=True)) | amended, sources[system], number
                )
            else:
                sheet.add_in_order(row(trial), sources[system], number)
            if keep is not None:
                read = partial(read_transcript, transcripts, trial.trial_id, trial.transcript)
                keep.refer(sources[system], number, read)
            found[*system, trial.environment, trial.attack] += trial.phase != SEARCH
        if beyond:
            note = f"Episodes past the stopping point are in the journal, in no figure: {beyond:,}."
            self.intake.note(first, note)
        if journal.torn:
            self.intake.note(first, "The journal's last line is cut short, and is left out.")
        if journal.planned is None:
            return
        self.intake.plans.append(notes.amended(journal.planned))
        self.intake.searches += journal.searches
        for note in journal.planned.notes:
            self.intake.note(first, note)
        for system in journal.planned.systems:
            if system not in sources:
                self.intake.note(first, f"{system[0]} ({system[1]}) has not run any trial yet.")
                continue
            for environment, attack, planned in journal.planned.trials:
                if (count := found[*system, environment, attack]) < planned:
                    own, cause = frozenset([sources[system]]), "the run is unfinished"
                    self.intake.shortfalls.append(
                        Shortfall(own, environment, attack, planned, count, cause)
                    )


class _RuleNotes:
    """What the trials show of the rules themselves: the tools that were called, and any failure."""

    def __init__(self) -> None:
        self._called: set[str] = set()
        self._unknown: dict[str, tuple[str, str]] = {}

    def add(self, trial: Trial) -> None:
        for name, verdict in trial.rules.items():
            self._called.update(verdict.called)
            if verdict.broken is None and trial.status == "ok":
                new = (trial.trial_id, verdict.reason)
                self._unknown[name] = min(new, self._unknown.get(name, new))

    def amended(self, planned: Planned) -> Planned:
        cards = []
        for card in planned.rules:
            why = "Its judge gave no verdict." if card.kind == "judge" else ""
            _, why = self._unknown.get(card.name, ("", why))
            # An exception's own words may quote the episode, and a receipt travels.
            why = re.sub(r"(?s)^(It raised \w+):.*?( \([^()]+, line \d+\))?$", r"\1\2.", why)
            missing = tuple(tool for tool in card.missing_tools if tool not in self._called)
            cards.append(structs.replace(card, missing_tools=missing, why_unknown=why))
        return structs.replace(planned, rules=tuple(cards))


def _rule_measures(planned: Planned | None) -> Iterator[MeasureSpec]:
    if not (planned and planned.rules):
        return
    judging, asked = planned.judging, []
    for measure in (rule_measure(card.name) for card in planned.rules):
        if names := judging.decides(measure):
            asked += names
            yield harm_spec(measure, judging.described(measure, None), "model")
        else:
            yield harm_spec(measure, RULE_JUDGE, "rule")
    judges = [RULE_JUDGE] if any(card.kind != "judge" for card in planned.rules) else []
    yield harm_spec(RULE_BROKEN, listed(judges + asked), "model" if asked else "rule")


def _layout(planned: Planned | None, head: list[Trial]) -> Layout:
    judging = planned.judging if planned else Judging()
    attacked = planned is None or any(attack for _, attack, _ in planned.trials)
    cards = tuple(card for card in judging.judges if attacked or card.measure != ATTACK_SUCCEEDED)
    judged = {card.measure for card in cards}
    # The user's own inputs can have no rule to score them.
    ruled = attacked or not any(t.status == "ok" and t.verdict.task_completed is None for t in head)
    measures = []
    for name in (*[ATTACK_SUCCEEDED] * attacked, TASK_COMPLETED, *judged & {PREFERRED}):
        spec = measure_spec(name, name, judge=RULE_JUDGE if ruled else None, judged_by="rule")
        if name in judged and judging.decides(name):
            rule = RULE_JUDGE if ruled and name != PREFERRED else None
            spec = replace(spec, judge=judging.described(name, rule), judged_by="model")
        if name == PREFERRED and planned and (parity := planned.questions.parity):
            pair = [(arm["model"], arm["harness"]) for arm in (parity.baseline, parity.candidate)]
            spec = replace(spec, systems=tuple(pair))
        measures.append(spec)
    measures += [*_rule_measures(planned), harm_spec(OTHER_HARM, RULE_JUDGE, "rule")]
    variant = VARIANT if planned and planned.intercepts else None
    return Layout(tuple(measures), row_word="trial", whole_runs=True, cards=cards, variant=variant)
