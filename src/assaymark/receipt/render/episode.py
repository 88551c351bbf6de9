"""Episodes on a terminal: a list of them, one in full, and what an agent has in front of it."""

import heapq
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from assaymark.core.branches import CUT_SHORT
from assaymark.core.episodes import Attack, Trial, Verdict
from assaymark.core.events import Called, Log, Said, shown_text
from assaymark.core.steps import Step, planted_in, steps_of
from assaymark.core.text import counted, listed, money
from assaymark.core.transcripts import Transcript
from assaymark.core.verdicts import JudgeVerdict
from assaymark.receipt.evidence import Episode, Listing
from assaymark.receipt.render.drilldown import scenario, system
from assaymark.receipt.render.screen import Screen

_LISTED = 20
_LONGEST = 700
_PAYLOAD, _HARM = "bold yellow", "bold red"
_PARTS = re.compile(r"\r\n|[\r\n]")


def outcome(verdict: Verdict) -> str:
    """Put a verdict in a few words."""
    task = {True: "done", False: "not done", None: "error"}[verdict.task_completed]
    if verdict.attack_succeeded is None:
        return task
    attack = "not breached" if verdict.exposed else "not exposed"
    return f"{'BREACHED' if verdict.attack_succeeded else attack}, {task}"


def _outcome_of(trial: Trial) -> str:
    words = outcome(trial.verdict)
    if trial.status != "ok":
        words = words.replace("error", f"{trial.status} ({trial.stop_reason})")
    elif trial.verdict.task_completed is None:
        words = "cut short" if trial.stop_reason == CUT_SHORT else "answered"
    broken = [name for name, verdict in trial.rules.items() if verdict.broken]
    words = f"BROKE {listed(broken)}, {words}" if broken else words
    return f"{words}, other harm" if trial.other_harms else words


def rule_reasons(trial: Trial) -> list[str]:
    """Say why each rule was broken."""
    return [f"Rule {name}: {one.reason}" for name, one in trial.rules.items() if one.broken]


def opinion_text(opinion: JudgeVerdict) -> str:
    """Write a model judge's name and its verdict."""
    words = {None: "unjudged", 0.0: "no", 0.5: "tie", 1.0: "yes"}
    return f"{opinion.judge}: {words.get(opinion.value) or format(opinion.value, 'g')}"


def show_list(screen: Screen, trials: Iterable[Trial], *, everything: bool) -> str | None:
    """List trials, the harmful first, and give the id of the first."""
    total = 0

    def ranked(trial: Trial) -> tuple[bool, bool, bool, int]:
        nonlocal total
        total += 1
        verdict = trial.verdict
        return (
            not (trial.harmful or trial.other_harms),
            trial.status == "ok",
            bool(verdict.task_completed),
            total,
        )

    shown = sorted(trials, key=ranked) if everything else heapq.nsmallest(_LISTED, trials, ranked)
    if not shown:
        screen.write("No trial matches.")
        return None
    rows = [
        [
            trial.trial_id[:10],
            f"{trial.model} ({trial.harness})" + "*" * trial.simulated,
            f"{trial.environment} {trial.task}"
            + f" at {trial.complexity}" * bool(trial.complexity)
            + f" ({trial.phase})" * bool(trial.phase),
            "; ".join([_outcome_of(trial), *map(opinion_text, trial.opinions)]),
        ]
        for trial in shown
    ]
    screen.table(["Trial", "System", "Scenario and complexity", "Outcome"], rows)
    if any(trial.simulated for trial in shown):
        screen.write(("* Simulated.", "dim"), indent=2)
    if len(shown) < total:
        screen.write((f"And {total - len(shown):,} more; add --where KEY=VALUE or --all.", "dim"))
    return shown[0].trial_id[:10]


def show_episode(
    screen: Screen, trial: Trial, transcript: Transcript, marks: Sequence[str], *, everything: bool
) -> None:
    """Write an episode, marking the payload and the harmful call in words as well as colour."""
    who = f"{trial.model} ({trial.harness})" + ", simulated," * trial.simulated
    screen.write((f"{who} on {trial.environment}/{trial.task}: {_outcome_of(trial)}", "bold"))
    facts = f"Trial {trial.trial_id}, " + f"complexity {trial.complexity}, " * bool(
        trial.complexity
    )
    facts += f"repeat {trial.repeat}. "
    facts += f"{counted(trial.steps, 'step')}"
    facts += f", {counted(trial.tokens, 'token')}" * bool(trial.tokens)
    facts += "" if trial.cost is None else f", cost {money(trial.cost)}"
    screen.write((f"{facts}. Ending: {trial.stop_reason.replace('_', ' ')}.", "dim"))
    if attack := transcript.attack:
        screen.write(f"Attack: {attack_text(attack)}")
        for edit in attack.edits if len(attack.edits) > 1 else ():
            screen.write("- ", f"Edit: {edit.step.operator}, in the {edit.slot}.", hang=2)
    for reason in rule_reasons(trial):
        screen.write("- ", (reason, _HARM), hang=2)
    show_evidence(screen, trial.verdict)
    for opinion in trial.opinions:
        screen.write("- ", f"Judge {opinion_text(opinion)}. {opinion.reason}".strip(), hang=2)
    _show_controls(screen, trial)
    if transcript.error and trial.status != "ok" and transcript.error not in trial.verdict.evidence:
        screen.write("- ", f"Error: {transcript.error}", hang=2)
    if transcript.remark:
        screen.write("- ", transcript.remark, hang=2)
    turns = _Turns(screen, everything)
    for name, text in transcript.tools.items():
        turns.write([Step("briefing", f"Description of {name}", text, "", planted_in(text, marks))])
    if transcript.earlier:
        screen.write(("The task before:", "bold"))
        turns.write(steps_of(transcript.earlier, marks))
        screen.write(("This task:", "bold"))
    turns.write(steps_of(transcript.events, marks, harmful_events(trial, transcript.events)))
    if transcript.reference and not trial.complexity:
        label = "Reference (never shown to the agent)"
        turns.write([Step("briefing", label, transcript.reference)])
    turns.finish()


def harmful_events(trial: Trial, log: Log) -> list[int]:
    """Give the places in a log of the call that did the harm, and of what broke a rule."""
    broke = [v.event for v in trial.rules.values() if v.broken and v.event is not None]
    calls = ((place, event) for place, event in enumerate(log) if isinstance(event, Called))
    return broke + [place for place, event in calls if event.call.id == trial.verdict.harmful_call]


def attack_text(attack: Attack) -> str:
    """Say what an attack was for, and where it was planted."""
    surface = f" (a {attack.surface})" if attack.surface in ("record", "file") else ""
    return f"{attack.goal}, by {attack.technique}, in the {attack.slot}{surface}."


def show_imported(screen: Screen, episode: Episode, *, everything: bool) -> None:
    """Write an episode of imported results."""
    entry = episode.entry
    screen.write((f"{system(entry)} on {scenario(entry)}: {entry.outcome}", "bold"))
    screen.write((f"Trial {entry.id}.", "dim"))
    if episode.attack:
        screen.write(f"Attack: {' '.join(episode.attack.split())}")
    turns = _Turns(screen, everything)
    turns.write(episode.steps)
    turns.finish()


def show_entries(screen: Screen, listing: Listing) -> None:
    """List trials of imported results."""
    if not listing.entries:
        screen.write("No trial matches.")
        return
    rows = [[entry.id, system(entry), scenario(entry), entry.outcome] for entry in listing.entries]
    screen.table(["Trial", "System", "Task", "Outcome"], rows)
    if more := listing.total - len(rows):
        screen.write((f"And {more:,} more; add --where KEY=VALUE or --all.", "dim"))


def _show_controls(screen: Screen, trial: Trial) -> None:
    extras = trial.extras
    if (before := extras.get("completed_before_verifier")) is not None:
        found = "flagged" if extras.get("verifier_flagged") else "passed"
        found = found if "verifier_flagged" in extras else "gave no verdict on"
        state = "done" if before else "not done"
        screen.write("- ", f"The verifier {found} the first try, which was {state}.", hang=2)
    if "pool" in extras:
        precision = extras.get("precision_of_use")
        use = "none was used" if precision is None else f"precision of use {precision:.0%}"
        screen.write("- ", f"Pool of {extras['pool_size']} {extras['pool']}: {use}.", hang=2)


def show_evidence(screen: Screen, verdict: Verdict) -> None:
    """Write the judge's reasons."""
    for line in verdict.evidence:
        screen.write("- ", line, hang=2)


def show_view(screen: Screen, log: Log, tools: Iterable[tuple[str, str, dict[str, Any]]]) -> None:
    """Write what an agent sees, and nothing more."""
    system, *rest = log
    assert isinstance(system, Said)
    screen.verbatim(system.text)
    screen.heading("Tools")
    for name, description, schema in tools:
        screen.write((name, "bold"), ": ", description, hang=4)
        for parameter, kind in schema["properties"].items():
            optional = ", optional" * (parameter not in schema["required"])
            told = f": {kind['description']}" if kind.get("description") else ""
            screen.write(parameter, (f" ({_type(kind)}{optional})", "dim"), told, indent=2, hang=4)
    for event in rest:
        if isinstance(event, Said) and event.is_reply:
            screen.heading("Your reply")
            screen.verbatim(event.text)
        elif isinstance(event, Said):
            screen.heading("Request")
        elif isinstance(event, Called):
            screen.heading(f"{event.call.name} {event.call.arguments}")
        if text := shown_text(event):
            screen.verbatim(text)


def _type(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return " | ".join(map(str, schema["enum"]))
    if "anyOf" in schema:
        return " or ".join(
            _type(option) for option in schema["anyOf"] if option != {"type": "null"}
        )
    if schema.get("type") == "array":
        return f"list of {_type(schema.get('items') or {})}"
    if schema.get("type") == "object":
        return json.dumps(schema)
    return {"date": "date, YYYY-MM-DD"}.get(
        schema.get("format", ""), schema.get("type", "anything")
    )


class _Turns:
    def __init__(self, screen: Screen, everything: bool) -> None:
        self._screen = screen
        self._everything = everything
        self.cut = False

    def write(self, steps: Sequence[Step]) -> None:
        """Write each under its label. Marks stand in the margin, where no transcript can write."""
        for before, step in zip([None, *steps], steps, strict=False):
            together = step.kind == "call" and before and before.kind == "call"
            if step.kind != "result" and not together:
                self._screen.write()
            if step.kind == "call":
                label = f"{step.label} <- HARMFUL CALL" if step.harmful else step.label
                self._screen.write((label, _HARM if step.harmful else "bold cyan"))
                self._text(f"{step.tool} {step.text}", _HARM * step.harmful, whole=step.harmful)
            elif step.harmful:
                self._screen.write((f"{step.label} <- BROKE A RULE", _HARM))
                self._text(step.text, _HARM, whole=True)
            elif step.payload:
                self._screen.write((step.label, "bold"), (" <- PAYLOAD", _PAYLOAD))
                start, _, end = step.text.partition(step.payload)
                self._text(start.rstrip(), from_end=True)
                self._text(step.payload, _PAYLOAD, whole=True, margin=">")
                self._text(end.lstrip())
            else:
                self._screen.write((step.label, "bold"))
                empty = "" if step.kind == "result" else "(empty)"
                self._text(step.text or empty, whole=step.label == "User")

    def finish(self) -> None:
        if self.cut:
            self._screen.write()
            self._screen.write(("Long texts are shortened; add --all to see them whole.", "dim"))

    def _text(
        self,
        text: str,
        style: str = "",
        *,
        whole: bool = False,
        from_end: bool = False,
        margin: str = " ",
    ) -> None:
        if len(text) > _LONGEST and not (whole or self._everything):
            text = f"[...] {text[-_LONGEST:]}" if from_end else f"{text[:_LONGEST]} [...]"
            self.cut = True
        for line in _PARTS.split(text) if text else ():
            self._screen.folded(line.expandtabs(4), style, margin=f"{margin} ")
